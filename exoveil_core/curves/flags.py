"""The quality flags that take a row out of the search: lightkurve's default masks."""

import numpy as np

_KEPLER = 1 | 2 | 4 | 8 | 32 | 256 | 16384 | 65536 | 1048576
_TESS = 1 | 2 | 4 | 8 | 16 | 32 | 128 | 512 | 16384
BAD_FLAGS = {"Kepler": _KEPLER, "K2": _KEPLER, "TESS": _TESS, None: _KEPLER & _TESS}
MOMENTUM_DUMP = 32  # in all three missions


def is_bad(quality: np.ndarray, mission: str | None) -> np.ndarray:
    """Where the mission is unknown, only the flags that are bad in every mission count."""
    return (quality & BAD_FLAGS[mission]) != 0
