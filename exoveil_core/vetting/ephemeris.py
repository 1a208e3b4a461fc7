"""The period on which most of a dip's lookalikes fall, if that is more than luck."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

PARTNERS = 6  # the nearest lookalikes, each tried as the next transit
MOST_SKIPPED = 6  # cycles to it, since gaps and noise hide transits
GROWTH = 3.0  # an ephemeris is trusted this many times as far as it was measured
DRIFT = 0.01  # of the period: what a neighbouring planet does to a transit's time
LEAST_SLACK = 0.03  # days
WIDEST_SLACK = 1 / 6  # of the period


@dataclass(frozen=True, eq=False)
class Ephemeris:
    epoch: float
    period: float
    slack: float  # days by which a dip may miss it
    hits: int  # lookalikes that fall on it
    log_chance: float  # that as many would, were their times random

    def holds(self, times: np.ndarray) -> np.ndarray:
        cycles = (times - self.epoch) / self.period
        return np.abs(cycles - np.rint(cycles)) * self.period < self.slack


def best_ephemeris(
    time: float, duration: float, lookalikes: np.ndarray, known: Sequence[float] = ()
) -> Ephemeris | None:
    """Of the dip at `time`, or of its lookalikes alone if it is not one of them.

    The `known` periods are tried too, and need one lookalike less.
    """
    found = _through(time, duration, lookalikes, known)
    if found is None or found.hits < 3:
        return found
    # Some fraction of their period always passes through a stranger among them.
    hits = np.sort(lookalikes[found.holds(lookalikes)])
    other = hits[hits.size // 2]
    rival = _through(other, duration, np.append(lookalikes[lookalikes != other], time), known)
    return rival if rival and rival.log_chance < found.log_chance else found


def _through(
    time: float, duration: float, lookalikes: np.ndarray, known: Sequence[float]
) -> Ephemeris | None:
    steps = np.sort(np.abs(lookalikes - time))[:PARTNERS].tolist()
    trials = [(period, period, 1, 0) for period in known] + [
        (step / cycles, step, rank * cycles, 1)
        for rank, step in enumerate(steps, start=1)
        for cycles in range(1, MOST_SKIPPED + 1)
    ]
    trials = [trial for trial in trials if trial[0] > 1.5 * duration]
    if not steps or not trials:
        return None
    found = _best_trial(time, duration, lookalikes, trials)
    if found.hits < 3:
        return found
    # A fraction of the true period fits too, and would sweep up other planets' transits.
    multiples = [(found.period * n, np.inf, n, 1) for n in range(2, MOST_SKIPPED + 1)]
    longer = _best_trial(time, duration, lookalikes, multiples)
    return longer if longer.log_chance < found.log_chance else found


def _best_trial(
    time: float, duration: float, lookalikes: np.ndarray, trials: Sequence[tuple[float, ...]]
) -> Ephemeris:
    """Each is a period, the days over which it is good, its price in trials, and hits built in.

    A trial grows outwards and is refitted as it goes, so an error of a minute in the first step
    does not become a day's after a thousand.
    """
    since = np.append(0.0, lookalikes - time)
    period, reach, price, built_in = np.array(trials).T[..., None]
    least = np.minimum(max(duration / 2, LEAST_SLACK), WIDEST_SLACK * period)
    slack = np.maximum(DRIFT * period, least)
    epoch, grown = np.zeros_like(period), False
    while True:
        cycles = np.rint((since - epoch) / period)
        miss = np.abs(since - epoch - cycles * period)
        near = miss < slack
        if grown:
            break
        reach = reach * GROWTH
        epoch, period = _refit(since, cycles, near & (np.abs(since) < reach), epoch, period)
        grown = reach.min() > np.abs(since).max()
    hits, given = (near & (cycles != 0)).sum(axis=1), built_in[:, 0]
    needed = np.maximum((miss * near).max(axis=1, keepdims=True), least)
    luck = _log_tail(hits - given, lookalikes.size - given, (2 * needed / period)[:, 0])
    log_chance = np.where(near[:, 0] & (hits > given), luck + np.log(price[:, 0]), np.inf)
    at = log_chance.argmin()
    numbers = time + epoch[at, 0], period[at, 0], slack[at, 0], hits[at], log_chance[at]
    return Ephemeris(*(number.item() for number in numbers))


def _log_tail(hits: np.ndarray, tries: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """A close upper bound on the binomial tail, whose own value underflows at hundreds of hits."""
    hits = hits.clip(min=0)
    ways = gammaln(tries + 1) - gammaln(hits + 1) - gammaln(tries - hits + 1)
    exactly = ways + hits * np.log(rate) + (tries - hits) * np.log1p(-rate)
    next_term = (tries - hits) * rate / ((hits + 1) * (1 - rate))
    return np.where(next_term < 1, exactly - np.log1p(-next_term.clip(max=0.999)), 0)


def _refit(
    since: np.ndarray, cycles: np.ndarray, used: np.ndarray, epoch: np.ndarray, period: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A straight line through each trial's dips; unchanged if they are all in one cycle."""
    weights = used / used.sum(axis=1, keepdims=True).clip(min=1)

    def mean(values: np.ndarray) -> np.ndarray:
        return (weights * values).sum(axis=1, keepdims=True)

    middle = mean(cycles)
    spread = mean((cycles - middle) ** 2)
    fitted = spread > 1e-9
    slope = mean((cycles - middle) * since) / np.where(fitted, spread, 1)
    return np.where(fitted, mean(since) - slope * middle, epoch), np.where(fitted, slope, period)
