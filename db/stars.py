"""Finding and adding stored stars."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from db.tables import Fingerprint, Photometry, Star


def by_numbers(session: Session, numbers: Collection[str]) -> Sequence[Star]:
    """The stars that have any of these catalogue numbers, oldest first."""
    has_one = Star.catalogue_key.in_(numbers) | Star.alias.in_(numbers)
    return sorted(session.scalars(select(Star).where(has_one)), key=lambda star: star.id)


def unnumbered(session: Session, names: Collection[str]) -> Sequence[Star]:
    """The stars of these names that are known by their data alone, oldest first."""
    query = select(Star).where(Star.catalogue_key.is_(None), Star.name.in_(names))
    return session.scalars(query.order_by(Star.id)).all()


def add_many(session: Session, rows: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """Observed, catalogued stars. Returns their ids by name."""
    if not rows:
        return {}
    statement = insert(Star).values(simulated=False).returning(Star.name, Star.id)
    return dict(session.connection().execute(statement, rows).all())


def add_photometry(session: Session, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        session.connection().execute(insert(Photometry), rows)


def by_fingerprints(session: Session, values: Collection[int]) -> Sequence[Star]:
    """The stars that have any of these fingerprints, oldest first."""
    matches = select(Fingerprint.star_id).where(Fingerprint.value.in_(values))
    return session.scalars(select(Star).where(Star.id.in_(matches)).order_by(Star.id)).all()


def newest_id(session: Session) -> int | None:
    return session.scalar(select(func.max(Star.id)))


def set_fingerprints(session: Session, star: Star, values: Collection[int]) -> None:
    session.execute(delete(Fingerprint).where(Fingerprint.star_id == star.id))
    if rows := [{"value": value, "star_id": star.id} for value in values]:
        session.execute(insert(Fingerprint), rows)
