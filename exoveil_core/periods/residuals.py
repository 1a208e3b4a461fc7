"""A searched segment under its noise model, once some periodic signals are hidden from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.fft import irfft, rfft

from exoveil_core.events.event import Event
from exoveil_core.events.measure import Measured
from exoveil_core.prediction.noise import Batch, fill
from exoveil_core.prediction.spectrum import periodogram
from exoveil_core.prediction.world_model import WorldModel

HIDDEN_DURATIONS = 0.8  # on each side of a transit, which leaves room to time it
FEWEST_VISIBLE = 0.2  # of a segment's observed cells; with fewer the spectrum stays as it was


@dataclass(frozen=True, eq=False)
class Mask:
    centres: np.ndarray  # sorted
    duration: float

    def nearest(self, time: np.ndarray) -> np.ndarray:
        return np.searchsorted((self.centres[1:] + self.centres[:-1]) / 2, time)

    def covers(self, time: np.ndarray, step: float = 0.0) -> np.ndarray:
        distance = np.abs(time - self.centres[self.nearest(time)])
        return distance < HIDDEN_DURATIONS * self.duration + step / 2

    def holds(self, event: Event) -> bool:
        """A much longer dip is something else, even if a transit falls at its centre."""
        return event.duration < 2.5 * self.duration and bool(self.covers(np.array(event.time)))


def is_masked(time: np.ndarray, masks: Sequence[Mask], step: float = 0.0) -> np.ndarray:
    return np.any([np.zeros(time.shape, bool), *(m.covers(time, step) for m in masks)], axis=0)


class Residuals:
    """A planet on a short orbit puts lines into the spectrum, which is therefore learnt again."""

    def __init__(self, part: Measured, masks: Sequence[Mask], model: WorldModel) -> None:
        self.segment, self.device = part.segment, model.device
        self.batch = Batch.of([part.segment], model.device)
        self.precision = self.tensor(part.precision)
        self.masked = is_masked(self.segment.time, masks, self.segment.step) & self.segment.observed
        missing = part.unusable | part.hidden | self.masked
        exposed = self.masked & ~part.hidden
        if exposed.any() and (~missing).sum() > FEWEST_VISIBLE * self.segment.observed.sum():
            power = periodogram(self.fill(missing)[0], self.tensor(missing))
            self.precision = model.spectrum.precision(power, self.batch.per_hour)

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values[None], device=self.device)

    def fill(self, missing: np.ndarray) -> tuple[Tensor, Tensor]:
        return fill(self.batch.flux, self.tensor(missing), self.precision, self.batch.jumps)

    def weigh(self, filled: Tensor) -> Tensor:
        """Qy, which is zero in the holes: a template times this is the filter's numerator."""
        return irfft(rfft(filled) * self.precision)[0]
