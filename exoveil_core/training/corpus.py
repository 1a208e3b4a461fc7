"""The light curves to learn from, with known transits cut out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from exoveil_core.curves.corpus import read_table_rows
from exoveil_core.curves.host import Host
from exoveil_core.curves.lightcurve import LightCurve
from exoveil_core.curves.reading import read_stars
from exoveil_core.errors import InputError
from exoveil_core.known.reading import read_catalogue
from exoveil_core.known.signals import Signal, by_star, in_any_transit
from exoveil_core.prediction.segments import Segment, cut_into_segments

FEWEST_DAYS = 5.0  # a shorter segment has no room for an added transit and its baseline
MASKED_DURATIONS = 2.0  # allows for timing variations and drifting ephemerides


@dataclass(frozen=True, eq=False)
class Sample:
    """One segment of a star in which no transit is known, and the rows that it was made from."""

    star: str
    time: np.ndarray
    flux: np.ndarray
    segment: Segment
    host: Host


def read_known(catalogues: Sequence[Path]) -> dict[str, list[Signal]]:
    return by_star(signal for path in catalogues for signal in read_catalogue(path).signals)


def load_samples(sources: Sequence[Path], known: Mapping[str, Sequence[Signal]]) -> list[Sample]:
    return [
        sample
        for curve in load_curves(sources)
        for sample in samples_of(curve, ~_in_transit(curve, known.get(curve.star, ())))
    ]


def _in_transit(curve: LightCurve, signals: Sequence[Signal]) -> np.ndarray:
    if signals and curve.bjd_offset is None:
        raise InputError(
            f"{curve.star} has known transits, but its file does not say what its times are."
        )
    return in_any_transit(signals, curve.time + (curve.bjd_offset or 0), MASKED_DURATIONS)


def samples_of(curve: LightCurve, keep: np.ndarray) -> Iterator[Sample]:
    time, flux = curve.time[keep], curve.flux[keep]
    for segment in searchable_segments(time, flux):
        if segment.days >= FEWEST_DAYS:
            rows = segment.spans(time)
            host = Host.from_header(curve.stellar)
            yield Sample(curve.star, time[rows], flux[rows], segment, host)


def searchable_segments(time: np.ndarray, flux: np.ndarray) -> list[Segment]:
    try:
        return cut_into_segments(time, flux)
    except InputError:
        return []  # one useless curve among thousands is no reason to stop


def load_curves(sources: Sequence[Path]) -> list[LightCurve]:
    tables, files = [], []
    for source in sources:
        inside = sorted(source.glob("*.parquet"))
        if source.suffix == ".parquet":
            if _held_out(source):
                raise InputError(f"{source.name} is a test table, which is for scoring only.")
            tables.append(source)
        elif inside:
            tables += [table for table in inside if not _held_out(table)]
        else:
            files.append(source)
    return [curve for table in tables for curve in read_table_rows(table)] + (
        read_stars(files) if files else []
    )


def _held_out(table: Path) -> bool:
    return table.stem.endswith("_test")
