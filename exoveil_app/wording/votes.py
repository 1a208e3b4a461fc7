"""A vote, a note or a decision as one line of a candidate's history."""

from db.tables import Vote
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
