"""A stored candidate as the `Case` that the checks read, and the evidence that people add to it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from db import candidates, observations
from db.tables import Candidate, Star
from exoveil_app.storage import packing
from exoveil_app.storage.hosts import unpack_neighbourhood
from exoveil_app.storage.other_stars import is_comparable
from exoveil_app.storage.verdicts import as_event
from exoveil_core import LightCurve
from exoveil_core.vetting import (
    Case,
    Host,
    OtherDip,
    OtherStars,
    Pixels,
    matching_dips,
)
from exoveil_core.vetting.checks.other_dips import MOST_OVERLAID


def load_cases(session: Session, star: Star, rows: Sequence[Candidate]) -> Iterator[Case]:
    """For candidates of one star, whose light curve is read once."""
    stored = star.photometry
    curve, events = packing.unpack_curve(stored.curve), packing.unpack_events(stored.events)
    siblings = {row.time: row for row in candidates.of_star(session, star.id)}
    for row in rows:
        event = as_event(row)
        alike = matching_dips(event, events)[: MOST_OVERLAID + 1]  # the event is one of them
        there = as_observed_at(curve, event.time)
        yield Case(
            there,
            event,
            packing.unpack_close_up(row.evidence.close_up),
            star_events=events,
            close_ups={
                dip.time: packing.unpack_close_up(siblings[dip.time].evidence.close_up)
                for dip in alike
                if dip.time in siblings
            },
            other_stars=other_stars_at(session, star.id, there, event.time),
            neighbourhood=unpack_neighbourhood(stored.neighbourhood)
            if stored.neighbourhood
            else None,
            pixels=_pixels(row.evidence.pixels) if row.evidence.pixels else None,
            entered=Host.of(**stored.entered),
        )


def as_observed_at(curve: LightCurve, time: float) -> LightCurve:
    """Where two missions share a curve, the checks need the flags and pixels of the right one."""
    return replace(curve, mission=curve.mission_at(time))


def pack_pixels(pixels: Pixels) -> bytes:
    return packing.pack_arrays({k: v for k, v in vars(pixels).items() if v is not None})


def _pixels(packed: bytes) -> Pixels:
    arrays = packing.unpack_arrays(packed)
    if "target" in arrays:
        arrays["target"] = tuple(arrays["target"].tolist())
    return Pixels(**arrays)


def other_stars_at(
    session: Session, star_id: int, curve: LightCurve, time: float
) -> OtherStars | None:
    if not is_comparable(curve):
        return None
    offset = curve.bjd_offset or 0.0
    others = observations.observed_at(session, str(curve.mission), time + offset, excluding=star_id)
    start, end = time + offset - OtherStars.days, time + offset + OtherStars.days
    dips = observations.dips_between(session, others, start, end)
    return OtherStars(
        len(others), [OtherDip(name, bjd - offset, duration) for name, bjd, duration in dips]
    )
