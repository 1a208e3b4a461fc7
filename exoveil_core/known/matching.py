"""Is this event a catalogued signal? By star, then by ephemeris, then by depth and duration.

Time alone does not tell: every long transit overlaps one of a short-period planet's, and years on
an ephemeris allows any time at all. All pairs of an event and a signal are judged at once.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from exoveil_core.known.signals import SECONDARY, Kind, Signal

SIGMAS = 3.0
CADENCE_DAYS = 0.02
ALIKE = (4.0, 3.0)  # factors in depth and duration: dilution, gaps and noise reach this far
TWINS = (1.5, 1.5)
VARIATION_OF_PERIOD, LARGEST_VARIATION_DAYS = 0.06, 2.0  # Kepler-88 b strays by 5% of its period
PUNCTUAL = 1 / 3  # of the window: binaries keep time, and their catalogues may give no shape
ECCENTRIC_PHASE = 0.01  # how far from half an orbit an uncatalogued secondary eclipse may be
RARE_CHANCE = 0.02  # the share of all times that a window may cover and still be evidence alone
LONGEST_OCCULTED_PERIOD = 10.0
NEEDED = {"KIC": "KOIs", "TIC": "TOIs", "EPIC": "K2 candidates"}
NAMED_IN_A_SENTENCE = 3


class Status(StrEnum):
    KNOWN = "known"
    POSSIBLE = "perhaps known"
    KNOWN_STAR = "new on a known star"
    NEW = "new"
    UNCHECKED = "not checked"


class Sighting(NamedTuple):
    """An event, as far as matching goes."""

    star: str
    bjd: float | None  # None if the file does not say what its times are
    duration: float  # days
    depth: float
    simulated: bool = False
    aliases: Sequence[str] = ()  # the star's numbers in other missions' catalogues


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


# In order of preference; `_rules` gives their conditions in the same order.
OUTCOMES = (
    (Status.KNOWN, "This is {signal}, {offset}."),
    (Status.KNOWN, "This is {signal}, by its epoch."),
    (Status.KNOWN, "This is the secondary eclipse of {signal}, half an orbit from the primary."),
    (Status.KNOWN, "This is {signal} by its depth and duration, though {offset}."),
    (Status.POSSIBLE, "This is on time for {signal}, but differs in depth or duration."),
    (Status.POSSIBLE, "This may be {signal}, though {offset}."),
    (Status.POSSIBLE, "This may be {signal}, whose ephemeris says nothing of this date."),
    (Status.POSSIBLE, "This may be another transit of {signal}, which has no period."),
    (Status.POSSIBLE, "This may be the secondary eclipse of {signal}."),
)


def match(
    sightings: Sequence[Sighting], signals: Mapping[str, Sequence[Signal]], covered: Collection[str]
) -> list[Match]:
    """`signals` is by star, the most trusted first. `covered` holds "KIC", "TIC" or "EPIC" where
    that mission's whole list of candidates is among them: without it, nothing is new."""
    own = [
        [signal for star in (seen.star, *seen.aliases) for signal in signals.get(star, ())]
        for seen in sightings
    ]
    pairs = [
        (index, signal)
        for index, seen in enumerate(sightings)
        if seen.bjd is not None and not seen.simulated
        for signal in own[index]
    ]
    best: dict[int, Match] = {}
    if pairs:
        events = np.array([sightings[index][1:4] for index, _ in pairs], float)
        rules, offset, unlike = _rules([signal for _, signal in pairs], *events.T)
        outcome = np.argmax(rules, axis=0)
        fits = np.flatnonzero(np.any(rules, axis=0))
        for pair in fits[np.lexsort((unlike[fits], outcome[fits]))].tolist():
            index, signal = pairs[pair]
            if index not in best:
                status, reason = OUTCOMES[outcome[pair]]
                words = {"signal": _title(signal), "offset": _lateness(offset[pair])}
                best[index] = Match(status, reason.format(**words), signal)
    return [
        best.get(index) or _unmatched(seen, own[index], covered)
        for index, seen in enumerate(sightings)
    ]


