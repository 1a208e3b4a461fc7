"""Which of a star's quarters, campaigns and sectors are wanted."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby

from exoveil_core.archive.errors import NoLightCurves
from exoveil_core.archive.names import mission_named
from exoveil_core.archive.products import Listing, Product
from exoveil_core.curves.header import SEGMENT_OF_MISSION
from exoveil_core.errors import InputError


@dataclass(frozen=True)
class Selection:
    """Numbers by mission, None for all. If empty: all from the mission that named the star."""

    numbers: Mapping[str, Collection[int] | None] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        *,
        quarters: str | None = None,
        campaigns: str | None = None,
        sectors: str | None = None,
    ) -> "Selection":
        """Each is like "1-4,7", or "all"."""
        asked = {"Kepler": quarters, "K2": campaigns, "TESS": sectors}
        return cls({mission: _parse(text) for mission, text in asked.items() if text is not None})

    def choose(self, listing: Listing) -> list[Product]:
        held, own = listing.numbers(), mission_named(listing.name)
        wanted = self.numbers or dict.fromkeys([own] if own and own in held else held)
        chosen = [
            product
            for product in listing.products
            if product.mission in wanted
            and ((numbers := wanted[product.mission]) is None or product.number in numbers)
        ]
        if not chosen:
            raise NoLightCurves(
                f"MAST has no light curves of {listing.name} among those chosen; "
                f"it has {in_words(listing.products)}."
            )
        return chosen


USUAL = Selection()
EVERYTHING = Selection(dict.fromkeys(SEGMENT_OF_MISSION))


def in_words(products: Collection[Product]) -> str:
    """Such as "Kepler quarters 1-4, 7 and TESS sector 14"."""
    parts = []
    for mission, kind in SEGMENT_OF_MISSION.items():
        if numbers := sorted({p.number for p in products if p.mission == mission}):
            parts.append(f"{mission} {kind}{'s' * (len(numbers) > 1)} {_ranges(numbers)}")
    return " and ".join(parts)


def _ranges(numbers: Iterable[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _parse(text: str) -> set[int] | None:
    if text.strip().lower() == "all":
        return None
    numbers: set[int] = set()
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,3})\s*(?:[-–]\s*(\d{1,3})\s*)?", part)
        span = found and range(int(found[1]), int(found[2] or found[1]) + 1)
        if not span:
            raise InputError(
                f"Write quarters, campaigns or sectors like 1-4,7 or all; not {text!r}."
            )
        numbers.update(span)
    return numbers
