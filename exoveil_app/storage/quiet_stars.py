"""Surveyed stars with no candidate. They are nearly all stars, so they are stored in bulk."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from db import observations, stars
from db.observations import Observed
from exoveil_app.storage import other_stars
from exoveil_app.storage.stars import catalogue_key, file_names, photometry_columns
from exoveil_core import Event, LightCurve


@dataclass(frozen=True)
class QuietStar:
    """When it was observed and when it dipped, which other stars' candidates are compared with."""

    key: str
    columns: dict[str, Any]
    observed: Observed
    photometry: dict[str, bytes] | None

    @classmethod
    def of(
        cls, curve: LightCurve, events: Sequence[Event], *, keep_curve: bool
    ) -> "QuietStar | None":
        """None if only its curve could tell it from the same star surveyed again."""
        if not (key := catalogue_key(curve)) or not other_stars.is_comparable(curve):
            return None
        columns = {
            "name": curve.star,
            "catalogue_key": key,
            "alias": min(curve.aliases, default=None),
            "bjd_offset": curve.bjd_offset,
            "time_label": curve.time_label,
            "files": file_names(curve) if keep_curve else None,
            "revision": int(keep_curve),
        }
        photometry = photometry_columns(curve, events) if keep_curve else None
        return cls(key, columns, other_stars.observed(curve, events), photometry)


def store_quiet(session: Session, quiet: Sequence[QuietStar]) -> None:
    """A star that is stored already keeps the curve that it has, if any."""
    numbers = {number for star in quiet for number in (star.key, star.columns["alias"]) if number}
    stored = stars.by_numbers(session, numbers)
    ids = {number: row.id for row in stored for number in (row.name, row.alias) if number}
    for star in quiet:
        if found := ids.get(star.key) or ids.get(star.columns["alias"]):
            ids[star.key] = found
            observations.forget(session, ids[star.key], star.observed)
    new = {star.key: star for star in quiet if star.key not in ids}.values()
    ids |= stars.add_many(session, [star.columns for star in new])
    curves = [{"star_id": ids[star.key], **star.photometry} for star in new if star.photometry]
    stars.add_photometry(session, curves)
    observations.add(session, {ids[star.key]: star.observed for star in quiet})
