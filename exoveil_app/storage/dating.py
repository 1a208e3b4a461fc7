"""A stored star's dates, when a later search knows more of them.

A file's JD becomes a BJD once the star's position is known, whether that comes with the file or
with another search. And the same measurements may be searched again under another time system.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy.orm import Session

from db import candidates, observations
from db.tables import Star
from exoveil_app.storage import identity, other_stars, packing
from exoveil_app.storage.twins import delay
from exoveil_core import Event, LightCurve
from exoveil_core.curves.barycentre import as_written, in_bjd
from exoveil_core.curves.lightcurve import StellarParameters


def redated(
    session: Session, star: Star, curve: LightCurve, place: StellarParameters
) -> tuple[LightCurve, list[Event]]:
    """The star's stored curve and events, on the best dates now known. Its record follows."""
    stored = packing.unpack_curve(star.photometry.curve)
    events = packing.unpack_events(star.photometry.events)
    reread = _as_now_read(stored, as_written(curve), numbered=star.catalogue_key is not None)
    if (dated := in_bjd(reread, place)) is stored:
        return stored, events
    for row in candidates.of_star(session, star.id):
        delay(row, _lateness(row.time, stored, dated))
    star.bjd_offset, star.time_label = dated.bjd_offset, dated.time_label
    if dated.bjd_offset is None:
        observations.forget(session, star.id, other_stars.observed(stored, []))
    return dated, moved(events, stored, dated)


def moved(events: Sequence[Event], before: LightCurve, after: LightCurve) -> list[Event]:
    """The events of a curve whose rows were given other times."""
    return [replace(e, time=e.time + _lateness(e.time, before, after)) for e in events]


def _lateness(time: float, before: LightCurve, after: LightCurve) -> float:
    row = np.nanargmin(np.abs(before.time - time))
    return float(after.time[row] - before.time[row])


def _as_now_read(stored: LightCurve, written: LightCurve, *, numbered: bool) -> LightCurve:
    """`stored` under the time system of `written`, if that is the same measurements.

    A numbered star may hold other observers' files too, whose dates must be left alone.
    """
    offset, dates = written.bjd_offset, written.other_dates
    columns = {source.time_column for source in (*stored.sources, *written.sources)}
    applies = (dates and len(columns) == 1) if numbered else (dates or offset is not None)
    if not applies or not identity.same_measurements(unconverted := as_written(stored), written):
        return stored
    sources = (replace(source, bjd_offset=offset, other_dates=dates) for source in stored.sources)
    return replace(unconverted, bjd_offset=offset, sources=tuple(sources))
