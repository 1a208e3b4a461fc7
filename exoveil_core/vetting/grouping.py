"""Which of a star's events are one object seen again and again, and which happened once.

Depth and duration say which dips could be the same object, and a common period says that they are.
A dip joins a group only on both counts, so a single transit stays apart among hundreds of others,
even if it looks like them or falls on one of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from exoveil_core.events.event import Event
from exoveil_core.vetting.ephemeris import Ephemeris, best_ephemeris
from exoveil_core.vetting.repeats import is_clear_dip, matching_dips

ALIKE = 1.4  # ratio of depths or durations, before their errors
FURTHEST_ALIKE = 2.5  # however large the errors are
PLAUSIBLE = 0.05  # chance of a period by luck, if clear dips show it
CERTAIN = 1e-6  # if it rests on weak ones
SAME_PERIOD = 0.02
MOST_ATTEMPTS = 4  # at a period, among dips of one shape
CROWD = 8  # this many alike dips are one group even with no period


@dataclass(frozen=True)
class Group:
    members: tuple[int, ...]  # indices of events; the first stands for the rest
    dips: int = 1  # times that it was seen; a few alike dips with no period are a group each
    period: float | None = None  # days

    @property
    def best(self) -> int:
        return self.members[0]

    @property
    def repeats(self) -> bool:
        return self.dips > 1

    @property
    def description(self) -> str:
        return describe(self.dips, self.period)


def describe(dips: int, period: float | None) -> str:
    if period:
        return f"{dips:,} dips, every {period:.4g} days"
    return f"{dips:,} alike dips" if dips > 1 else "single"


def group_events(events: Sequence[Event]) -> list[Group]:
    """Every event is in exactly one group. The best-scoring come first."""
    dips = _Dips(events)
    groups = []
    if dips.clear.sum() > 1 or any(event.is_candidate for event in events):
        groups += [dips.take(train.members, train.period) for train in _trains(dips)]
        groups += _lookalikes(dips)
    groups += [Group((index,)) for index in np.flatnonzero(dips.free).tolist()]
    return sorted(groups, key=lambda group: -events[group.best].score)


class _Dips:
    """The events as arrays, and which of them no group has taken."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.events = events
        columns = [(e.time, e.depth, e.duration, e.depth_error, e.duration_error) for e in events]
        table = np.reshape(columns, (-1, 5))
        self.time, sizes = table[:, 0], table[:, 1:3].clip(min=1e-9)
        self.shape, self.errors = np.log(sizes), np.nan_to_num(table[:, 3:] / sizes, posinf=1)
        self.clear = np.array([e.is_candidate or is_clear_dip(e) for e in events], bool)
        self.free = np.ones(len(events), bool)

    def strongest_first(self) -> list[int]:
        return sorted(np.flatnonzero(self.clear).tolist(), key=lambda i: -self.events[i].snr)

    def excess(self, like: np.ndarray) -> np.ndarray:
        """Each one's depth and duration over the usual of `like`; within ±1 they agree."""
        errors = np.hypot(self.errors, np.median(self.errors[like], axis=0) / like.size**0.5)
        allowed = np.hypot(np.log(ALIKE), 2.5 * errors).clip(max=np.log(FURTHEST_ALIKE))
        return (self.shape - np.median(self.shape[like], axis=0)) / allowed

    def free_and_like(self, index: int) -> np.ndarray:
        alike = self.free & (np.abs(self.excess(np.array([index]))) < 1).all(axis=1)
        alike[index] = False
        return np.flatnonzero(alike)

    def matching(self, index: int) -> list[int]:
        """By the stricter rule of the checks, since no period vouches for these."""
        others = {id(self.events[other]): other for other in self.free_and_like(index).tolist()}
        matches = matching_dips(self.events[index], (self.events[i] for i in others.values()))
        return [others[id(match)] for match in matches]

    def take(self, members: list[int], period: float | None) -> Group:
        """Shown by a candidate, of the strongest kind: a binary by a whole primary eclipse."""
        self.free[members] = False
        strong = 0.5 * np.quantile([self.events[index].snr for index in members], 0.9)

        def merit(index: int) -> tuple[bool, bool, float]:
            event = self.events[index]
            return event.is_candidate, event.snr >= strong, event.score

        return Group(tuple(sorted(members, key=merit, reverse=True)), len(members), period)


@dataclass
class _Train:
    period: float
    members: list[int] = field(default_factory=list)


def _trains(dips: _Dips) -> list[_Train]:
    trains: list[_Train] = []
    attempts = np.zeros(dips.time.size, int)
    for seed in dips.strongest_first():
        if not dips.free[seed] or attempts[seed] >= MOST_ATTEMPTS:
            continue
        alike, event = dips.free_and_like(seed), dips.events[seed]
        found = best_ephemeris(
            event.time, event.duration, dips.time[alike], [train.period for train in trains]
        )
        if found is None:
            continue
        alike = np.append(seed, alike)
        on_time = alike[found.holds(dips.time[alike])]
        # The same period again is the same object: its other eclipse, or another year's data.
        train = next((t for t in trains if abs(found.period / t.period - 1) < SAME_PERIOD), None)
        if not _is_convincing(found, dips.clear[on_time].sum(), dips.clear[alike].sum(), train):
            attempts[alike] += 1
            continue
        if train is None:
            trains.append(train := _Train(found.period))
        # What is smaller on the same ephemeris is a transit that a gap or a flare has cut.
        taken = dips.free & found.holds(dips.time) & (dips.excess(on_time) < 1).all(axis=1)
        taken[on_time] = True
        train.members += np.flatnonzero(taken).tolist()
        dips.free &= ~taken
    return trains


def _is_convincing(found: Ephemeris, clear: int, among: int, train: _Train | None) -> bool:
    """`clear` dips fall on it, `among` so many alike: in a crowd some period always fits a few."""
    # Two long-period transits can lie a whole number of a short period apart, by luck.
    enough = clear >= 3 or (train is not None and clear == 2 and len(train.members) <= 4)
    allowed = (PLAUSIBLE if enough else CERTAIN) / (1 + among - clear) ** 2
    return found.hits >= 2 - bool(train) and found.log_chance < np.log(allowed)


def _lookalikes(dips: _Dips) -> list[Group]:
    """Of what no period explains: crowds, a binary's two pairs of eclipses, and the few alike."""
    groups, twins = [], {}
    for index in dips.strongest_first():
        if dips.free[index] and (alike := dips.matching(index)):
            twins[index] = alike
            if len(alike) + 1 >= CROWD:
                groups.append(dips.take([index, *alike], None))
    pairs = [(one, alike[0]) for one, alike in twins.items() if len(alike) == 1 and one < alike[0]]
    for first, second in combinations(pairs, 2):
        members = [*first, *second]
        period, other = (float(np.ptp(dips.time[list(pair)])) for pair in (first, second))
        slack = min(dips.events[index].duration for index in members) / 4
        if len(set(members)) == 4 and dips.free[members].all() and abs(period - other) < slack:
            groups.append(dips.take(members, period))
    groups += [Group((one,), len(alike) + 1) for one, alike in twins.items() if dips.free[one]]
    dips.free[list(twins)] = False
    return groups
