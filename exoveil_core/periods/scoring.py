"""How much a set of single events says for one planet, when some of them may be anything.

Most of the filter's values are Gaussian noise, and a few are artefacts or lone transits of any
size. So no event, however strong, counts for more than the rarity of such events on this star, and
a transit that should show and does not counts against the period.
"""

import math

import torch
from torch import Tensor

RAREST, COMMONEST = 0.002, 0.3  # shares of outliers
OUTLIER_WIDTH = 2.0  # of their Cauchy distribution, in S/N
TAIL_SNR = 3.5
FORGIVEN_EVENTS = 2  # as many outliers as this may be the planet's own transits
DEPTH_SCATTER = 0.12  # between transits, from spots, timing and the template's shape
MOST_EVIDENCE = 11.0  # nats from one event; every threshold is higher


def outlier_share(snr: Tensor, covered: Tensor, samples_a_duration: int) -> float:
    count = max(int(covered.sum()), 1)
    beyond = int((snr > TAIL_SNR).sum()) - FORGIVEN_EVENTS * samples_a_duration / 2
    excess = beyond / count - math.erfc(TAIL_SNR / math.sqrt(2)) / 2
    return min(max(excess * math.pi / math.atan(OUTLIER_WIDTH / TAIL_SNR), RAREST), COMMONEST)


def log_density(snr: Tensor, expected: Tensor, outliers: float) -> Tensor:
    variance = 1 + (DEPTH_SCATTER * expected) ** 2
    squared = (snr - expected) ** 2
    usual = (-0.5 * squared / variance).exp() * (2 * math.pi * variance).rsqrt()
    unusual = OUTLIER_WIDTH / math.pi / (OUTLIER_WIDTH**2 + squared)
    return ((1 - outliers) * usual + outliers * unusual).log()


def log_ratio(snr: Tensor, expected: Tensor, outliers: float) -> Tensor:
    """Of the likelihoods with and without a transit of the expected S/N; zero in a gap."""
    without = log_density(snr, torch.zeros_like(snr), outliers)
    return (log_density(snr, expected, outliers) - without).clamp_(max=MOST_EVIDENCE)


def best_depth(snr: Tensor, sensitivity: Tensor, outliers: float) -> tuple[float, float]:
    """The depth in ppm that these events share, and the log ratio there."""
    seen = sensitivity > 0
    if not seen.any():
        return 0.0, 0.0
    snr, sensitivity = snr[seen], sensitivity[seen]
    mean = snr @ sensitivity / (sensitivity @ sensitivity)
    guesses = torch.stack([mean, (snr / sensitivity).median()]).clamp(min=0)
    depths = guesses.outer(guesses.new_tensor([0.7, 0.85, 1.0, 1.15])).flatten()
    ratio, best = log_ratio(snr, depths.outer(sensitivity), outliers).sum(1).max(0)
    return float(depths[best]), float(ratio)


def as_snr(ratio: Tensor) -> Tensor:
    """The S/N that has this log ratio in Gaussian noise; negative for evidence against."""
    return (2 * ratio.abs()).sqrt() * ratio.sign()
