"""Everything about the selected candidates, in few queries and with no objects made."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, Text, cast, func, select
from sqlalchemy.orm import Session

from db.browsing import Selection, conditions
from db.queue import MOST_PROMISING_FIRST
from db.tables import Candidate, Evidence, Star, Vote


def candidates(session: Session, selection: Selection) -> dict[str, Sequence[Any]]:
    """By column, the most promising first."""
    stored_at = func.substr(cast(Candidate.created_at, Text), 1, 19)
    query = select(
        *(column for column in Candidate.__table__.columns if column.name != "created_at"),
        func.replace(stored_at, " ", "T").label("stored_at"),
        (Candidate.time + Star.bjd_offset).label("bjd"),
        Star.name.label("star"),
        Star.alias,
        Star.simulated,
        Star.files,
        Evidence.detector,
    )
    query = query.join_from(Candidate, Star).outerjoin(Evidence).where(*conditions(selection))
    result = session.connection().execute(query.order_by(*MOST_PROMISING_FIRST))
    names, rows = list(result.keys()), result.all()
    return dict(zip(names, zip(*rows, strict=True) if rows else [()] * len(names), strict=True))


def histories(session: Session, *of: ColumnElement[bool]) -> dict[int, list[Row[*tuple[Any, ...]]]]:
    """By candidate, newest first, of those that meet the conditions."""
    query = select(Vote.candidate_id, Vote.vetter, Vote.label, Vote.note, Vote.round_started)
    query = query.add_columns(Vote.is_undo, Vote.is_decision, Vote.is_note)
    query = query.join_from(Vote, Candidate).join(Star).where(*of)
    found = defaultdict(list)
    for row in session.connection().execute(
        query.order_by(Vote.created_at.desc(), Vote.uid.desc())
    ):
        found[row[0]].append(row)
    return found
