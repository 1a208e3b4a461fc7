import numpy as np
import pytest

from exoveil_core.curves.lightcurve import AddedTransit
from exoveil_core.simulation.stars import simulate_star


@pytest.fixture(scope="session")
def planet():
    def transits(period, epoch, hours, ppm, days=90):
        times = np.arange(epoch, days, period)
        return [AddedTransit(time, hours / 24, ppm / 1e6) for time in times]

    return transits


@pytest.fixture(scope="session")
def searched(detector):
    """A star with 200 ppm of noise in each half hour, less the ranges of time in `without`."""

    def search(transits=(), *, seed=3, without=(), offset=0, **star):
        curve = simulate_star(seed, transits=transits, **star)
        kept = np.ones(curve.time.size, bool)
        for start, end in without:
            kept &= (curve.time < start) | (curve.time > end)
        return detector.search(curve.time[kept] + offset, curve.flux[kept])

    return search
