"""When an event is a catalogued signal of its star, judged for many pairs at once.

Time alone does not tell: every long transit overlaps one of a short-period planet's, and years on
an ephemeris allows any time at all. So depth and duration count too.
"""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from exoveil_core.known.signals import SECONDARY, Kind, Signal, by_star

PLANETARY = (Kind.PLANET, Kind.CANDIDATE)
SIGMAS = 3.0
CADENCE_DAYS = 0.02
ALIKE = (4.0, 3.0)  # factors in depth and duration: dilution, gaps and noise reach this far
TWINS = (1.5, 1.5)
VARIATION_OF_PERIOD, LARGEST_VARIATION_DAYS = 0.06, 2.0  # Kepler-88 b strays by 5% of its period
PUNCTUAL = 1 / 3  # of the window: binaries keep time, and their catalogues may give no shape
ECCENTRIC_PHASE = 0.01  # how far from half an orbit an uncatalogued secondary eclipse may be
RARE_CHANCE = 0.02  # the share of all times that a window may cover and still be evidence alone
LONGEST_OCCULTED_PERIOD = 10.0
SAME_BEAT = 0.05  # how far two periods' ratio may be from a whole number
SAME_ORBIT = 0.03  # two planets cannot have periods this close, but a catalogue's may be so far off
EXACT_BEAT = 0.01  # for twice or half the period; neighbours near resonance mostly lie further out
DEEPEST_PLANET = 0.03
# Beside a giant in resonance, a planet's period itself swings, and its transits stray by days.
RESONANCES, NEAR_RESONANCE, GIANT_DEPTH = (2, 3 / 2), 0.02, 0.005


class Status(StrEnum):
    KNOWN = "known"
    POSSIBLE = "perhaps known"
    KNOWN_STAR = "new on a known star"
    NEW = "new"
    UNCHECKED = "not checked"


# In order of preference; `judge` gives their conditions in the same order.
OUTCOMES = (
    (Status.KNOWN, "This is {signal}, {offset}."),
    (Status.KNOWN, "This is {signal}, by its epoch."),
    (Status.KNOWN, "This is {signal} by its period, and is {offset}."),
    (Status.KNOWN, "This is the secondary eclipse of {signal}, half an orbit from the primary."),
    (Status.KNOWN, "This is {signal} by its depth and duration, though {offset}."),
    (Status.POSSIBLE, "This is on time for {signal}, but differs in depth or duration."),
    (Status.POSSIBLE, "This may be {signal}, though {offset}."),
    (Status.POSSIBLE, "This may be {signal}, whose ephemeris says nothing of this date."),
    (Status.POSSIBLE, "This may be {signal}, whose times vary in resonance with a giant planet."),
    (Status.POSSIBLE, "This may be another transit of {signal}, which has no period."),
    (Status.POSSIBLE, "This may be the secondary eclipse of {signal}."),
    (Status.POSSIBLE, "This repeats in step with {signal}, but not at its predicted times."),
    (Status.POSSIBLE, "This looks like an eclipse of {signal}, whose ephemeris misses it."),
    (Status.POSSIBLE, "This fits {signal}, but repeats at another period."),
)


def judge(
    signals: Sequence[Signal],
    entry: np.ndarray,
    bjd: np.ndarray,
    duration: np.ndarray,
    depth: np.ndarray,
    measured_period: np.ndarray,
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """For each event and its `signals[entry]`: which `OUTCOMES` hold, how late it is, and whether
    its depth is far off. A comparison with NaN is false, so what is not known never objects."""
    epoch, period, listed_duration, listed_depth, epoch_error, period_error = np.array(
        [(s.epoch, s.period, s.duration, s.depth, s.epoch_error, s.period_error) for s in signals]
    )[entry].T
    stellar = np.array([s.kind in (Kind.BINARY, Kind.FALSE_POSITIVE) for s in signals])[entry]
    planetary = np.array([s.kind in PLANETARY for s in signals])[entry]
    resonant = np.array(_in_resonance(signals))[entry]
    is_secondary = np.array([s.name.endswith(SECONDARY) for s in signals])[entry]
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
    twins = (np.abs(deeper) < np.log(TWINS[0])) & ~(np.abs(longer) > np.log(TWINS[1]))
    variation = np.minimum(VARIATION_OF_PERIOD * period, LARGEST_VARIATION_DAYS)
    opposite = np.abs(np.abs(offset) - period / 2) < narrow + stellar * ECCENTRIC_PHASE * period
    secondary = opposite & as_long & ~stale & ~(deeper > np.log(TWINS[0]))
    ratio = np.maximum(period, measured_period) / np.minimum(period, measured_period)
    off_beat = np.abs(ratio - np.round(ratio)) > SAME_BEAT
    in_step = (ratio < 1 + SAME_ORBIT) | (np.abs(ratio - 2) < EXACT_BEAT)
    # At half the period, or with two alike eclipses in each orbit, every other dip lies opposite.
    on_beat = on_time | (opposite & ~stale & (measured_period < 0.75 * period))
    known = [
        on_time & alike & (np.abs(offset) < narrow),
        on_time & telling & (orbits == 0),
        in_step & on_beat,
        secondary & stellar & ~is_secondary,
        twins & planetary & ~stale & (np.abs(offset) < window + variation),
    ]
    possible = [
        on_time & telling & ~alike,
        (on_time & alike) | (twins & planetary & ~stale & (period > 0)),
        stale & alike,
        resonant & alike,
        np.isnan(period) & np.where(planetary | stellar, alike, twins),
        secondary & planetary & (period < LONGEST_OCCULTED_PERIOD),
        in_step,
    ]
    rules = [
        *(rule & ~off_beat for rule in (*known, *possible)),
        stellar & ((twins & ~off_beat) | (depth > DEEPEST_PLANET)),
        np.any(known, axis=0) & off_beat,
    ]
    return rules, offset, np.abs(deeper) > np.log(2 * TWINS[0])


def _in_resonance(signals: Sequence[Signal]) -> list[bool]:
    """Which are planets near a first-order resonance with a giant planet of their star."""
    giants = by_star(s for s in signals if s.kind in PLANETARY and s.depth > GIANT_DEPTH)
    ratios = [ratio**power for ratio in RESONANCES for power in (1, -1)]
    return [
        signal.kind in PLANETARY
        and any(
            abs(signal.period * ratio - giant.period) < NEAR_RESONANCE * giant.period
            for giant in giants.get(signal.star, ())
            for ratio in ratios
        )
        for signal in signals
    ]
