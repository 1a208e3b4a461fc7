"""How a file was read, in words and as a row of a table."""

from exoveil_core.curves.choices import time_system_of
from exoveil_core.curves.lightcurve import Source


def reading(source: Source) -> dict[str, str]:
    counted_in = "" if source.time_unit == "days" else f", in {source.time_unit}"
    return {
        "Time column": source.time_column,
        "Time system": time_system_of(source.bjd_offset) + counted_in,
        "Flux column": source.flux_column,
        "Unit": source.unit,
    }


def reading_in_words(source: Source) -> str:
    time, system, flux, unit = reading(source).values()
    return f"{flux} (as {unit}) against {time} (time system: {system})"
