"""The queue, and the labels that people give."""

from collections.abc import Collection, Sequence

from db import queue, votes
from db.queue import Order
from db.tables import Candidate, Label, Vote
from exoveil_app.access import Actor, Role, require
from exoveil_app.storage import workspace

LONGEST_NOTE = 2000


def candidate(candidate_id: int) -> Candidate | None:
    with workspace.database().reading() as session:
        return session.get(Candidate, candidate_id)


def history(candidate_id: int) -> Sequence[Vote]:
    """Newest first."""
    with workspace.database().reading() as session:
        return votes.history(session, candidate_id)


def next_in_queue(order: Order = Order.PROMISING, skipped: Collection[int] = ()) -> int | None:
    with workspace.database().reading() as session:
        return queue.next_unlabelled(session, order, skipped)


def label_counts() -> dict[Label | None, int]:
    """None counts those that wait."""
    with workspace.database().reading() as session:
        return queue.count_by_label(session)


def cast_vote(seen: Candidate, label: Label, *, by: Actor, note: str = "") -> None:
    """`seen` is the row as the vetter saw it, with the model that had scored it."""
    require(by, Role.VETTER)
    with workspace.database().writing() as session:
        votes.cast(
            session,
            seen.id,
            vetter=by.name,
            label=label,
            note=note.replace("\0", "").strip()[:LONGEST_NOTE],
            model_id=seen.model_id,
        )


def undo_vote(seen: Candidate, *, by: Actor) -> bool:
    """Restore the label that `seen` had before the vote, unless somebody else has voted since."""
    require(by, Role.VETTER)
    with workspace.database().writing() as session:
        return votes.undo(session, seen.id, vetter=by.name, previous=seen.label)
