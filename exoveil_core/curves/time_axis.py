"""A column of times in days, and the Julian date of its zero where the file states it."""

import re

import numpy as np

from exoveil_core.curves.choices import BKJD, BTJD, MJD, TIME_UNITS, Ambiguous, offset_of
from exoveil_core.curves.columns import FOLDED
from exoveil_core.curves.header import number
from exoveil_core.curves.table import Column, RawTable
from exoveil_core.errors import InputError

NAMED_AXES = {"bkjd": BKJD, "btjd": BTJD, "tbjd": BTJD, "mjd": MJD, "bmjd": MJD}
JULIAN_DATES = (2_440_000, 2_480_000)  # 1968 to 2077
SPELLINGS = {"seconds": "s|secs?|seconds?", "minutes": "mins?|minutes?", "hours": "h|hrs?|hours?"}
FIRST_SECTOR_BTJD, SECTOR_DAYS, SECTOR_TOLERANCE_DAYS = 1339.0, 27.3, 90.0
SNAPSHOT_POINTS = 10
FEWEST_POINTS_TO_JUDGE = 100
_SUBTRACTED = re.compile(
    r"(?:time|j\.?d\.?)(?:[ _(]*(?:tdb|utc)\)?)?\s*[-−–_]\s*(2(?:[ ,]?\d){6}(?:\.\d+)?)"
)


def stated_unit(table: RawTable, column: Column) -> str:
    words = _words(f"{column.name} {column.unit or table.header.get('timeunit', '')}")
    spelt = (unit for unit, spelling in SPELLINGS.items() if re.search(rf"\b({spelling})\b", words))
    return next(spelt, "days")


def times_in_days(table: RawTable, column: Column, unit: str) -> np.ndarray:
    time = table.numbers(column) / TIME_UNITS[unit]
    if not np.isfinite(time).any():
        raise InputError(f"its time column, {column.name!r}, is empty")
    return time


def bjd_offset(
    table: RawTable, column: Column, time: np.ndarray, chosen: str | None = None
) -> float | None:
    """The chosen system's, or the first stated offset that makes the times believable dates."""
    middle, header = float(time[time.size // 2]), table.header
    earliest, latest = JULIAN_DATES
    if chosen is not None:
        offset = offset_of(chosen)
        if offset is not None and not earliest < middle + offset < latest:
            raise Ambiguous(f"its times, near {middle:.0f}, are no believable dates in {chosen}")
        return offset
    stated = [0.0, _offset_in(f"{column.name} {column.unit}")]
    for reference, origin in (("bjdref", 0.0), ("jdref", 0.0), ("mjdref", MJD)):
        if (whole := number(header, f"{reference}i", reference)) is not None:
            stated.append(origin + whole + (number(header, f"{reference}f") or 0.0))
    # An ephemeris in a comment may be on another axis than the rows.
    remarks = [line for line in table.comments if not re.search(r"(?i)epoch|t_?0|transit", line)]
    remarked = {_offset_in(line) for line in remarks} - {None}
    if len(remarked) == 1:
        stated.append(remarked.pop())
    if (sector := number(header, "sector")) is not None:
        sector_middle = FIRST_SECTOR_BTJD + SECTOR_DAYS * (sector - 1)
        if abs(middle - sector_middle) < SECTOR_TOLERANCE_DAYS:
            stated.append(BTJD)
    return next((o for o in stated if o is not None and earliest < middle + o < latest), None)


def require_time_series(time: np.ndarray) -> None:
    """Refuse times that are closely spaced, but rounded, folded or in snapshots."""
    spacing = np.diff(np.unique(time))
    if spacing.size + 1 < 0.4 * time.size:
        raise InputError("most of its times repeat, as if rounded; save them with more decimals")
    if spacing.size < FEWEST_POINTS_TO_JUDGE:
        return
    if _is_folded(time, spacing):
        raise InputError(FOLDED)
    visits = 1 + np.count_nonzero(spacing > 1 / 24)
    if np.median(spacing) <= 1 / 24 and spacing.size / visits < SNAPSHOT_POINTS:
        raise InputError(
            f"it is too sparse for a transit search: its {time.size} points are spread over "
            f"{visits} short visits"
        )


def _is_folded(time: np.ndarray, spacing: np.ndarray) -> bool:
    """Folded times lie around 0 or within 0 to 1, and either start over or lose their cadence."""
    first, last = time.min(), time.max()
    around_zero = abs(first + last) < 0.1 * (last - first)
    zero_to_one = 0 <= first < 0.02 and 0.98 < last <= 1
    steps = np.diff(time)
    starts_over = np.mean(steps > 0) > 0.8 and np.sum(steps < 0.9 * (first - last)) > 1
    cadences = spacing / np.median(spacing)
    regular = np.abs(cadences - np.clip(cadences.round(), 1, 3)) < 0.1
    return bool((around_zero or zero_to_one) and (starts_over or regular.mean() < 0.95))


def _offset_in(text: str) -> float | None:
    if subtracted := _SUBTRACTED.search(text.lower()):
        return float(re.sub("[ ,]", "", subtracted[1]))
    if re.search(r"jd\s*[-−–+]\s*\d", text.lower()):  # shifted again, as in "BTJD - 1300"
        return None
    return next((NAMED_AXES[word] for word in _words(text).split() if word in NAMED_AXES), None)


def _words(text: str) -> str:
    return " ".join(re.findall("[a-z]+", text.lower()))
