"""Times at which too many stars dip together: then it is the spacecraft."""

import numpy as np
from scipy.special import pdtrc

AROUND = 20  # bins on each side that say what is usual
FEWEST_STARS = 4
RARE = 1e-4


def usual_counts(bins: np.ndarray, stars: np.ndarray) -> np.ndarray:
    """For rising bin numbers, of which the empty ones are left out.

    The upper quartile, because up to half of the bins around may lie in a gap.
    """
    around = bins[:, None] + np.delete(np.arange(-AROUND, AROUND + 1), AROUND)
    at = np.searchsorted(bins, around).clip(max=bins.size - 1)
    counts = np.where(bins[at] == around, stars[at], 0)
    return np.maximum(np.quantile(counts, 0.75, axis=1), np.minimum(counts.mean(axis=1), 1) + 0.05)


def is_bad(stars: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return (stars >= FEWEST_STARS) & (stars > 2 * usual) & (pdtrc(stars - 1, usual) < RARE)
