"""From labelled and simulated folds to a calibrated scorer."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from exoveil_core.folded import fitting
from exoveil_core.folded.labelled import PLANET, Examples, read_labelled
from exoveil_core.folded.network import Networks
from exoveil_core.folded.scorer import FoldedScorer, Temperature
from exoveil_core.folded.simulated import simulate_folds
from exoveil_core.folded.summary import FROM_APERTURES

SIMULATED = 2400
Reader = Callable[[Examples], np.ndarray]  # to log-odds, [members, signals]


def without_apertures(examples: Examples) -> Examples:
    numbers = examples.numbers.copy()
    numbers[:, FROM_APERTURES] = np.nan
    return Examples(examples.folds, numbers, examples.label, examples.star)


def calibrate(read: Reader, labelled: Examples) -> Temperature:
    """Each signal is read by the member that never saw its star."""
    from sklearn.linear_model import LogisticRegression

    log_odds = read(without_apertures(labelled))
    unseen = log_odds[fitting.left_out_by(labelled), np.arange(len(labelled))]
    line = LogisticRegression().fit(unseen[:, None], labelled.label == PLANET)
    return Temperature(1 / float(line.coef_[0, 0]), float(line.intercept_[0]))


def fit_scorer(
    labelled: Examples, simulated: Examples, seed: int, effort: float = 1
) -> FoldedScorer:
    examples = Examples.joined([labelled, simulated])
    torch.manual_seed(seed)
    networks = Networks(examples.numbers.shape[1])
    fitting.fit_networks(networks, examples, seed, round(effort * fitting.STEPS))
    temperature = calibrate(lambda some: networks.log_odds(some.folds, some.numbers), labelled)
    return FoldedScorer(networks, temperature)


def train(views: Path, seed: int = 0, effort: float = 1) -> FoldedScorer:
    """`effort` is the share of the usual simulations and steps."""
    labelled = read_labelled(views)
    simulated = simulate_folds(round(effort * SIMULATED), seed)
    return fit_scorer(labelled, simulated, seed, effort)
