"""How a file was read, in words and as a row of a table."""

from exoveil_core.curves.lightcurve import LightCurve, Source


def reading(source: Source) -> dict[str, str]:
    counted_in = "" if source.time_unit == "days" else f", in {source.time_unit}"
    return {
        "Time column": source.time_column,
        "Time system": source.time_system + counted_in,
        "Flux column": source.flux_column,
        "Unit": source.unit,
    }


def was_read_otherwise(earlier: LightCurve, curve: LightCurve) -> bool:
    """Whether they share a file, but not its reading."""
    now = {source.file: reading(source) for source in curve.sources}
    changed = (old.file in now and now[old.file] != reading(old) for old in earlier.sources)
    return earlier.star == curve.star and any(changed)


def reading_in_words(source: Source) -> str:
    time, system, flux, unit = reading(source).values()
    converted = "" if unit == "flux" else f" (as {unit})"
    return f"{flux}{converted} against {time} (time system: {system})"
