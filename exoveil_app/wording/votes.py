"""A vote, a note or a decision as one line of a candidate's history, and why it is disputed."""

from collections.abc import Sequence

from db.consensus import ANSWERS, decision, label_of, round_result
from db.tables import Label, Vote
from db.tables.votes import Act


def vote_in_words(cast: Act) -> str:
    label = (cast.label or "no label").capitalize()
    what = f"Undone, back to {label.lower()}" if cast.is_undo else label
    if cast.is_decision:
        what = f"Decided {label.lower()}" if cast.label else "Decision withdrawn"
    if cast.is_note:
        what = "Note"
    note = f" “{cast.note}”" if cast.note else ""
    model = f"model {cast.model_id}"
    if isinstance(cast, Vote) and cast.foreign_model is not None:
        model = f"model {cast.foreign_model} of another computer"
    return f"{what}: {cast.vetter}, {cast.created_at:%Y-%m-%d %H:%M} UTC, {model}{note}"


def conflict_in_words(history: Sequence[Act]) -> str | None:
    """For a label that is disputed although a round agreed on one."""
    result = round_result(history)
    if result not in ANSWERS or label_of(history) is not Label.DISPUTED:
        return None
    against = "A later round's" if decision(history) else "The votes now differ, but a round's"
    return f"{against} blind votes say {result}. It stays disputed until a lead decides."
