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
from exoveil_app.storage import dating, identity, other_stars, packing
from exoveil_app.storage.twins import absorb
from exoveil_app.thinning import SHOWN_CADENCE, extremes, means
from exoveil_core import Event, LightCurve
from exoveil_core.curves.barycentre import in_bjd, is_placed
from exoveil_core.curves.joining import concatenated, merged, with_mission_noted
from exoveil_core.curves.lightcurve import ROW_FIELDS, select_rows

COVERED_WITHIN_DAYS = 0.01  # half of the longest cadence
NEAR_EVENT_DAYS = 0.5  # an event's middle may lie in a gap


def store_star(
    session: Session, curve: LightCurve, events: Sequence[Event]
) -> tuple[Star, list[Event]]:
    """The star's record, made if it is new, and its events: these, then those of other times.

    It keeps the time axis that it was first seen on, unless `dating` knows better, and the events
    are on that axis.
    """
    known, key = _find(session, curve), catalogue_key(curve)
    with_curves = [record for record in known if record.photometry]
    place = curve.stellar
    if curve.other_dates:
        place = next(filter(is_placed, (_curve_of(one).stellar for one in with_curves)), place)
        dated = in_bjd(curve, place)
        curve, events = dated, dating.moved(events, curve, dated)
    held = [dating.redated(session, record, curve, place) for record in with_curves]
    star = known[0] if known else _new_star(curve)
    whole, events = _on_axis_of(star, curve, events)
    for stored, earlier in (_on_axis_of(star, *one) for one in held):
        events += compress(earlier, _uncovered(whole, [e.time for e in earlier], NEAR_EVENT_DAYS))
        whole = _extended(whole, stored)
    numbers = {n for one in known if one.catalogue_key for n in (one.name, one.alias) if n}
    for twin in known[1:]:
        absorb(session, star, twin, axis_shift(twin, star))
        session.flush()  # which frees its number
    key = None if star.bjd_offset is None else star.catalogue_key or key
    aliases = sorted({*numbers, curve.star, *curve.aliases} - {key}) if key else []
    star.catalogue_key, star.alias = key, min(aliases, default=None)
    if key:
        star.name, whole = key, replace(whole, star=key, aliases=tuple(aliases))
    elif curve.is_named:
        star.name = curve.star

    star.photometry = star.photometry or Photometry()
    for column, packed in photometry_columns(whole, events).items():
        setattr(star.photometry, column, packed)
    star.files = file_names(whole)
    star.revision += 1
    session.add(star)
    session.flush()
    if known or not key:
        stars.set_fingerprints(session, star, () if key else identity.fingerprints(whole))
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
    """By its numbers where the times can be compared, and else by its measurements."""

    def holds_it(star: Star) -> bool:
        return star.simulated == curve.simulated and identity.same_measurements(
            curve, _curve_of(star)
        )

    numbers, key, found = (curve.star, *curve.aliases), catalogue_key(curve), list[Star]()
    if key:
        found += stars.by_numbers(session, numbers)
        if is_placed(curve.stellar):
            found += (s for s in stars.unnumbered(session, numbers) if _curve_of(s).other_dates)
    elif curve.catalogued and curve.other_dates:
        numbered = (star for star in stars.by_numbers(session, numbers) if star.photometry)
        found += (s for s in numbered if is_placed(_curve_of(s).stellar) or holds_it(s))
    if curve.is_named or not key:
        found += filter(holds_it, stars.by_fingerprints(session, identity.fingerprints(curve)))
    return sorted(dict.fromkeys(found), key=lambda star: star.photometry is None)


def _curve_of(star: Star) -> LightCurve:
    return packing.unpack_curve(star.photometry.curve)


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
