"""How far people agree."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np


def tallies(units: Iterable[Iterable[Hashable]], labels: Sequence[Hashable]) -> np.ndarray:
    """[units, labels]: how often each unit got each label. Other labels count as missing."""
    counts = [[given.count(label) for label in labels] for given in map(list, units)]
    return np.array(counts, float).reshape(-1, len(labels))


def pairs(counts: np.ndarray) -> np.ndarray:
    """[labels, labels]: how many pairs of votes on one unit gave these two labels."""
    ordered = counts.T @ counts - np.diag(counts.sum(axis=0))
    return ordered / (1 + np.eye(len(ordered)))


def krippendorff_alpha(counts: np.ndarray) -> float | None:
    """For nominal labels: 1 if all agree, 0 for chance.

    None unless some unit has two votes, and such units have two labels among them.
    """
    counts = counts[counts.sum(axis=1) > 1]
    votes, totals = counts.sum(axis=1), counts.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return None
    observed = np.sum((votes**2 - (counts**2).sum(axis=1)) / (votes - 1))
    expected = (totals.sum() ** 2 - (totals**2).sum()) / (totals.sum() - 1)
    return float(1 - observed / expected)
