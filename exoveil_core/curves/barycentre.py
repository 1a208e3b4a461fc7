"""Julian dates as observers write them, and as the barycentric dates that ephemerides need.

Light reaches the Earth up to 8.3 minutes before or after it reaches the solar system's centre of
mass, and UTC lags the even time scale TDB by about 69 s. A BJD is free of both:

    BJD = JD(TDB) + r·n / c

where n points to the star, and r from the barycentre to the Earth; or, for a heliocentric date
(HJD), to the Sun. An observatory's place on the Earth matters by no more than 0.02 s.
"""

from dataclasses import replace

import numpy as np

from exoveil_core.curves.choices import TimeSystem
from exoveil_core.curves.lightcurve import LightCurve, StellarParameters

CONVERTED = "The times were converted to BJD"
NOT_CONVERTED = "The times are not barycentric: give the star's position to convert them."


def to_bjd(time: np.ndarray, system: TimeSystem, star: StellarParameters) -> np.ndarray:
    """Times on `system`, in days, as BJD in TDB less the same offset.

    It uses astropy's built-in ephemeris and leap seconds, and downloads nothing.
    """
    from astropy import constants
    from astropy.coordinates import UnitSphericalRepresentation, get_body_barycentric
    from astropy.time import Time
    from astropy.units import deg
    from astropy.utils import iers

    hours = np.unique(np.floor(time * 24))
    days = np.union1d(hours, hours + 1) / 24  # the correction is a straight line in between
    with iers.conf.set_temp("auto_download", False), iers.conf.set_temp("auto_max_age", None):
        date = Time(system.offset, days, format="jd", scale=system.scale.lower()).tdb
    correction = (date.jd1 - system.offset - days) + date.jd2
    if system.kind != "BJD":
        body = get_body_barycentric("sun" if system.kind == "HJD" else "earth", date, "builtin")
        towards = UnitSphericalRepresentation(star.ra * deg, star.dec * deg).to_cartesian()
        correction += (body.dot(towards) / constants.c).to_value("day")
    return time + np.interp(time, days, correction)


def is_placed(star: StellarParameters) -> bool:
    """Zero for both coordinates is a placeholder."""
    return star.ra is not None and star.dec is not None and (star.ra, star.dec) != (0, 0)


def as_written(curve: LightCurve) -> LightCurve:
    """The reverse of `in_bjd`, for a curve whose files all have one kind of date."""
    stated = {source.other_dates for source in curve.sources}
    system = TimeSystem.parse(stated.pop() or "unknown") if len(stated) == 1 else None
    if system is None or curve.bjd_offset is None:
        return curve
    time = converted = curve.time + (curve.bjd_offset - system.offset)
    for _ in range(2):  # each step gains four digits
        time = time + (converted - to_bjd(time, system, curve.stellar))
    return replace(curve, time=time.round(8), bjd_offset=None)


def in_bjd(curve: LightCurve, star: StellarParameters) -> LightCurve:
    """A curve with its JD, HJD or MJD converted, if the star's position is known."""
    system = TimeSystem.parse(curve.other_dates or "unknown")
    if system is None or not (is_placed(star) or system.kind == "BJD"):
        return curve
    place = "" if system.kind == "BJD" else f", for a star at {star.ra:.4f}° {star.dec:+.4f}°"
    note = f"{CONVERTED}{place}."
    sources = (
        replace(s, bjd_offset=system.offset, notes=(*filter(_is_kept, s.notes), note))
        for s in curve.sources
    )
    return replace(
        curve,
        time=to_bjd(curve.time, system, star),
        bjd_offset=system.offset,
        stellar=replace(curve.stellar, ra=star.ra, dec=star.dec),
        sources=tuple(sources),
    )


def _is_kept(note: str) -> bool:
    return not note.startswith((CONVERTED, NOT_CONVERTED))
