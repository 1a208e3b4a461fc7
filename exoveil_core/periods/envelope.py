"""The highest power in each narrow band of periods: a million trials, as a plot can show them."""

import math

import numpy as np
import torch
from torch import Tensor

from exoveil_core.periods.evidence import Evidence

BAND = 5e-4  # in the logarithm of the period
FEWEST_BANDS = 500
FINEST_DRIFT = 0.05  # days over the whole curve; a narrower band might hold no trial
SUMMITS_AN_OCTAVE = 3  # so that one family of harmonics cannot hide all else


class Envelope:
    def __init__(self, evidence: Evidence, shortest: float, longest: float) -> None:
        self.shortest, self.longest = shortest, longest
        width = math.log(longest / shortest)
        self._band = max(min(BAND, width / FEWEST_BANDS), FINEST_DRIFT / evidence.span)
        size = int(width / self._band) + 1
        # Rows of power, period and duration.
        self._best = torch.full((3, size), -torch.inf, dtype=torch.float64, device=evidence.device)

    def add(self, periods: Tensor, power: Tensor, duration: float) -> None:
        inside = (periods >= self.shortest) & (periods <= self.longest)
        periods, power = periods[inside], power[inside].double()
        band = ((periods / self.shortest).log_() / self._band).long()
        highest = power >= self._best[0].scatter_reduce_(0, band, power, "amax")[band]
        self._best[1, band[highest]] = periods[highest]
        self._best[2, band[highest]] = duration

    def table(self) -> np.ndarray:
        """Rows of power, period and duration, by period."""
        return self._best[:, self._best[0].isfinite()].cpu().numpy()

    def summits(self, fewest: int, most: int, worthwhile: float) -> list[tuple[float, float]]:
        """The period and duration of the highest local maxima."""
        power, periods, durations = self.table()
        beside = np.pad(power, 1, constant_values=-np.inf)
        tops = np.flatnonzero((power >= beside[:-2]) & (power > beside[2:]))
        chosen: list[int] = []
        for top in tops[np.argsort(-power[tops])][: 20 * most]:
            crowd = np.sum(np.abs(np.log2(periods[chosen] / periods[top])) < 0.5)
            if len(chosen) < fewest or (power[top] > worthwhile and crowd < SUMMITS_AN_OCTAVE):
                chosen.append(top)
        return [(float(periods[top]), float(durations[top])) for top in chosen[:most]]
