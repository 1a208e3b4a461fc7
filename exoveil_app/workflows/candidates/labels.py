"""Labels out and in as CSV, so that the work of two computers merges."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import insert
from sqlalchemy.orm import Session

from db import people, waiting
from db.tables.signals import WaitingVote
from exoveil_app.access import Actor, Role, require
from exoveil_app.exporting.labels import read_labels, write_labels
from exoveil_app.storage import waiting as stored
from exoveil_app.storage import workspace
from exoveil_app.workflows.team.membership import plain
from exoveil_app.workflows.vetting import labelling
from exoveil_core import InputError
from exoveil_core.curves.formats.unpacking import unpack


@dataclass(frozen=True)
class Merged:
    added: int  # to a candidate's history
    waiting: int  # for a candidate that is not stored here
    already_here: int

    @property
    def summary(self) -> str:
        summary = f"Added {self.added:,}; {self.already_here:,} already here."
        if self.waiting:
            summary += (
                f" Kept {self.waiting:,} whose candidates are not stored here: "
                "they count as soon as a search finds those."
            )
        return summary


def export_labels(*, by: Actor) -> bytes:
    labelling.reveal(by=by)
    with workspace.database().reading() as session:
        return write_labels(stored.portable(session, by.name))


def import_labels(path: Path, *, by: Actor) -> Merged:
    """Every row or, if one is bad, none."""
    require(by, Role.LEAD)
    refusal = f"Nothing was imported from {path.name}"
    try:
        rows = read_labels(unpack(path))
    except InputError as cause:
        raise InputError(f"{refusal}: {cause}.") from None
    with workspace.database().writing() as session:
        acts, new = waiting.stored_acts(session), []
        for line, row in rows.items():
            act = row["label"], row["is_undo"], row["is_decision"]
            if row["uid"] not in acts:
                new.append(row)
            if acts.setdefault(row["uid"], act) != act:
                raise InputError(
                    f"{refusal}: line {line} changes a vote that was already cast. "
                    "To make it a new vote, empty its id and cast_at."
                )
        if new:
            session.connection().execute(insert(WaitingVote), _respelt(session, new, by))
        stored.adopt(session)
        left = {vote.uid for vote in waiting.all_waiting(session)} & {row["uid"] for row in new}
    return Merged(len(new) - len(left), len(left), len(rows) - len(new))


def waiting_count() -> int:
    with workspace.database().reading() as session:
        return waiting.count(session)


def _respelt(session: Session, rows: list[dict[str, Any]], by: Actor) -> list[dict[str, Any]]:
    """Each name as it is written here, or one person would have two votes."""
    team = [person.name for person in people.everyone(session)]
    names = {plain(name): name for name in (*waiting.voters(session), by.name, *team)}
    return [row | {"vetter": names.setdefault(plain(row["vetter"]), row["vetter"])} for row in rows]
