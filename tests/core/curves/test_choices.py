import numpy as np
import pytest

from exoveil_core.curves.choices import Ambiguous, Choices
from exoveil_core.curves.reading import column_names, read_curve, read_stars
from exoveil_core.errors import InputError


@pytest.mark.parametrize(
    ("unit", "written"),
    [
        ("flux", lambda flux: 12 * flux),
        ("ppm", lambda flux: (flux - 1) * 1e6),
        ("ppt", lambda flux: (flux - 1) * 1e3),
        ("percent", lambda flux: (flux - 1) * 100),
        ("fraction", lambda flux: flux - 1),
        ("mag", lambda flux: -2.5 * np.log10(flux)),
        ("mmag", lambda flux: -2500 * np.log10(flux)),
    ],
)
def test_every_unit_gives_the_same_depth(star, write_table, unit, written):
    curve = read_curve(write_table("", star[0], written(star[1])), Choices(unit=unit))
    np.testing.assert_allclose(curve.flux, star[1])
    assert curve.sources[0].unit == unit


def test_flux_centred_on_zero_is_not_divided_even_if_called_flux(star, write_table):
    with pytest.raises(Ambiguous, match="centred on zero"):
        read_curve(write_table("time,flux", star[0], star[1] - 0.99999), Choices(unit="flux"))


@pytest.mark.parametrize(
    ("header", "time", "flux"),
    [("zeit,a,licht", "Zeit", "LICHT"), ("t,flux,flux", None, "flux column 3"), ("", "1", "3")],
)
def test_columns_are_chosen_by_name_or_number(star, write_table, header, time, flux):
    path = write_table(header, star[0], star[1][::-1], star[1])
    with pytest.raises(Ambiguous):
        read_curve(path)
    curve = read_curve(path, Choices(time, flux))
    np.testing.assert_allclose(curve.flux, star[1])
    assert curve.sources[0].flux_column == column_names(path)[2]


@pytest.mark.parametrize(
    ("system", "offset"), [("bkjd", 2454833), ("BJD − 2451545", 2451545), ("unknown", None)]
)
def test_a_chosen_time_system_outranks_the_file_s(star, write_table, system, offset):
    path = write_table("btjd,flux", star[0] * 24, star[1])
    curve = read_curve(path, Choices(time_system=system, time_unit="hours"))
    np.testing.assert_allclose(curve.time, star[0])
    assert curve.bjd_offset == offset


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"flux_column": "sap"}, "no one column 'sap' among 'time', 'flux'"),
        ({"flux_column": "time"}, "cannot be both"),
        ({"time_system": "BJD"}, "no believable dates"),
        ({"time_system": "UTC"}, "time system is one of"),
        ({"unit": "jansky"}, "unit is one of"),
        ({"position": "north"}, "position is written like"),
        ({"position": "10 95"}, "position is written like"),
        ({"star": " "}, "1 to 100 characters"),
    ],
)
def test_an_impossible_choice_is_refused(star, write_table, choice, cause):
    with pytest.raises(InputError, match=cause):
        read_curve(write_table("time,flux", *star), Choices(**choice))


@pytest.mark.parametrize(("name", "expected"), [(" My  star", "My star"), ("tic7", "TIC 7")])
def test_files_that_are_given_one_name_are_one_star(star, write_table, name, expected):
    paths = [
        write_table("btjd,flux", star[0] + 30 * n, star[1], name=f"mystar_s{n}.csv") for n in (1, 2)
    ]
    assert len(read_stars(paths)) == 2
    (curve,) = read_stars(paths, Choices(star=name))
    assert (curve.star, curve.time.size) == (expected, 2 * star[0].size)


def test_a_name_cannot_contradict_a_header(star, write_fits):
    path = write_fits({"TIME": star[0], "FLUX": star[1]})
    assert read_curve(path, Choices(star="tic 42")).star == "TIC 42"
    with pytest.raises(InputError, match="its star is TIC 42, so it cannot be named TIC 7"):
        read_curve(path, Choices(star="TIC 7"))


def test_the_real_files_that_are_refused_as_ambiguous_can_be_read(shared_data):
    folder = shared_data / "files"
    dump = read_curve(folder / "kepler_dump_no_header.txt", Choices("1", "8", time_system="BKJD"))
    assert dump.time[0] + dump.bjd_offset == pytest.approx(2454953.538, abs=0.03)
    centred = read_curve(folder / "k2_ppt_zero_centred.lc", Choices(unit="ppt"))
    written = np.loadtxt(folder / "k2_ppt_zero_centred.lc")[:, 1]
    assert np.nanstd(centred.flux) == pytest.approx(np.nanstd(written) / 1000, rel=0.01)


@pytest.mark.parametrize(("name", "per_magnitude"), [("flux_mag", 1), ("dmag [millimag]", 1000)])
def test_magnitudes_are_known_however_they_are_spelt(star, write_table, name, per_magnitude):
    time, flux = star
    curve = read_curve(
        write_table(f"time,{name}", time, per_magnitude * (3 - 2.5 * np.log10(flux)))
    )
    np.testing.assert_allclose(curve.flux, flux / np.median(flux), rtol=1e-5)


@pytest.mark.parametrize(("header", "level"), [("time,brightness", 12), ("# In magnitudes", 1)])
def test_what_may_be_magnitudes_is_not_read_upside_down(star, write_table, header, level):
    time, flux = star
    with pytest.raises(Ambiguous, match="flux or magnitudes"):
        read_curve(write_table(header, time, level - 2.5 * np.log10(flux / np.median(flux))))
