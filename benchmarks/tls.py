"""ExoVeil beside transitleastsquares in single-transit mode, on a subsample of each test table."""

import warnings

import numpy as np
from transitleastsquares import transitleastsquares
from wotan import flatten

from benchmarks.protocol import Trials, chosen_detector, over_stars, referee

CURVES = {"kepler": 120, "tess": 240}
WINDOW_DAYS = 1.5  # three times a 12-hour transit
TARGET = 0.5


def single_transit_tls(time: np.ndarray, flux: np.ndarray) -> np.ndarray:
    """Detrend, then search only periods so long that a transit need not repeat."""
    time, flux = referee("peers").despike(time, flux)
    span = time[-1] - time[0]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        flat = flatten(time, flux, window_length=WINDOW_DAYS, method="biweight")
        time, flat = time[np.isfinite(flat)], flat[np.isfinite(flat)]
        fit = transitleastsquares(time, flat, verbose=False).power(
            n_transits_min=1,
            period_min=0.8 * span,
            period_max=span,
            use_threads=1,
            show_progress_bar=False,
        )
    if not np.isfinite(fit.period):
        return np.empty((0, 3))
    # Its SDE compares periods, which one transit cannot tell apart; the gain in χ² can rank it.
    # Given no errors, TLS takes the flux's standard deviation for them.
    gain = np.sum((flat - 1) ** 2) - fit.chi2_min * np.var(flat)
    gain /= referee("peers").robust_std(flat) ** 2
    return np.array([(centre, fit.duration, gain) for centre in fit.transit_times])


def main() -> int:
    detector = chosen_detector(__doc__)
    ratios = {}
    for mission, count in CURVES.items():
        trials = Trials.of(mission, count)
        ours = trials.scores(trials.events(detector))
        theirs = trials.scores(trials.run(single_transit_tls), np.asarray)
        print(f"\n{mission}, {count} curves: % recovered (90% interval over stars)")
        print(trials.table({"TLS": theirs, "ExoVeil": ours}))
        ratio = trials.miss_ratio(ours, theirs)
        print("misses, ExoVeil over TLS:", over_stars(ratio, trials.stars, digits=2))
        ratios[mission] = ratio(np.arange(count))
    print(f"\nworst miss ratio against TLS: {max(ratios.values()):.2f} (target {TARGET})")
    return int(max(ratios.values()) > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
