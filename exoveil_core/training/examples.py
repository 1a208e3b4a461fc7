"""Search real stars, untouched and with transits added, for the classifier's table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from exoveil_core.curves.lightcurve import AddedTransit
from exoveil_core.events.features import FEATURES
from exoveil_core.events.measure import Measured, measure
from exoveil_core.prediction.segments import cut_into_segments
from exoveil_core.prediction.world_model import WorldModel
from exoveil_core.training.corpus import Sample
from exoveil_core.training.injections import add_random_transits
from exoveil_core.verdict.kinds import Kind

MOST_TRANSITS_KEPT = 4  # of one curve
MOST_ALARMS_KEPT = 10
SNR_COLUMN = FEATURES.index("stationary_snr")


def examples_of(
    sample: Sample, number: int, model: WorldModel, copies: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Rows of the base table; the untouched sample's have its `number` as their `curve`."""
    ((_, untouched),) = measure([sample.segment], model)
    alarms = _loudest(untouched.features_on(sample.host))
    parts = [as_examples(alarms, sample.star, Kind.NOT_A_TRANSIT, real=True, curve=number)]
    trials = [add_random_transits(sample, untouched, rng) for _ in range(copies)]
    searched = [
        (segment, added)
        for flux, added in trials
        for segment in cut_into_segments(sample.time, flux)
    ]
    for index, found in measure([segment for segment, _ in searched], model):
        features, added = found.features_on(sample.host), searched[index][1]
        matches, others = _sort_out(found, added)
        transits = rng.permutation(np.flatnonzero(matches.any(axis=1)))[:MOST_TRANSITS_KEPT]
        kinds = np.array([transit.kind for transit in added])[matches[transits].argmax(axis=1)]
        # A curve counts once however many transits it has, or busy stars would seem the rule.
        weight = 1 / max(len(transits), 1)
        parts.append(as_examples(features[transits], sample.star, kinds, weight=weight))
        # These teach that a false alarm stays one when the star also has a planet.
        others = rng.permutation(others[features[others, SNR_COLUMN] > 4.5])[:2]
        parts.append(as_examples(features[others], sample.star, Kind.NOT_A_TRANSIT, weight=0.2))
    table = pd.concat(parts, ignore_index=True)
    return table.assign(weight=(table["weight"] * importance(table)).astype(np.float32))


def importance(examples: pd.DataFrame) -> np.ndarray:
    """Missing a clear transit is the worst mistake, whatever its star is like.

    A faint dip of a duration that long orbits seldom have matters least.
    """
    snr = examples["stationary_snr"]
    unlikely = (snr < 11) & ~examples["hours"].between(2.5, 22)
    transit = examples["kind"] != Kind.NOT_A_TRANSIT
    return np.select([transit & (snr > 15), transit & unlikely], [4.0, 0.3], 1.0)


def _loudest(features: np.ndarray) -> np.ndarray:
    return features[np.argsort(-features[:, SNR_COLUMN])[:MOST_ALARMS_KEPT]]


def as_examples(
    features: np.ndarray,
    star: str,
    kind: Kind | np.ndarray,
    *,
    real: bool = False,
    weight: float = 1.0,
    curve: int = -1,
) -> pd.DataFrame:
    # Three digits are more than the trees can use, and halve the size of the shipped table.
    mantissa, exponent = np.frexp(features)
    table = pd.DataFrame(np.ldexp(np.round(mantissa * 512) / 512, exponent), columns=list(FEATURES))
    return table.assign(star=star, kind=np.int8(kind), real=real, weight=weight, curve=curve)


def _sort_out(found: Measured, added: Sequence[AddedTransit]) -> tuple[np.ndarray, np.ndarray]:
    """Which event is which added transit, and the events that are none. Poor fits are neither."""
    centres, durations = np.array([(transit.time, transit.duration) for transit in added]).T
    distance = np.abs(found.fitted["time"][:, None] - centres) / durations
    stretch = found.fitted["duration"][:, None] / durations
    matches = (distance < 0.35) & (stretch > 0.4) & (stretch < 2.5)
    apart = distance > np.maximum(0.5, 0.4 * stretch)
    return matches, np.flatnonzero(apart.all(axis=1))
