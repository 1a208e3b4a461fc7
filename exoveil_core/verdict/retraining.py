"""Learn from a team's labels, on top of the examples that the shipped classifier learnt from."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from exoveil_core.events.features import FEATURES
from exoveil_core.verdict.base_table import load_examples
from exoveil_core.verdict.classifier import Classifier, feature_matrix
from exoveil_core.verdict.fitting import fit_classifier
from exoveil_core.verdict.kinds import Kind

LABEL_WEIGHT = 10.0  # a label is about this team's own data, and there are few of them


def retrain(
    features: Sequence[Mapping[str, float]],
    is_transit: Sequence[bool],
    stars: Sequence[str],
    *,
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
) -> Classifier:
    """`is_transit` is true of planets and eclipsing binaries: all that is transit-shaped."""
    base, days = load_examples()
    labelled = pd.DataFrame(feature_matrix(features), columns=list(FEATURES)).assign(
        kind=[Kind.PLANET if yes else Kind.NOT_A_TRANSIT for yes in is_transit],
        real=True,
        star=list(stars),
        weight=LABEL_WEIGHT,
        curve=-1,
    )
    examples = pd.concat([base, labelled], ignore_index=True) if len(labelled) else base
    return fit_classifier(examples, days, seed, progress or (lambda _: None))[0]
