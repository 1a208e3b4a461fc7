"""Which files are of one star: those with one catalogue number, or at one place in the sky."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from exoveil_core.curves.lightcurve import LightCurve, StellarParameters

# The three catalogues all give positions for about the year 2000.
SAME_PLACE_ARCSECONDS = 1.0
SAME_BRIGHTNESS_MAGNITUDES = 1.5  # a red dwarf is this much brighter to TESS than to Kepler


@dataclass(frozen=True)
class Identity:
    star: str | None = None  # a KIC, EPIC or TIC number, or a name that the user gave
    stellar: StellarParameters = field(default_factory=StellarParameters)

    @classmethod
    def of(cls, curve: LightCurve) -> "Identity":
        return cls(curve.star if curve.catalogued or curve.is_named else None, curve.stellar)


def same_stars(identities: Sequence[Identity]) -> list[list[int]]:
    """The indices of each star, in order of appearance. One with no number stands alone."""
    twins = _twins({i.star: i.stellar for i in identities if i.star and _is_precise(i.stellar)})
    groups = defaultdict(list)
    for index, identity in enumerate(identities):
        groups[twins.get(identity.star, identity.star) if identity.star else index].append(index)
    return list(groups.values())


def sky_offset(ra: float, dec: float, from_ra: float, from_dec: float) -> tuple[float, float]:
    """Arcseconds east and north."""
    east = ((ra - from_ra + 180) % 360 - 180) * np.cos(np.radians(from_dec))
    return float(3600 * east), 3600 * (dec - from_dec)


def _equally_bright(one: float | None, other: float | None) -> bool:
    return one is None or other is None or abs(one - other) <= SAME_BRIGHTNESS_MAGNITUDES


def _is_precise(star: StellarParameters) -> bool:
    """A position that was rounded, or is a placeholder, is shared by many stars."""
    ra, dec = star.ra, star.dec
    return ra is not None and dec is not None and (round(ra, 2), round(dec, 2)) != (ra, dec)


def _twins(stars: dict[str, StellarParameters]) -> dict[str, str]:
    """The KIC or EPIC number of each TIC star, where the two have no rival at their place."""
    names = list(stars)
    if len({name.startswith("TIC") for name in names}) < 2:
        return {}
    from scipy.spatial import KDTree

    ra, dec = np.radians(np.array([(star.ra, star.dec) for star in stars.values()], float)).T
    points = np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    near = KDTree(points).query_ball_point(points, np.radians(SAME_PLACE_ARCSECONDS / 3600))
    twins = {}
    for group in near:
        if len(group) == 2 and all(len(near[index]) == 2 for index in group):
            kepler, tess = sorted(names[index] for index in group)
            two_missions = tess.startswith("TIC") and not kepler.startswith("TIC")
            if two_missions and _equally_bright(stars[kepler].magnitude, stars[tess].magnitude):
                twins[tess] = kepler
    return twins
