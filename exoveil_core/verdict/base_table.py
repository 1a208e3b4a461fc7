"""The examples that the shipped classifier learnt from, which retraining builds on.

Beside the features, a row has:

- `star`, and `kind` as in `Kind`;
- `real`: False for an added transit, and for a false alarm beside one;
- `weight`, in the question of whether it is a transit;
- `curve`: the number of the untouched curve without transits that it comes from, or else -1;
- `transit_margin` and `planet_margin`, from trees that never saw its star.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from exoveil_core.events.features import FEATURES
from exoveil_core.verdict.classifier import SHIPPED

BASE_FILE = "examples.parquet"
HELD_OUT_MARGINS = ["transit_margin", "planet_margin"]
CLEAR_SNR = 7.0
MOST_CLEAR_A_STAR = 6  # of each kind, or the few stars with many events would be the whole sample


def matrix_of(examples: pd.DataFrame) -> np.ndarray:
    return examples[list(FEATURES)].to_numpy(np.float32)


def clear_real_events(examples: pd.DataFrame) -> pd.DataFrame:
    """The events that a vetter would be asked about: the sample that calibrates and tests sets."""
    clear = examples[examples["real"] & (examples["stationary_snr"] > CLEAR_SNR)]
    return clear.sample(frac=1, random_state=0).groupby(["star", "kind"]).head(MOST_CLEAR_A_STAR)


def save_examples(examples: pd.DataFrame, days: float, folder: Path) -> None:
    examples = examples.copy()
    examples.attrs["days"] = days
    examples.to_parquet(
        folder / BASE_FILE,
        index=False,
        compression="zstd",
        use_dictionary=["star"],
        use_byte_stream_split=list(FEATURES),
    )


def load_examples(folder: Path = SHIPPED) -> tuple[pd.DataFrame, float]:
    """The table, and the days of untouched data behind it."""
    examples = pd.read_parquet(folder / BASE_FILE)
    return examples, examples.attrs["days"]
