"""How probable each kind must be to stay in an event's set.

Each kind is calibrated on its own events. One threshold for all would cover on average, and could
leave out most planets where planets are rare.
"""

import math
import warnings

import numpy as np
from mapie.classification import SplitConformalClassifier
from sklearn.base import BaseEstimator, ClassifierMixin

from exoveil_core.verdict.kinds import Kind

CONFIDENCE = 0.95
FEWEST_EVENTS = math.ceil(1 / (1 - CONFIDENCE)) + 1  # of one kind; MAPIE refuses fewer


class _AlreadyJudged(ClassifierMixin, BaseEstimator):
    """Lets MAPIE calibrate probabilities that come from several held-out models."""

    def fit(self, probabilities: np.ndarray, kinds: np.ndarray) -> "_AlreadyJudged":
        self.classes_, self.n_features_in_ = np.array(list(Kind)), len(Kind)
        return self

    def predict_proba(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities

    def predict(self, probabilities: np.ndarray) -> np.ndarray:
        return np.argmax(probabilities, axis=1)


def least_probability(probabilities: np.ndarray, kind: Kind) -> float:
    """From held-out events of this kind, as [events, kinds]. Too few never rule it out."""
    if len(probabilities) < FEWEST_EVENTS:
        return 0.0
    kinds = np.full(len(probabilities), kind)
    sets = SplitConformalClassifier(_AlreadyJudged().fit(probabilities, kinds), CONFIDENCE, "lac")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*unique labels")  # one kind at a time is the point
        _, included = sets.conformalize(probabilities, kinds).predict_set(probabilities)
    return float(probabilities[included[:, kind, 0], kind].min())