def _rules(
    signals: Sequence[Signal], bjd: np.ndarray, duration: np.ndarray, depth: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """For each pair: whether each of `OUTCOMES` holds, how late the event is, and if it looks
    unlike the signal. A comparison with NaN is false, so what is not known never objects."""
    epoch, period, listed_duration, listed_depth, epoch_error, period_error = np.array(
        [(s.epoch, s.period, s.duration, s.depth, s.epoch_error, s.period_error) for s in signals]
    ).T
    stellar = np.array([s.kind in (Kind.BINARY, Kind.FALSE_POSITIVE) for s in signals])
    planetary = np.array([s.kind in (Kind.PLANET, Kind.CANDIDATE) for s in signals])
    is_secondary = np.array([s.name.endswith(SECONDARY) for s in signals])
    orbits = np.nan_to_num(np.round((bjd - epoch) / period))
    offset = bjd - epoch - orbits * np.nan_to_num(period)
    drift = SIGMAS * np.hypot(epoch_error, orbits * period_error)
    # The geometric mean, so that a short transit within a long one is not taken for it.
    overlap = np.sqrt(duration * np.where(listed_duration > 0, listed_duration, duration)) / 2
    window = np.fmin(overlap + CADENCE_DAYS, period / 8) + drift
    narrow = np.where(stellar, PUNCTUAL * (window - drift) + drift, window)
    stale = (drift > period / 4) | np.isnan(epoch)
    on_time = (np.abs(offset) < window) & ~stale
    telling = ~(2 * window > RARE_CHANCE * period)

    with np.errstate(divide="ignore", invalid="ignore"):
        deeper, longer = np.log(depth / listed_depth), np.log(duration / listed_duration)
    as_long = ~(np.abs(longer) > np.log(ALIKE[1])) & ~(duration > period / 2)
    alike = as_long & ~(np.abs(deeper) > np.log(ALIKE[0]))
    twins = (np.abs(deeper) < np.log(TWINS[0])) & (np.abs(longer) < np.log(TWINS[1]))
    variation = np.minimum(VARIATION_OF_PERIOD * period, LARGEST_VARIATION_DAYS)
    opposite = np.abs(np.abs(offset) - period / 2) < narrow + stellar * ECCENTRIC_PHASE * period
    secondary = opposite & as_long & ~stale & ~(deeper > np.log(TWINS[0]))
    rules = [
        on_time & alike & (np.abs(offset) < narrow),
        on_time & telling & (orbits == 0),
        secondary & stellar & ~is_secondary,
        twins & planetary & ~stale & (np.abs(offset) < window + variation),
        on_time & telling & ~alike,
        (on_time & alike) | (twins & planetary & ~stale & (period > 0)),
        stale & alike,
        twins & np.isnan(period),
        secondary & planetary & (period < LONGEST_OCCULTED_PERIOD),
    ]
    return rules, offset, np.abs(deeper) > np.log(2 * TWINS[0])


def _unmatched(seen: Sighting, signals: Sequence[Signal], covered: Collection[str]) -> Match:
    if seen.simulated:
        return Match(Status.UNCHECKED, "The star is simulated.")
    if not re.fullmatch(r"(KIC|EPIC|TIC) \d+", seen.star):
        return Match(Status.UNCHECKED, "The star has no KIC, EPIC or TIC number.")
    titles = list({signal.name: _title(signal) for signal in reversed(signals)}.values())[::-1]
    more = len(titles) - NAMED_IN_A_SENTENCE
    listed = "; ".join(titles[:NAMED_IN_A_SENTENCE]) + (f"; and {more} more" if more > 0 else "")
    if seen.bjd is None:
        has = f" The star has {listed}." if signals else ""
        return Match(Status.UNCHECKED, f"The file does not say which time axis it is on.{has}")
    for prefix in (star.split()[0] for star in (seen.star, *seen.aliases)):
        if prefix in NEEDED and prefix not in covered:
            remedy = "`exoveil catalogue update` gets one"
            return Match(Status.UNCHECKED, f"No list of {NEEDED[prefix]} is loaded; {remedy}.")
    if signals:
        return Match(Status.KNOWN_STAR, f"This fits none of the star's signals: {listed}.")
    return Match(Status.NEW, "None of the loaded catalogues lists this star.")


def _title(signal: Signal) -> str:
    period = f", {signal.period:.5g} d" if signal.period > 0 else ""
    return f"{signal.name} ({signal.kind}{period})"


def _lateness(days: float) -> str:
    size = f"{abs(days) * 24:.1f} h" if abs(days) > 1 / 16 else f"{abs(days) * 1440:.0f} min"
    return f"{size} from its predicted time"
