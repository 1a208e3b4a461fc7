"""A column of brightness, in any unit, as flux over its median."""

import re

import numpy as np

from exoveil_core.curves.choices import CHANGE_UNITS, MAGNITUDE_UNITS, Ambiguous
from exoveil_core.curves.table import Column

MOST_NEGATIVE_SHARE = 0.05
MAGNITUDES = re.compile(r"(?<![a-z])(m|milli)?mag(nitude)?s?(?![a-z])", re.IGNORECASE)
NO_LIGHT = 1e-6  # of the median: a placeholder such as 0, -999, or 99.99 in magnitudes


def stated_unit(column: Column, *, magnitudes: bool) -> str:
    label = f"{column.name} {column.unit}".lower().replace("%", "percent")
    if magnitudes or MAGNITUDES.search(label):
        return "mmag" if re.search("(m|milli[ _-]?)mag", label) else "mag"
    return next((unit for unit in ("ppm", "ppt", "percent") if unit in label), "flux")


def relative_flux(values: np.ndarray, unit: str) -> tuple[np.ndarray, str, list[str]]:
    """The flux, the unit that it proved to be in, and a note on any conversion."""
    notes = []
    if unit in MAGNITUDE_UNITS:
        values = 10 ** (-0.4 * (values - _median(values)) * MAGNITUDE_UNITS[unit])
        values[np.isinf(values)] = np.nan
        notes.append("Magnitudes were converted to flux.")
    elif unit in CHANGE_UNITS and _median(values) * CHANGE_UNITS[unit] < 0.5:
        values = 1 + values * CHANGE_UNITS[unit]
        notes.append(f"The flux was read as a change from 1, in units of {CHANGE_UNITS[unit]:g}.")
    else:
        unit = "flux"
    if not is_positive(values):
        raise Ambiguous(
            "its flux is centred on zero or below, so depths cannot be measured; "
            "choose its unit, or name the column flux_ppm or flux_ppt"
        )
    dark = values < NO_LIGHT * _median(values[values != 0])
    if dark.any():
        notes.append(f"Rows left out for having no light at all: {dark.sum()}.")
    return normalised(np.where(dark, np.nan, values)), unit, notes


def is_positive(flux: np.ndarray) -> bool:
    """Exact zeros are left aside, being placeholders more often than measurements."""
    return bool(np.count_nonzero(flux < 0) < MOST_NEGATIVE_SHARE * np.count_nonzero(abs(flux) > 0))


def normalised(flux: np.ndarray) -> np.ndarray:
    return flux / _median(flux[flux != 0])


def _median(values: np.ndarray) -> float:
    return float(np.median(values[np.isfinite(values)]))
