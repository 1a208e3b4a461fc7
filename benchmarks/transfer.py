"""Train on Kepler alone, then measure recovery on TESS, and draw both missions' residuals."""

import argparse
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.signal import welch

from benchmarks.data import corpus, shared_data
from benchmarks.protocol import Trials, over_stars
from exoveil_core import Detector
from exoveil_core.training.pipeline import train

FIGURE = Path(__file__).parent.parent / "docs/images/residuals.png"
COLOURS = {"Kepler": "#0072B2", "TESS": "#D55E00"}
CURVES, LAGS = 150, 48
TARGET = 0.5


def residual_statistics(detector: Detector, mission: str) -> dict[str, tuple[np.ndarray, ...]]:
    """Each curve's autocorrelation and spectrum: of the flux, and of the standardised residuals."""
    table = corpus(f"{mission.lower()}_test").sample(CURVES, random_state=0)
    traces = [r.trace() for r in detector.search_many(zip(table.time, table.flux, strict=True))]
    statistics = {}
    for name, series in {
        "flux": [trace.flux for trace in traces],
        "residuals": [(trace.flux - trace.prediction) / trace.uncertainty for trace in traces],
    }.items():
        standard = [(values - values.mean()) / values.std() for values in series]
        correlation = [
            [np.mean(x[lag:] * x[:-lag]) for lag in range(1, LAGS + 1)] for x in standard
        ]
        spectrum = [welch(x, nperseg=256, detrend=False)[1][1:-1] / 2 for x in standard]
        statistics[name] = np.array(correlation), np.array(spectrum)
    return statistics


def draw_residuals(detector: Detector) -> None:
    figure, axes = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
    abscissae = np.arange(1, LAGS + 1) / 2, np.fft.rfftfreq(256, 1 / 48)[1:-1]
    for mission, colour in COLOURS.items():
        for name, panels in residual_statistics(detector, mission).items():
            for axis, x, values in zip(axes, abscissae, panels, strict=True):
                low, middle, high = np.quantile(values, [0.16, 0.5, 0.84], axis=0)
                axis.plot(
                    x, middle, ":" if name == "flux" else "-", c=colour, label=f"{mission} {name}"
                )
                if name == "residuals":
                    axis.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    axes[0].set(xlabel="Lag (hours)", ylabel="Autocorrelation")
    axes[1].set(xlabel="Frequency (1/day)", ylabel="Power (white = 1)", xscale="log", yscale="log")
    axes[0].legend(frameon=False)
    figure.suptitle("Trained on Kepler alone: median over test curves, with the middle 68% shaded")
    figure.savefig(FIGURE, dpi=110)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="train into this folder, or use what is there")
    with tempfile.TemporaryDirectory() as scratch:
        folder = parser.parse_args().keep or Path(scratch)
        if not any(folder.glob("*.json")):
            known = [shared_data() / "catalogues/koi_cumulative.csv"]
            train([shared_data() / "corpus/kepler_train.parquet"], folder, known=known)
        detector = Detector.load(folder)
    draw_residuals(detector)
    trials = Trials.of("tess")
    ours = trials.scores(trials.events(detector))
    print(trials.table({**trials.peers, "trained on Kepler": ours}))
    ratio = trials.miss_ratio(ours, *trials.peers.values())
    print(f"TESS miss ratio: {over_stars(ratio, trials.stars, digits=2)} (target {TARGET})")
    return int(ratio(np.arange(len(ours))) > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
