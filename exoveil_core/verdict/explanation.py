"""The strongest reasons for a classifier's two answers about one event."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from exoveil_core.events.features import FEATURES
from exoveil_core.verdict.classifier import SHIPPED, Classifier, feature_matrix, head_start
from exoveil_core.verdict.reasons import Reason, contributions, strongest
from exoveil_core.verdict.topics import TOPICS


@dataclass(frozen=True)
class Explanation:
    transit: list[Reason]  # or not a transit
    planet: list[Reason]  # or a binary, if it is a transit


def shares(classifier: Classifier, matrix: np.ndarray) -> np.ndarray:
    """[questions, events, FEATURES]: SHAP values of the calibrated log-odds."""
    transit = contributions(classifier.transit_trees, matrix)
    transit[:, FEATURES.index("stationary_snr")] += head_start(matrix)
    both = np.stack([transit, contributions(classifier.planet_trees, matrix)])
    return both * np.reshape(classifier.calibration.slopes, (2, 1, 1))


def explain(classifier: Classifier, features: Mapping[str, float]) -> Explanation:
    matrix = feature_matrix([features])
    values, transit, planet = (
        dict(zip(FEATURES, row[0].tolist(), strict=True))
        for row in (matrix, *shares(classifier, matrix))
    )
    return Explanation(
        strongest(TOPICS, values, transit, yes="a transit", no="a false alarm"),
        strongest(TOPICS, values, planet, yes="a planet", no="a binary", most=2),
    )


@cache
def shipped_stars() -> frozenset[str]:
    """Those that the shipped classifier learnt from."""
    from pyarrow.parquet import ParquetFile

    from exoveil_core.verdict.base_table import BASE_FILE

    return frozenset(ParquetFile(SHIPPED / BASE_FILE).read(["star"])["star"].unique().to_pylist())
