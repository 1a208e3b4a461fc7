"""What period and star predict of a planet's transit, beside what was measured.

A table of signals is a data frame with the columns of `INPUTS`; NaN is unknown.
"""

import numpy as np
import pandas as pd

from exoveil_core.curves.host import Host
from exoveil_core.vetting.planet.chords import half_chord
from exoveil_core.vetting.planet.orbits import equilibrium_temperature, scaled_distance
from exoveil_core.vetting.planet.size import EARTHS_PER_JUPITER, EARTHS_PER_SUN

NEEDED = ("period", "duration", "depth")  # days, days, fraction
STAR = ("teff", "radius", "density")  # kelvin, and solar units
INPUTS = (*NEEDED, "snr", "impact", *STAR)
LARGEST_PLANET = 2 * EARTHS_PER_JUPITER  # Earth radii


def one_signal(
    period: float,
    duration: float,
    depth: float,
    host: Host,
    *,
    snr: float = np.nan,
    impact: float = np.nan,
) -> pd.DataFrame:
    return pd.DataFrame([(period, duration, depth, snr, impact, *star_of(host))], columns=INPUTS)


def star_of(host: Host) -> list[float]:
    return [part.value if (part := getattr(host, name)) else np.nan for name in STAR]


def compare(signals: pd.DataFrame) -> pd.DataFrame:
    """For a circular orbit, and across the star's centre where the impact parameter is unknown."""
    period, duration, depth, _, impact, teff, radius, density = signals[list(INPUTS)].to_numpy().T
    ratio = np.sqrt(depth)
    # A grazing fit says little of the chord, and the depth no longer gives the body's size.
    impact = np.nan_to_num(impact).clip(0, 1)
    chord, distance = half_chord(ratio, impact), scaled_distance(period, density)

    def crossing(chord: np.ndarray, impact: np.ndarray | float) -> np.ndarray:
        projected = np.sqrt(np.maximum(distance**2 - impact**2, 1e-6))
        return period / np.pi * np.arcsin(np.minimum(chord / projected, 1))

    # Seager and Mallén-Ornelas (2003): the orbit's size from the transit alone.
    fitted_distance = np.hypot(chord / np.sin(np.pi * np.minimum(duration / period, 0.5)), impact)
    transit_density = (fitted_distance / scaled_distance(period, 1.0)) ** 3
    planet_radius = ratio * radius * EARTHS_PER_SUN
    comparisons = {
        "duty": duration / period,
        "expected_duration": crossing(chord, impact),
        "duration_ratio": duration / crossing(1 + ratio, 0.0),
        "transit_density": transit_density,
        "density_ratio": transit_density / density,
        "planet_radius": planet_radius,
        "deepest": np.minimum((LARGEST_PLANET / EARTHS_PER_SUN / radius) ** 2, 1),
        "distance": distance,
        "temperature": equilibrium_temperature(teff, distance),
    }
    return pd.DataFrame(comparisons, index=signals.index)


def features(signals: pd.DataFrame) -> pd.DataFrame:
    return signals[list(INPUTS)].join(compare(signals))
