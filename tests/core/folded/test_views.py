import numpy as np
import pytest

from exoveil_core import InputError
from exoveil_core.folded.summary import OPTIONAL, summarise
from exoveil_core.folded.views import aperture_change, fold

TIME = np.arange(0, 27, 1 / 48)
PERIOD, EPOCH, DURATION = 3.137, 1.2, 0.14
EPHEMERIS = PERIOD, EPOCH, DURATION


def dips(depth, epoch=EPOCH, period=PERIOD, ingress=0.1):
    distance = np.abs((TIME - epoch + period / 2) % period - period / 2) / DURATION
    return -depth * np.clip((0.5 - distance) / ingress, 0, 1)


def noise(seed=0):
    return 1 + np.random.default_rng(seed).normal(0, 2e-4, TIME.size)


def numbers(flux):
    return summarise(fold(TIME, flux, *EPHEMERIS)).iloc[0]


def test_views_match_medians_taken_one_bin_at_a_time():
    flux = noise() + dips(0.005)
    phase = (TIME - EPOCH + PERIOD / 2) % PERIOD - PERIOD / 2
    folds = fold(TIME[::-1], flux[::-1], *EPHEMERIS)
    for view, reach, width in (
        (folds.orbit[0], PERIOD / 2, 1.2 * PERIOD / 201),
        (folds.transit[0], 2 * DURATION, 0.16 * DURATION),
    ):
        edges = np.linspace(-reach, reach - width, view.size)
        slow = np.array([np.median(flux[(phase >= e) & (phase < e + width)]) for e in edges])
        slow -= np.median(slow)
        assert view == pytest.approx(slow / -slow.min(), abs=1e-6)
    assert folds.depth[0] == pytest.approx(0.005, rel=0.03)


def test_an_eccentric_secondary_is_centred_and_measured():
    flux = noise() + dips(0.01) + dips(0.003, EPOCH + 0.31 * PERIOD)
    assert abs(fold(TIME, flux, *EPHEMERIS).secondary[0].argmin() - 30) <= 4
    found = numbers(flux)
    assert found["secondary_depth"] == pytest.approx(0.3, abs=0.06)
    assert found["secondary_phase"] == pytest.approx(0.31, abs=0.01)


@pytest.mark.parametrize("ingress", [0.1, 0.3, 0.5])
def test_the_shape_is_measured(ingress):
    assert numbers(noise() + dips(0.02, ingress=ingress))["ingress"] == pytest.approx(
        ingress, abs=0.06
    )


def test_odd_and_even_differ_only_for_a_binary_at_half_its_period():
    planets = [fold(TIME, noise(s) + dips(0.001), *EPHEMERIS).odd_even[0] for s in range(40)]
    assert 0.4 < np.sqrt(np.mean(np.square(planets))) < 1.2
    assert numbers(noise() + dips(0.003) + dips(0.001, period=2 * PERIOD))["odd_even"] > 5


def test_a_neighbours_eclipse_deepens_with_the_aperture():
    small, large = noise(1) + dips(0.001), 7 * (noise(2) + dips(0.003))
    assert aperture_change(TIME, small, large, *EPHEMERIS) == pytest.approx(10, abs=1)


def test_any_fold_gives_finite_numbers_or_a_refusal():
    rng, folded = np.random.default_rng(3), 0
    for _ in range(150):
        time = rng.choice(TIME, rng.choice([12, 60, 900]), replace=False)
        period = rng.lognormal(1, 1.5)
        flux = 1 + rng.choice([0, 1e-3]) * rng.normal(size=time.size)
        try:
            folds = fold(time, flux, period, time[0], period * rng.random() ** 3)
        except InputError:
            continue
        folded += 1
        assert np.isfinite(summarise(folds).to_numpy()[:, : OPTIONAL.start]).all()
    assert folded > 50
