"""The folded scorer: five networks and five sets of trees, and how far they agree."""

import gzip
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from scipy.special import expit

from exoveil_core.consistency.model import SHIPPED
from exoveil_core.errors import InputError
from exoveil_core.folded.network import MEMBERS, Networks
from exoveil_core.folded.summary import summarise
from exoveil_core.folded.views import Folds

if TYPE_CHECKING:
    from xgboost import Booster

NETWORKS_FILE, TREES_FILE = "folded_networks.safetensors", "folded_trees_{}.json.gz"
CALIBRATION_FILE = "folded_calibration.json"
UNSURE = 0.15  # standard deviation of the members' probabilities


@dataclass(frozen=True)
class Temperature:
    """The offset undoes training's thinning of the junk."""

    temperature: float
    offset: float

    def __call__(self, log_odds: np.ndarray) -> np.ndarray:
        return log_odds / self.temperature + self.offset


@dataclass(frozen=True, eq=False)
class Scores:
    log_odds: np.ndarray  # [members, signals], calibrated

    @property
    def probability(self) -> np.ndarray:
        """Of a planet, among signals like the labelled ones, of which 3% are planets."""
        return expit(self.log_odds.mean(axis=0))

    @property
    def disagreement(self) -> np.ndarray:
        return expit(self.log_odds).std(axis=0)

    @property
    def unsure(self) -> np.ndarray:
        return self.disagreement > UNSURE


def tree_log_odds(trees: Sequence["Booster"], numbers: np.ndarray) -> np.ndarray:
    return np.array([one.inplace_predict(numbers, predict_type="margin") for one in trees])


@dataclass(frozen=True, eq=False)
class FoldedScorer:
    networks: Networks
    trees: list["Booster"]
    temperatures: list[Temperature]  # of the networks, and of the trees

    @classmethod
    def pretrained(cls) -> "FoldedScorer":
        return cls.load(SHIPPED)

    @classmethod
    def load(cls, folder: Path) -> "FoldedScorer":
        from xgboost import Booster

        try:
            weights = load_file(folder / NETWORKS_FILE)
            networks = Networks(len(weights["centre"]))
            networks.load_state_dict(weights)
            files = (folder / TREES_FILE.format(member) for member in range(MEMBERS))
            texts = (bytearray(gzip.decompress(file.read_bytes())) for file in files)
            trees = [Booster({"nthread": 1}, model_file=text) for text in texts]
            stored = json.loads((folder / CALIBRATION_FILE).read_text())
            return cls(networks.eval(), trees, [Temperature(**one) for one in stored])
        except (OSError, ValueError, TypeError, KeyError, RuntimeError, SafetensorError) as error:
            raise InputError(f"{folder} does not hold a readable folded scorer.") from error

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / NETWORKS_FILE).write_bytes(save(self.networks.state_dict()))
        for member, trees in enumerate(self.trees):
            packed = gzip.compress(trees.save_raw("json"), mtime=0)
            (folder / TREES_FILE.format(member)).write_bytes(packed)
        (folder / CALIBRATION_FILE).write_text(json.dumps([*map(vars, self.temperatures)]))

    def score(self, folds: Folds) -> Scores:
        numbers = summarise(folds).to_numpy()
        kinds = self.networks.log_odds(folds, numbers), tree_log_odds(self.trees, numbers)
        return Scores(np.concatenate([t(k) for t, k in zip(self.temperatures, kinds, strict=True)]))
