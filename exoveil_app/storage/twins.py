"""Two stored stars that have turned out to be one."""

from sqlalchemy import update
from sqlalchemy.orm import Session

from db import candidates
from db.tables import Candidate, Star
from db.tables.surveys import Surveyed
from exoveil_app.storage import packing


def absorb(session: Session, star: Star, twin: Star, shift: float) -> None:
    """`star` takes the other's candidates, `shift` days later, and what people entered of it."""
    for row in candidates.of_star(session, twin.id):
        row.star = star
        delay(row, shift)
    if twin.photometry:
        kept, other = star.photometry, twin.photometry
        kept.entered = other.entered | kept.entered
        kept.neighbourhood = kept.neighbourhood or other.neighbourhood
    session.execute(update(Surveyed).where(Surveyed.star_id == twin.id).values(star_id=star.id))
    session.delete(twin)


def delay(row: Candidate, days: float) -> None:
    row.time, evidence = row.time + days, row.evidence
    evidence.close_up = _later(evidence.close_up, days)
    evidence.pixels = evidence.pixels and _later(evidence.pixels, days)


def _later(packed: bytes, shift: float) -> bytes:
    arrays = packing.unpack_arrays(packed)
    return packing.pack_arrays(arrays | {"time": arrays["time"] + shift})
