"""Filtering and sorting all the candidates."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, func, or_, select
from sqlalchemy.orm import Session, contains_eager

from db.queue import MOST_PROMISING_FIRST
from db.tables import Candidate, Label, Star


@dataclass(frozen=True)
class Selection:
    """By default, everything. Columns are named as in `Candidate`."""

    labels: Collection[Label | None] = ()  # None for those that wait
    star: str = ""  # any part of its name
    simulated: bool | None = None
    limits: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)


def listed(
    session: Session,
    selection: Selection,
    *,
    sort_by: str | None = None,
    rising: bool = False,
    limit: int,
    offset: int = 0,
) -> Sequence[Candidate]:
    """Without `sort_by`, the most promising first. Unknown values come last."""
    query = select(Candidate).join(Star).options(contains_eager(Candidate.star))
    if sort_by:
        column = getattr(Candidate, sort_by)
        query = query.order_by((column.asc() if rising else column.desc()).nulls_last())
    query = query.where(*_conditions(selection)).order_by(*MOST_PROMISING_FIRST)
    return session.scalars(query.limit(limit).offset(offset)).all()


def values(session: Session, selection: Selection, *columns: str) -> Sequence[Row[Any]]:
    """These columns of every selected candidate."""
    query = _selected(select(*(getattr(Candidate, name) for name in columns)), selection)
    return session.connection().execute(query).all()


def count(session: Session, selection: Selection) -> int:
    return session.scalars(_selected(select(func.count(Candidate.id)), selection)).one()


def _selected(query: Select[Any], selection: Selection) -> Select[Any]:
    if selection.star or selection.simulated is not None:
        query = query.join(Star)
    return query.where(*_conditions(selection))


def _conditions(selection: Selection) -> list[ColumnElement[bool]]:
    conditions = []
    if selection.labels:
        conditions.append(or_(*(Candidate.label == label for label in selection.labels)))
    if selection.star:
        conditions.append(Star.name.icontains(selection.star, autoescape=True))
    if selection.simulated is not None:
        conditions.append(Star.simulated == selection.simulated)
    for name, (low, high) in selection.limits.items():
        if low is not None:
            conditions.append(getattr(Candidate, name) >= low)
        if high is not None:
            conditions.append(getattr(Candidate, name) <= high)
    return conditions
