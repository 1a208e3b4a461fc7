"""Labelled events as arrays, a team's or the base table's, each on its side of the split."""

from dataclasses import dataclass, fields
from functools import cache

import numpy as np

from exoveil_core.verdict.base_table import (
    HELD_OUT_MARGINS,
    clear_real_events,
    load_examples,
    matrix_of,
)
from exoveil_core.verdict.conformal import FEWEST_EVENTS
from exoveil_core.verdict.fitting import fold_of
from exoveil_core.verdict.kinds import Kind
from exoveil_core.verdict.version import shipped

TEST_FOLD = 0


def is_held_out(stars: np.ndarray) -> np.ndarray:
    """A quarter of all stars, by a hash of what identifies them: the same on every computer."""
    return fold_of(stars.tolist()) == TEST_FOLD


@dataclass(frozen=True, eq=False)
class Examples:
    features: np.ndarray  # [events, FEATURES]
    kinds: np.ndarray
    stars: np.ndarray
    # Fit to calibrate and test sets: a team's drawn by lot, the base table's clear real events.
    unbiased: np.ndarray
    margins: np.ndarray  # [events, questions] of the shipped trees, or of ones blind to the star
    weights: np.ndarray
    held_out: np.ndarray

    @classmethod
    def labelled(
        cls, features: np.ndarray, kinds: np.ndarray, stars: np.ndarray, at_random: np.ndarray
    ) -> "Examples":
        """`stars` are names that never change, such as "KIC 3239945"."""
        margins, weights = shipped().margins(features), np.ones(len(kinds))
        return cls(features, kinds, stars, at_random, margins, weights, is_held_out(stars))

    @property
    def is_transit(self) -> np.ndarray:
        return self.kinds != Kind.NOT_A_TRANSIT

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.kinds)


def calibrating(labels: Examples) -> np.ndarray:
    """Which labels set the team's own thresholds: kinds with too few keep the shipped ones."""
    fit = labels.held_out & labels.unbiased
    enough = np.bincount(labels.kinds[fit], minlength=len(Kind)) >= FEWEST_EVENTS
    return fit & enough[labels.kinds]


@dataclass(frozen=True, eq=False)
class Base:
    examples: Examples
    curves: np.ndarray  # the untouched curve that each example is from, or -1
    days: float  # of all those curves


@cache
def base() -> Base:
    table, days = load_examples()
    stars = table["star"].to_numpy(str)
    examples = Examples(
        matrix_of(table),
        table["kind"].to_numpy(),
        stars,
        table.index.isin(clear_real_events(table).index),
        table[HELD_OUT_MARGINS].to_numpy(float),
        table["weight"].to_numpy(float),
        is_held_out(stars),
    )
    return Base(examples, table["curve"].to_numpy(), days)
