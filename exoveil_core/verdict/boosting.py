"""Fit XGBoost trees that answer yes or no."""

import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from exoveil_core.errors import InputError

if TYPE_CHECKING:
    from xgboost import Booster


def import_xgboost() -> ModuleType:
    """XGBoost, which is slow to import and on a Mac must come after torch."""
    try:
        if sys.platform == "darwin":  # or torch's Cholesky crashes: pytorch/pytorch#155201
            import_module("torch")
        return import_module("xgboost")
    except ValueError as error:  # its own XGBoostError
        raise InputError(
            "XGBoost cannot load its library, which needs OpenMP: on a Mac, run "
            "`brew install libomp`; on Linux, install libgomp."
        ) from error


def boost(
    settings: Mapping[str, Any],
    rounds: int,
    seed: int,
    rows: ArrayLike,
    yes: ArrayLike,
    weight: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    base_margin: ArrayLike | None = None,
) -> "Booster":
    """`settings` are XGBoost's, and hold `max_bin`. A data frame brings its own `names`."""
    xgboost = import_xgboost()
    data = xgboost.QuantileDMatrix(
        rows,
        yes,
        weight=weight,
        base_margin=base_margin,
        feature_names=names and list(names),
        max_bin=settings["max_bin"],
    )
    return xgboost.train({**settings, "objective": "binary:logistic", "seed": seed}, data, rounds)
