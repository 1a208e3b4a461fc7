"""Is this event a catalogued signal? By star, then by `rules`."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from exoveil_core.known.rules import OUTCOMES, Status, judge
from exoveil_core.known.signals import Kind, Signal

__all__ = ["NEEDED", "Match", "Sighting", "Status", "brief", "match"]

NEEDED = {"KIC": "KOIs", "TIC": "TOIs", "EPIC": "K2 candidates"}
NAMED_IN_A_SENTENCE = 3


class Sighting(NamedTuple):
    """An event, as far as matching goes."""

    star: str
    bjd: float | None  # None if the file does not say what its times are
    duration: float  # days
    depth: float
    simulated: bool = False
    aliases: Sequence[str] = ()  # the star's numbers in other missions' catalogues
    period: float | None = None  # measured, if the event is one of a series


@dataclass(frozen=True)
class Match:
    status: Status
    reason: str  # a sentence
    signal: Signal | None = None  # which it is, or may be

    @property
    def brief(self) -> str:
        return brief(self.status, self.signal.name if self.signal else None)

    def record(self) -> dict[str, str | float | None]:
        """For JSON."""
        signal = self.signal
        return {
            "status": self.status.value,
            "signal": signal.name if signal else None,
            "kind": signal.kind.value if signal else None,
            "period_days": signal.period if signal and signal.period > 0 else None,
            "reason": self.reason,
        }


def brief(status: str, name: str | None) -> str:
    """For a table's cell."""
    return name + "?" * (status == Status.POSSIBLE) if name else str(status)


def match(
    sightings: Sequence[Sighting], signals: Mapping[str, Sequence[Signal]], covered: Collection[str]
) -> list[Match]:
    """`signals` is by star, the most trusted first. `covered` holds "KIC", "TIC" or "EPIC" where
    that mission's whole list of candidates is among them: without it, nothing is new."""
    hosts = [(seen.star, *seen.aliases) for seen in sightings]
    listed: list[Signal] = []
    own: dict[tuple[str, ...], range] = {}  # where each star's signals are in `listed`
    for names in dict.fromkeys(hosts):
        start = len(listed)
        listed += (signal for name in names for signal in signals.get(name, ()))
        own[names] = range(start, len(listed))

    @cache
    def unmatched(names: tuple[str, ...], is_dated: bool, simulated: bool) -> Match:
        return _unmatched(names, is_dated, simulated, [listed[at] for at in own[names]], covered)

    to_try = [
        () if seen.bjd is None or seen.simulated else own[names]
        for seen, names in zip(sightings, hosts, strict=True)
    ]
    best = _best_matches(sightings, listed, to_try) if any(to_try) else {}
    return [
        best.get(index) or unmatched(hosts[index], seen.bjd is not None, seen.simulated)
        for index, seen in enumerate(sightings)
    ]


def _best_matches(
    sightings: Sequence[Sighting], signals: Sequence[Signal], to_try: Sequence[Sequence[int]]
) -> dict[int, Match]:
    event = np.repeat(np.arange(len(sightings)), list(map(len, to_try)))
    entry = np.fromiter(chain.from_iterable(to_try), int)
    events = np.array([(s.bjd, s.duration, s.depth, s.period) for s in sightings], float)
    rules, offset, unlike = judge(signals, entry, *events[event].T)
    outcome, fits = np.argmax(rules, axis=0), np.flatnonzero(np.any(rules, axis=0))
    best: dict[int, Match] = {}
    for pair in fits[np.lexsort((unlike[fits], outcome[fits]))].tolist():
        index, signal = int(event[pair]), signals[entry[pair]]
        status, reason = OUTCOMES[outcome[pair]]
        if index not in best or (status is Status.KNOWN and _overrules(signal, best[index])):
            words = {"signal": _title(signal), "offset": _lateness(offset[pair])}
            best[index] = Match(status, reason.format(**words), signal)
    return best


def _overrules(signal: Signal, found: Match) -> bool:
    """The binaries' catalogues list some planets, and with wider windows than their own."""
    return signal.kind is Kind.PLANET and getattr(found.signal, "kind", None) is Kind.BINARY


def _unmatched(
    names: Sequence[str],
    is_dated: bool,
    simulated: bool,
    signals: Sequence[Signal],
    covered: Collection[str],
) -> Match:
    if simulated:
        return Match(Status.UNCHECKED, "The star is simulated.")
    if not re.fullmatch(r"(KIC|EPIC|TIC) \d+", names[0]):
        return Match(Status.UNCHECKED, "The star has no KIC, EPIC or TIC number.")
    titles = list({signal.name: _title(signal) for signal in reversed(signals)}.values())[::-1]
    more = len(titles) - NAMED_IN_A_SENTENCE
    listed = "; ".join(titles[:NAMED_IN_A_SENTENCE]) + (f"; and {more} more" if more > 0 else "")
    if not is_dated:
        has = f" The star has {listed}." if signals else ""
        return Match(Status.UNCHECKED, f"The file gives no BJD.{has}")
    for prefix in (star.split()[0] for star in names):
        if prefix in NEEDED and prefix not in covered:
            remedy = "Candidates → Known signals, or exoveil catalogue update"
            return Match(
                Status.UNCHECKED, f"No full list of {NEEDED[prefix]} is loaded ({remedy})."
            )
    if signals:
        return Match(Status.KNOWN_STAR, f"This fits none of the star's signals: {listed}.")
    return Match(Status.NEW, "None of the loaded catalogues lists this star.")


def _title(signal: Signal) -> str:
    period = f", {signal.period:.5g} d" if signal.period > 0 else ""
    return f"{signal.name} ({signal.kind}{period})"


def _lateness(days: float) -> str:
    size = f"{abs(days) * 24:.1f} h" if abs(days) > 1 / 16 else f"{abs(days) * 1440:.0f} min"
    return f"{size} from its predicted time"
