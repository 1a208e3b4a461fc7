"""Could the dip belong to another star in the aperture?"""

import numpy as np
from scipy.special import chndtr

from exoveil_core.curves.host import known
from exoveil_core.vetting.case import Case
from exoveil_core.vetting.checks.registry import Finding, Untestable, check, counted, grade
from exoveil_core.vetting.missions import APERTURE_RADIUS, MISSIONS, dilution
from exoveil_core.vetting.plots import Axis, Plot, series

DEEPEST_ECLIPSE = 0.5  # of two equal stars
PSF = ((0.9, 0.7), (0.1, 2.0))  # a core and wings: each Gaussian's share, and its σ in pixels


@check("Crowding")
def crowding(case: Case) -> Finding:
    own = known(case.curve.stellar.crowding)
    if own is None:
        raise Untestable("The file does not say how crowded its aperture is.")
    shares = [100 * own, 100 * (1 - own)]
    bars = series("bars", "data", "Light", [0, 1], shares, ["Target", "Other stars"])
    return Finding(
        grade(fail=own < 0.3, warn=own < 0.8),
        f"{1 - own:.1%} of the aperture's light is not the target's.",
        Plot(Axis("Source"), Axis("Share of the aperture's light", "%"), (bars,)),
    )


@check("Neighbours")
def neighbours(case: Case) -> Finding:
    mission = MISSIONS.get(case.curve.mission)
    if case.neighbourhood is None or mission is None:
        raise Untestable("The catalogue was not asked for nearby stars, or could not be reached.")
    stars = case.neighbourhood.neighbours
    names = np.array([star.name for star in stars])
    east, north, fainter_by = np.reshape(
        [(s.east, s.north, s.fainter_by) for s in stars], (-1, 3)
    ).T
    distance = np.hypot(east, north)
    # Each one's light in the aperture, over the target's.
    light = 10 ** (-0.4 * fainter_by) * _in_aperture(distance / mission.pixel) / _in_aperture(0.0)
    needed = case.event.depth / dilution(case.curve) / light
    able = needed < DEEPEST_ECLIPSE
    if able.any():
        best = needed.argmin()
        sentence = (
            f"{able.sum()} of {counted(len(stars), 'catalogued neighbour')} could cause this depth;"
            f" {names[best]}, {distance[best]:.0f}″ away, by dimming {needed[best]:.1%}."
        )
    else:
        sentence = f"0 of {counted(len(stars), 'catalogued neighbour')} could cause this depth."
    angle, ring = np.linspace(0, 2 * np.pi, 49), APERTURE_RADIUS * mission.pixel
    shown = (
        series("line", "model", "Typical aperture", ring * np.cos(angle), ring * np.sin(angle)),
        series("points", "context", "Too faint", east[~able], north[~able], names[~able]),
        series("points", "suspect", "Bright enough", east[able], north[able], names[able]),
        series("points", "data", "Target", 0, 0),
    )
    plot = Plot(Axis("East", "arcseconds"), Axis("North", "arcseconds"), shown)
    return Finding(grade(fail=(light > 2).any(), warn=able.any()), sentence, plot)


def _in_aperture(pixels: np.ndarray | float) -> np.ndarray:
    """The share of a star's light that falls in the aperture, from this far off its centre."""
    parts = [share * chndtr((APERTURE_RADIUS / s) ** 2, 2, (pixels / s) ** 2) for share, s in PSF]
    return np.maximum(np.sum(parts, axis=0), 1e-12)
