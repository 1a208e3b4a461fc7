"""Fold the evidence at every period and phase, coarsely, and look closely at the best periods."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from exoveil_core.periods.envelope import Envelope
from exoveil_core.periods.evidence import SAMPLES, Evidence, SingleEvents
from exoveil_core.periods.folding import best_folds
from exoveil_core.periods.peaks import DURATIONS, LARGEST_DUTY, refined_peak
from exoveil_core.periods.results import Peak

SOLAR_DURATION = 0.0757  # days, of a central transit of the Sun at a period of one day
SHORTEST_SHARE, LONGEST_SHARE = 0.4, 3.0  # of that: from red dwarfs to subgiants
STRIDE = 3  # samples of the evidence in one of the fold
AIMED_SNR = 7.5  # the fold is the likelihood ratio for a signal that is just detectable
CAP = 4.0  # of a single event's S/N
ALWAYS_REFINED, MOST_REFINED = 5, 16
WORTH_REFINING = 6.0


def blind_peaks(evidence: Evidence, envelope: Envelope) -> list[Peak]:
    for duration in DURATIONS:
        low, high = (
            (duration / share / SOLAR_DURATION) ** 3 for share in (LONGEST_SHARE, SHORTEST_SHARE)
        )
        low, high = (
            max(low, envelope.shortest, duration / LARGEST_DUTY),
            min(high, envelope.longest),
        )
        if low >= high:
            continue
        single = evidence.of(duration)
        step = STRIDE * single.step
        edges = np.geomspace(low, high, math.ceil(math.log2(high / low)) + 1) / step
        edges = np.unique([*edges[:-1].astype(int), math.ceil(edges[-1])]).tolist()
        for shortest, longest in pairwise(edges):
            ratios = _log_ratios(single, step * math.sqrt(shortest * longest))[::STRIDE]
            periods, sums = best_folds(ratios, shortest, longest)
            envelope.add(periods * step, sums / AIMED_SNR + AIMED_SNR / 2, duration)
    summits = envelope.summits(ALWAYS_REFINED, MOST_REFINED, WORTH_REFINING)
    return [_at_best_phase(evidence, period, duration) for period, duration in summits]


def independent_trials(span: float, shortest: float, longest: float) -> float:
    """Phases times periods, each in steps of a usual duration."""
    periods = np.geomspace(shortest, longest, 200)
    return float(np.trapezoid(span / SOLAR_DURATION**2 / periods ** (2 / 3), periods))


def _log_ratios(single: SingleEvents, period: float) -> Tensor:
    """Of each event, if transits at this period were just deep enough to be detected."""
    weight = single.sensitivity.square().sum() * single.step / period
    expected = (single.sensitivity * (AIMED_SNR / weight.sqrt().clamp(min=1e-20))).clamp_(max=CAP)
    return expected * (single.snr.clamp(-CAP, CAP) - expected / 2)


def _at_best_phase(evidence: Evidence, period: float, duration: float) -> Peak:
    single = evidence.of(duration)
    with evidence.device:
        phases = torch.arange(0, period, duration / SAMPLES * 2, dtype=torch.float64)
        orbits = torch.arange(-1, evidence.span / period + 1, dtype=torch.float64)
    times = evidence.first + phases[:, None] + period * orbits
    best = _log_ratios(single, period)[single.index(times)].sum(1).argmax()
    snr, sensitivity = single.at(times)
    norm = sensitivity.norm(dim=1).clamp_(min=1e-20)
    folded = (snr.clamp_(-CAP, CAP) * sensitivity).sum(1) / norm
    away = ((phases - phases[best] + period / 2) % period - period / 2).abs() > duration
    return refined_peak(
        evidence,
        period,
        evidence.first + float(phases[best]),
        duration,
        _restlessness(folded[away & (norm > 1e-19)]),
    )


def _restlessness(folded: Tensor) -> float:
    """The scatter of the S/N at the other phases, which a star's own rhythm raises above 1."""
    if not len(folded):
        return 1.0
    error = math.sqrt(SAMPLES / 2 / len(folded))
    return max(1.4826 * float(folded.abs().median()) / (1 + error), 1.0)
