"""Reading and changing stored candidates."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from db.tables import Candidate


def of_star(session: Session, star_id: int) -> Sequence[Candidate]:
    return session.scalars(select(Candidate).where(Candidate.star_id == star_id)).all()


def passing_all_checks(session: Session, star_id: int) -> Sequence[Candidate]:
    query = select(Candidate).where(Candidate.star_id == star_id, Candidate.failed_checks == 0)
    return session.scalars(query).all()


def update_many(session: Session, changes: Sequence[Mapping[str, Any]]) -> None:
    """Each mapping holds a candidate's id and its new values."""
    session.execute(update(Candidate), changes)
