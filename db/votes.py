"""The history of labels, which only grows, and the consensus that follows from it."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from db.consensus import consensus, undoable
from db.tables import Candidate, Label, Vote
from db.tables.votes import Act


def history(session: Session, candidate_id: int) -> Sequence[Vote]:
    """Newest first, in the same order on every computer that holds these votes."""
    rows = session.scalars(select(Vote).where(Vote.candidate_id == candidate_id))
    return sorted(rows, key=lambda vote: (vote.created_at, vote.uid), reverse=True)


def cast(
    session: Session, candidate_id: int, *, vetter: str, label: Label, note: str, model_id: int
) -> bool:
    """False for an exact repeat of this person's vote, as from a double press, which is none."""
    candidate, earlier = session.get_one(Candidate, candidate_id), history(session, candidate_id)
    if is_repeat(_own(earlier, vetter), label, note):
        return False
    _add(session, candidate, earlier, Vote(vetter=vetter, label=label, note=note), model_id)
    return True


def add(session: Session, candidate_id: int, *, vetter: str, label: Label, note: str) -> None:
    """Even if it repeats their last, as when a round asks them again."""
    candidate, earlier = session.get_one(Candidate, candidate_id), history(session, candidate_id)
    vote = Vote(vetter=vetter, label=label, note=note)
    _add(session, candidate, earlier, vote, candidate.model_id)


def undo(session: Session, candidate_id: int, *, vetter: str) -> bool:
    """Take back this person's last vote, by adding a row; False if they have none."""
    candidate, earlier = session.get_one(Candidate, candidate_id), history(session, candidate_id)
    labels = undoable(_own(earlier, vetter))
    if labels:
        vote = Vote(vetter=vetter, label=[None, *labels][-2], is_undo=True, note="")
        _add(session, candidate, earlier, vote, candidate.model_id)
    return bool(labels)


def decide(
    session: Session, candidate_id: int, *, lead: str, label: Label | None, note: str
) -> None:
    """With no label, the votes count again."""
    candidate, earlier = session.get_one(Candidate, candidate_id), history(session, candidate_id)
    if not is_repeat([vote for vote in earlier if vote.is_decision], label, note):
        decision = Vote(vetter=lead, label=label, is_decision=True, note=note)
        _add(session, candidate, earlier, decision, candidate.model_id)


def mark_drawn(session: Session, candidate_id: int) -> None:
    """The lot has reached this candidate, and so all that have a lower number and a label.

    Without those, the sample would lack the candidates that the model had picked first.
    """
    number = session.get_one(Candidate, candidate_id).lottery
    drawn = update(Candidate).where(
        Candidate.label.in_(list(Label)), Candidate.lottery <= number, ~Candidate.at_random
    )
    session.execute(drawn.values(at_random=True), execution_options={"synchronize_session": False})


def is_repeat(own: Sequence[Act], label: Label | None, note: str) -> bool:
    return bool(own) and (own[0].label, own[0].note) == (label, note)


def _own(votes: Sequence[Vote], vetter: str) -> list[Vote]:
    return [vote for vote in votes if vote.vetter == vetter and not vote.is_decision]


def _add(
    session: Session, candidate: Candidate, earlier: Sequence[Vote], vote: Vote, model_id: int
) -> None:
    # It must be the newest, even if the clock was put back or another computer's ran ahead.
    after = [other.created_at + timedelta(microseconds=1) for other in earlier[:1]]
    vote.created_at = max([datetime.now(UTC), *after])
    vote.candidate_id, vote.model_id = candidate.id, model_id
    session.add(vote)
    candidate.label = consensus([vote, *earlier])
