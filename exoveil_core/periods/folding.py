"""Sum a series at every period and phase by fast folding (Staelin 1969).

Rows of a whole number of samples are added in a tree, each sum with every shift that a period up
to one sample longer needs. Neighbouring periods share the branches, so a trial costs the logarithm
of its number of transits.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from operator import mul

import torch
from scipy.fft import next_fast_len
from torch import Tensor
from torch.nn.functional import pad

CPU_SAMPLES, GPU_SAMPLES = 1_000_000, 200_000_000  # folded at once; the first fits the cache


def best_folds(series: Tensor, shortest: int, longest: int) -> tuple[Tensor, Tensor]:
    """Trial periods from `shortest` to `longest` samples, and the highest sum at each."""
    budget = CPU_SAMPLES if series.device.type == "cpu" else GPU_SAMPLES
    # Short integers add twice as fast. They are scaled so that no sum can overflow.
    most_rows = _rows(series, shortest)
    kind = torch.int16 if most_rows < 2000 else torch.int32
    unit = float(series.abs().max().clamp(min=1e-6)) / (torch.iinfo(kind).max // (most_rows + 1))
    series = (series / unit).round_().to(kind)
    periods, heights = [], []
    while shortest < longest:
        count = min(max(budget // len(series), 1), shortest // 8 + 1, longest - shortest)
        bases = torch.arange(shortest, shortest + count, device=series.device)
        rows = _rows(series, shortest)
        slopes = torch.linspace(0, 1, rows, device=series.device, dtype=torch.float64)
        periods.append((bases[:, None] + slopes).flatten())
        heights.append(_fold(series, bases, rows, shortest + count).amax(1))
        shortest += count
    return torch.cat(periods), unit * torch.cat(heights)


def _rows(series: Tensor, base: int) -> int:
    return next_fast_len(max(-(-len(series) // base), 2), real=True)


def _fold(series: Tensor, bases: Tensor, rows: int, phases: int) -> Tensor:
    """[bases × slopes, phases]: the period is the base plus a slope from 0 to 1."""
    radices = list(_factors(rows))
    sizes = list(accumulate(radices, mul, initial=1))
    # Each level shifts its input, which must be that much wider. A shift wraps at one period.
    margins = [min(after - before + 1, phases) for before, after in pairwise(sizes)]
    width = phases + sum(margins)
    sums = pad(series, (0, max(rows * phases + width - len(series), 0)))
    starts = bases[:, None] * torch.arange(rows, device=bases.device)
    for radix, size, margin in zip(radices, sizes, margins, strict=False):
        slope = torch.linspace(0, 1, radix * size, device=bases.device)
        coarser = (slope * (size - 1)).round()
        middles = size * torch.arange(radix, device=bases.device)[:, None] + (size - 1) / 2
        drift = (slope * middles - coarser / 2).clamp_(min=0)[:, None, None]
        shifts = (drift % (bases[:, None, None] + slope)).round_().long()
        branches = starts.view(len(bases), -1, radix, size)[..., coarser.long()].movedim(2, 0)
        width -= margin
        first, *others = (branches + shifts).flatten(1)
        windows = sums.view(-1).unfold(0, width, 1)
        sums = windows.index_select(0, first)
        for other in others:
            sums += windows.index_select(0, other)
        starts = width * torch.arange(len(sums), device=bases.device)
    return sums


def _factors(number: int) -> Iterator[int]:
    for prime in (2, 3, 5):
        while number % prime == 0:
            number //= prime
            yield prime
