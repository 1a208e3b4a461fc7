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

NOT_CONVERTED = "The times are not barycentric: give the star's position to convert them."


def to_bjd(time: np.ndarray, system: TimeSystem, ra: float, dec: float) -> np.ndarray:
    """Times on `system`, in days, as BJD in TDB less the same offset. The star is given in degrees.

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
        star = UnitSphericalRepresentation(ra * deg, dec * deg).to_cartesian()
        correction += (body.dot(star) / constants.c).to_value("day")
    return time + np.interp(time, days, correction)


def in_bjd(curve: LightCurve, star: StellarParameters) -> LightCurve:
    """A file's curve with its JD, HJD or MJD converted, if the star's position is known."""
    system = TimeSystem.parse(curve.other_dates or "unknown")
    is_placed = star.ra is not None and star.dec is not None and (star.ra or star.dec)
    if system is None or not (is_placed or system.kind == "BJD"):
        return curve
    ra, dec = star.ra or 0.0, star.dec or 0.0
    place = "" if system.kind == "BJD" else f", for a star at {ra:.4f}° {dec:+.4f}°"
    note = f"The times were converted to BJD{place}."
    sources = (
        replace(s, bjd_offset=system.offset, notes=(*filter(NOT_CONVERTED.__ne__, s.notes), note))
        for s in curve.sources
    )
    time = to_bjd(curve.time, system, ra, dec)
    return replace(curve, time=time, bjd_offset=system.offset, sources=tuple(sources))
