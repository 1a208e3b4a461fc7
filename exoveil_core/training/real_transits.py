"""Transits and eclipses of catalogued planets and binaries, as the classifier's examples."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from exoveil_core.curves.host import Host
from exoveil_core.curves.lightcurve import LightCurve
from exoveil_core.events.measure import measure
from exoveil_core.known import signals
from exoveil_core.known.matching import Sighting, Status, match
from exoveil_core.prediction.world_model import WorldModel
from exoveil_core.training.corpus import searchable_segments
from exoveil_core.training.examples import SNR_COLUMN, as_examples
from exoveil_core.verdict.kinds import Kind

# A candidate may be either, and other false positives have many causes.
KINDS = {signals.Kind.PLANET: Kind.PLANET, signals.Kind.BINARY: Kind.BINARY}
WEAKEST_SNR = 6.0  # below this, a short period's ephemeris also matches noise
MOST_A_STAR = 30  # of each kind
COUNTED_A_STAR = 3  # more of its transits share that much weight
# In added transits. Close binaries shade into variable stars, which must stay false alarms.
WEIGHTS = {Kind.PLANET: 2.0, Kind.BINARY: 0.15}


def real_examples(
    curves: Sequence[LightCurve],
    known: Mapping[str, Sequence[signals.Signal]],
    model: WorldModel,
    seed: int,
) -> pd.DataFrame:
    searched = [
        (curve, segment)
        for curve in curves
        if curve.star in known and curve.bjd_offset is not None
        for segment in searchable_segments(curve.time, curve.flux)
    ]
    parts = []
    for index, found in measure([segment for _, segment in searched], model):
        curve, fitted = searched[index][0], found.fitted
        dips = fitted["time"] + curve.bjd_offset, fitted["duration"], fitted["depth"]
        matches = match([Sighting(curve.star, *dip) for dip in zip(*dips, strict=True)], known, ())
        kinds = np.array(
            [m.signal.kind if m.signal and m.status is Status.KNOWN else "" for m in matches], str
        )
        features = found.features_on(Host.from_header(curve.stellar))
        clear = features[:, SNR_COLUMN] > WEAKEST_SNR
        parts += [
            as_examples(features[clear & (kinds == listed)], curve.star, kind, real=True)
            for listed, kind in KINDS.items()
        ]
    if not parts:
        return pd.DataFrame()
    table = pd.concat(parts, ignore_index=True).sample(frac=1, random_state=seed)
    table = table.groupby(["star", "kind"]).head(MOST_A_STAR).sort_index()
    count = table.groupby(["star", "kind"])["weight"].transform("size")
    weight = np.minimum(COUNTED_A_STAR / count, 1) * table["kind"].map(WEIGHTS)
    return table.assign(weight=weight.astype(np.float32))
