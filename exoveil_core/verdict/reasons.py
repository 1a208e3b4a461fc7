"""Why trees said what they said: SHAP values, summed over kindred features and put into words.

Kindred features share their credit arbitrarily, so only their sum means something to a reader.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from xgboost import Booster

FAINTEST = 0.1  # in log-odds: a tenth more or less is no reason


@dataclass(frozen=True)
class Topic:
    """Features that belong together, and a sentence about them from all the features by name."""

    features: Sequence[str]
    sentence: Callable[[Mapping[str, float]], str]


@dataclass(frozen=True)
class Reason:
    sentence: str
    log_odds: float  # what it adds, against an average example
    favours: str  # the answer that it speaks for

    @property
    def weight(self) -> str:
        factor = math.exp(min(abs(self.log_odds), 20))
        return f"×{factor:,.{int(factor < 10)}f} for {self.favours}"

    def __str__(self) -> str:
        return f"{self.sentence} ({self.weight})."


def contributions(trees: "Booster", matrix: np.ndarray) -> np.ndarray:
    """[rows, features] in log-odds. With a constant, each row adds up to the trees' margin."""
    from xgboost import DMatrix

    data = DMatrix(matrix, feature_names=trees.feature_names, nthread=1)
    return trees.predict(data, pred_contribs=True)[:, :-1]


def strongest(
    topics: Sequence[Topic],
    features: Mapping[str, float],
    shares: Mapping[str, float],
    *,
    yes: str,
    no: str,
    most: int = 3,
) -> list[Reason]:
    """For one row, whose `shares` are its contributions by name. The weightiest comes first."""
    totals = [(float(sum(shares[name] for name in topic.features)), topic) for topic in topics]
    return [
        Reason(topic.sentence(features), total, yes if total > 0 else no)
        for total, topic in sorted(totals, key=lambda pair: -abs(pair[0]))[:most]
        if abs(total) >= FAINTEST
    ]
