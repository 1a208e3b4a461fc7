"""One record for each star, whose light curve grows with every search of it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy.orm import Session

from db import observations, stars
from db.tables import Photometry, Star
from exoveil_app.storage import identity, other_stars, packing
from exoveil_app.storage.twins import absorb
from exoveil_app.thinning import SHOWN_CADENCE, extremes, means
from exoveil_core import Event, LightCurve
from exoveil_core.curves.joining import concatenated, merged, with_mission_noted
from exoveil_core.curves.lightcurve import ROW_FIELDS, select_rows

COVERED_WITHIN_DAYS = 0.01  # half of the longest cadence
NEAR_EVENT_DAYS = 0.5  # an event's middle may lie in a gap


def store_star(
    session: Session, curve: LightCurve, events: Sequence[Event]
) -> tuple[Star, list[Event]]:
    """The star's record, made if it is new, and its events: these, then those of other times.

    It keeps the time axis that it was first seen on, and the events are on that axis.
    """
    known = _find(session, curve)
    star = known[0] if known else _new_star(curve)
    whole, events = _on_axis_of(star, curve, events)
    for record in filter(lambda record: record.photometry, known):
        held = record.photometry
        stored, earlier = _on_axis_of(
            star, packing.unpack_curve(held.curve), packing.unpack_events(held.events)
        )
        events += compress(earlier, _uncovered(whole, [e.time for e in earlier], NEAR_EVENT_DAYS))
        whole = _extended(whole, stored)
    if star.catalogue_key:
        numbers = {curve.star, *curve.aliases, *(n for one in known for n in (one.name, one.alias))}
        aliases = tuple(sorted(filter(None, numbers - {star.name})))
        whole, star.alias = (
            replace(whole, star=star.name, aliases=aliases),
            min(aliases, default=None),
        )
    elif curve.is_named:
        star.name = curve.star
    for twin in known[1:]:
        absorb(session, star, twin, axis_shift(twin, star))

    star.photometry = star.photometry or Photometry()
    for column, packed in photometry_columns(whole, events).items():
        setattr(star.photometry, column, packed)
    star.files = file_names(whole)
    star.revision += 1
    session.add(star)
    session.flush()
    if star.catalogue_key is None:
        stars.set_fingerprints(session, star, identity.fingerprints(whole))
    seen = other_stars.observed(whole, events)
    if known:
        observations.forget(session, star.id, seen)
    observations.add(session, {star.id: seen})
    return star, events


def photometry_columns(curve: LightCurve, events: Sequence[Event]) -> dict[str, bytes]:
    return {
        "overview": packing.pack_overview(overview(curve)),
        "curve": packing.pack_curve(curve),
        "events": packing.pack_events(events),
    }


def file_names(curve: LightCurve) -> str:
    return "; ".join(source.file for source in curve.sources)


def overview(curve: LightCurve) -> packing.Overview:
    time, flux = means(*identity.usable_rows(curve), SHOWN_CADENCE)
    rows = extremes(time, flux)
    return packing.Overview(time[rows], flux[rows])


def axis_shift(of: LightCurve | Star, star: Star) -> float:
    """What to add to its times to put them on the star's axis."""
    if of.bjd_offset is None or star.bjd_offset is None:
        return 0.0
    return of.bjd_offset - star.bjd_offset


def catalogue_key(curve: LightCurve) -> str | None:
    # Without a declared time axis a name cannot tell whether two dips are the same one.
    named = curve.catalogued and curve.bjd_offset is not None and not curve.simulated
    return curve.star if named else None


def _find(session: Session, curve: LightCurve) -> Sequence[Star]:
    if key := catalogue_key(curve):
        found = stars.by_numbers(session, (key, *curve.aliases))
        return sorted(found, key=lambda star: star.photometry is None)
    return [
        star
        for star in stars.by_fingerprints(session, identity.fingerprints(curve))
        if star.simulated == curve.simulated
        and identity.same_measurements(curve, packing.unpack_curve(star.photometry.curve))
    ]


def _new_star(curve: LightCurve) -> Star:
    return Star(
        name=curve.star,
        catalogue_key=catalogue_key(curve),
        simulated=curve.simulated,
        bjd_offset=curve.bjd_offset,
        time_label=curve.time_label,
        revision=0,
    )


def _on_axis_of(
    star: Star, curve: LightCurve, events: Sequence[Event]
) -> tuple[LightCurve, list[Event]]:
    shift = axis_shift(curve, star)
    moved = replace(curve, time=curve.time + shift, bjd_offset=star.bjd_offset)
    return moved, [replace(event, time=event.time + shift) for event in events]


def _uncovered(curve: LightCurve, times: ArrayLike, within: float) -> np.ndarray:
    covered = np.sort(curve.time[np.isfinite(curve.time)])
    first, last = (np.searchsorted(covered, np.add(times, side)) for side in (-within, within))
    return (first == last) & np.isfinite(times)


def _extended(curve: LightCurve, stored: LightCurve) -> LightCurve:
    """`curve`, with the stored rows of the times that it does not cover."""
    if len({curve.mission, stored.mission, *(s.mission for s in stored.sources)} - {None}) > 1:
        curve, stored = with_mission_noted(curve), with_mission_noted(stored)
    parts = [curve, select_rows(stored, _uncovered(curve, stored.time, COVERED_WITHIN_DAYS))]
    arrays: dict[str, Any] = {name: concatenated(parts, name) for name in ROW_FIELDS}
    sources = {source.file: source for source in stored.sources + curve.sources}
    joined = replace(
        curve,
        **arrays,
        mission=stored.mission or curve.mission,
        stellar=merged([curve.stellar, stored.stellar]),
        sources=tuple(sources.values()),
    )
    return select_rows(joined, np.argsort(joined.time, kind="stable"))
