"""The search, from a light curve to scored events."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch

from exoveil_core.curves.conversion import from_lightkurve
from exoveil_core.curves.host import Host
from exoveil_core.curves.lightcurve import LightCurve
from exoveil_core.device import choose_device
from exoveil_core.errors import InputError
from exoveil_core.events.measure import measure
from exoveil_core.events.result import SearchResult, judged_events, ranked
from exoveil_core.prediction.segments import cut_into_segments
from exoveil_core.prediction.world_model import WorldModel
from exoveil_core.verdict.classifier import SHIPPED, Classifier

Progress = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class Detector:
    """A search changes nothing in the detector, so threads can share one."""

    world_model: WorldModel
    classifier: Classifier

    @classmethod
    def pretrained(cls, device: str = "auto") -> "Detector":
        return cls.load(SHIPPED, device)

    @classmethod
    def load(cls, folder: Path | str, device: str = "auto") -> "Detector":
        """From a folder that `exoveil train` wrote."""
        world_model = WorldModel.load(Path(folder)).to(choose_device(device))
        return cls(world_model, Classifier.load(Path(folder)))

    @property
    def device(self) -> torch.device:
        return self.world_model.device

    def with_classifier(self, classifier: Classifier) -> "Detector":
        return replace(self, classifier=classifier)

    def search(
        self, time: Any, flux: Any = None, *, progress: Progress | None = None
    ) -> SearchResult:
        """Search times in days and fluxes in any positive unit, or a light curve alone.

        That is one of ours or of lightkurve's. Rows may be unsorted, hold NaNs, and mix quarters,
        sectors and cadences. Raises InputError for a curve that cannot be searched.
        """
        return self.search_many([time if flux is None else (time, flux)], progress=progress)[0]

    def search_many(
        self, curves: Iterable[Any], *, progress: Progress | None = None
    ) -> list[SearchResult]:
        """Search light curves, or pairs of time and flux, in batches: on a GPU, much faster."""
        curves = [_as_light_curve(curve) for curve in curves]
        by_star = []
        for index, curve in enumerate(curves):
            try:
                by_star.append(cut_into_segments(curve.time, curve.flux))
            except InputError as refusal:
                if len(curves) == 1:
                    raise
                raise InputError(f"Curve {index} ({curve.star}): {refusal}") from refusal
        segments = [segment for star in by_star for segment in star]
        finished = {}
        for index, found in measure(segments, self.world_model):
            finished[index] = found
            if progress:
                progress(len(finished) / len(segments))
        measured = [finished[index] for index in range(len(segments))]
        hosts = [
            host
            for curve, star in zip(curves, by_star, strict=True)
            for host in [Host.from_header(curve.stellar)] * len(star)
        ]
        events = judged_events(measured, hosts, self.classifier)
        bounds = pairwise(accumulate(map(len, by_star), initial=0))
        return [
            SearchResult(
                curve,
                ranked(events[start:end]),
                measured[start:end],
                self.world_model,
                self.classifier,
            )
            for curve, (start, end) in zip(curves, bounds, strict=True)
        ]


def _as_light_curve(source: Any) -> LightCurve:
    if isinstance(source, LightCurve):
        return replace(source, time=_numbers(source.time), flux=_numbers(source.flux))
    if isinstance(source, tuple | list) and len(source) == 2:
        return LightCurve(_numbers(source[0]), _numbers(source[1]))
    if hasattr(source, "flux") and hasattr(source, "meta"):
        return from_lightkurve(source)
    raise InputError("Give a light curve, or both times and fluxes.")


def _numbers(values: Any) -> np.ndarray:
    """Plain float64, without astropy's units, and with NaN for what is masked."""
    try:
        values = getattr(values, "value", values)
        plain = np.asarray(getattr(values, "unmasked", values), dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("Times and fluxes must be numbers.") from error
    mask = getattr(values, "mask", None)
    return np.where(mask, np.nan, plain) if isinstance(mask, np.ndarray) else plain
