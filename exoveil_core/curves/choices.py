"""What a user may state about a file, in place of what the reader would infer."""

import re
from dataclasses import dataclass

from exoveil_core.errors import InputError

BKJD, BTJD, MJD = 2454833.0, 2457000.0, 2400000.5
TIME_SYSTEMS = {"BJD": 0.0, "BKJD": BKJD, "BTJD": BTJD, "MJD": MJD, "unknown": None}
TIME_UNITS = {"days": 1, "hours": 24, "minutes": 1440, "seconds": 86400}  # in a day
CHANGE_UNITS = {"ppm": 1e-6, "ppt": 1e-3, "percent": 1e-2, "fraction": 1.0}  # centred on zero
MAGNITUDE_UNITS = {"mag": 1.0, "mmag": 1e-3}
UNITS = ("flux", *CHANGE_UNITS, *MAGNITUDE_UNITS)


class Ambiguous(InputError):
    """A file that could be read, given `Choices`."""


@dataclass(frozen=True)
class Choices:
    """None leaves it to the reader. A column is given by its name, or its number from 1."""

    time_column: str | None = None
    flux_column: str | None = None
    unit: str | None = None  # one of `UNITS`
    time_system: str | None = None  # one of `TIME_SYSTEMS`, or as in "BJD - 2450000"
    time_unit: str | None = None  # one of `TIME_UNITS`

    def __post_init__(self) -> None:
        for what, value, known in (
            ("unit", self.unit, UNITS),
            ("time unit", self.time_unit, TIME_UNITS),
        ):
            if value is not None and value not in known:
                raise InputError(f"The {what} is one of {', '.join(known)}; not {value!r}.")
        if self.time_system is not None:
            offset_of(self.time_system)


AUTOMATIC = Choices()


def offset_of(time_system: str) -> float | None:
    """The Julian date of the system's zero."""
    stated = time_system.strip().lower()
    for name, offset in TIME_SYSTEMS.items():
        if stated == name.lower():
            return offset
    if subtracted := re.fullmatch(r"(?:[bh]?jd\s*[-−–]\s*)?(\d{7}(?:\.\d+)?)", stated):
        return float(subtracted[1])
    raise InputError(
        f"The time system is one of {', '.join(TIME_SYSTEMS)}, or written like BJD-2450000; "
        f"not {time_system!r}."
    )


def time_system_of(offset: float | None) -> str:
    named = (name for name, known in TIME_SYSTEMS.items() if known == offset)
    return next(named, None) or f"BJD − {offset:.12g}"
