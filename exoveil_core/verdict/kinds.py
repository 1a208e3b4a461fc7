"""What an event can be."""

from enum import IntEnum

import numpy as np

LARGEST_PLANET = 0.2  # solar radii: two Jupiters


class Kind(IntEnum):
    """Also the columns of every array of probabilities."""

    PLANET = 0
    BINARY = 1
    NOT_A_TRANSIT = 2

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


def in_words(plausible: np.ndarray) -> list[str]:
    """Each row of [events, kinds] as "planet", "planet or binary" and so on."""
    sets = [" or ".join(kind.words for kind in Kind if code >> kind & 1) for code in range(8)]
    return [sets[code] for code in (plausible @ (1 << np.arange(len(Kind)))).tolist()]
