import gzip
import os
import sys

import numpy as np
import pytest
from astropy.table import MaskedColumn, Table
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from exoveil_core.curves.choices import Ambiguous, Choices
from exoveil_core.curves.reading import read_curve
from exoveil_core.errors import InputError

quick = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def assert_reads_as(path, time, flux):
    curve = read_curve(path)
    np.testing.assert_allclose(curve.time, time, rtol=1e-14)
    np.testing.assert_allclose(curve.flux, flux, rtol=1e-9)
    return curve


@quick
@given(
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    title=st.sampled_from(["", "My star\n\n", "# time and flux\n", "Time and flux, night 2\n"]),
    names=st.permutations(["Time", "FLUX", "flux_err"]),
    comment=st.sampled_from(["", "#", "# "]),
    footer=st.sampled_from(["", "\n\n", "End of table\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    unit=st.floats(1e-12, 1e9),
)
def test_the_way_of_saving_changes_nothing(
    star, write_table, dialect, title, names, comment, footer, newline, encoding, unit
):
    time, flux = star
    order = np.random.default_rng(1).permutation(time.size)
    columns = {"Time": time[order], "FLUX": unit * flux[order], "flux_err": 1e-4 * flux}
    path = write_table(
        title + comment + dialect[0].join(names),
        *(columns[name] for name in names),
        separator=dialect[0],
        decimal=dialect[1],
    )
    path.write_text(path.read_text() + footer, encoding=encoding, newline=newline)
    assert_reads_as(path, time, flux)


@quick
@given(st.text(alphabet='0123456789.,;-e \t\n#"|timeflux', max_size=200))
def test_any_text_is_read_or_refused_for_a_known_cause(tmp_path, text):
    path = tmp_path / "noise.csv"
    path.write_text(text)
    try:
        curve = read_curve(path)
    except InputError as error:
        assert error.__cause__ is None
    else:
        assert np.nanmedian(curve.flux) == pytest.approx(1)


@pytest.mark.parametrize(
    ("header", "separator", "offset"),
    [
        ("time,flux", ",", None),
        ("BJD,flux", ",", None),
        ("BTJD - 1300,flux", ",", None),
        ("# epoch_btjd: 1402.9\ntime,flux", ",", None),
        ("# sector: 40\ntime,flux", ",", None),
        ("# sector: 3\ntime,flux", ",", 2457000),
        ("time_btjd,flux", ",", 2457000),
        ("Time (BKJD),Normalized Flux", ",", 2454833),
        ("Time - 2457000,Flux", ",", 2457000),
        ("time,flux\nBJD-2457000,e-/s", ",", 2457000),
        ("# Times are BJD_TDB - 2,457,000\nt,f", ",", 2457000),
        ("#BJD - 2450000 (d) Flux", " ", 2450000),
        ("Time [BTJD]   Relative flux", " ", 2457000),
        ("# time, flux", " ", None),
        ("", " ", None),
    ],
)
def test_the_time_axis_is_taken_only_from_what_the_file_says(
    star, write_table, header, separator, offset
):
    curve = assert_reads_as(write_table(header, *star, separator=separator), *star)
    assert curve.bjd_offset == offset


def test_full_julian_dates_need_no_name(star, write_table):
    curve = read_curve(write_table("", star[0] + 2457000, star[1]))
    assert (curve.bjd_offset, curve.time_label) == (0, "BJD (days)")


@pytest.mark.parametrize(("name", "per_day"), [("time (s)", 86400), ("time_hours", 24)])
def test_other_time_units_become_days(star, write_table, name, per_day):
    assert_reads_as(write_table(f"{name},flux", star[0] * per_day, star[1]), *star)


@pytest.mark.parametrize(
    ("header", "convert"),
    [
        ("time,mag", lambda flux: 9 - 2.5 * np.log10(flux)),
        ("time,Tmag", lambda flux: -2.5 * np.log10(flux)),
        ("time,flux [mmag]", lambda flux: -2500 * np.log10(flux)),
        ("time,flux_ppm", lambda flux: 1e6 * (flux - 1)),
        ("time,flux (ppt)", lambda flux: 1e3 * (flux - 1)),
    ],
)
def test_other_units_of_brightness_are_converted_and_noted(star, write_table, header, convert):
    curve = assert_reads_as(write_table(header, star[0], convert(star[1])), *star)
    assert curve.sources[0].notes


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "NULL", "--", "#N/A", "0", "-999"])
def test_a_missing_flux_is_nan_and_no_dip(star, write_table, cell):
    curve = read_curve(write_table("time,flux", star[0], [*star[1][:5], cell, *star[1][6:]]))
    assert np.flatnonzero(np.isnan(curve.flux)).tolist() == [5]


def test_rows_without_a_time_are_counted(star, write_table):
    curve = read_curve(write_table("time,flux", ["", "nan", *star[0][2:]], star[1]))
    assert curve.time.size == 299
    assert curve.sources[0].notes == ("Rows left out for having no time: 2.",)


def test_tables_pasted_together_keep_every_row(star, write_table):
    time, flux = star
    path = write_table(
        "time,flux", np.insert(time.astype(str), 99, "time"), [*flux[:99], "flux", *flux[99:]]
    )
    assert_reads_as(path, time, flux)


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize(
    ("above", "below"),
    [("# a remark\n" * 600, ""), ("```\n", "```\n"), ("", "301 rows selected\n"), ("", "\x1a")],
    ids=["long", "fenced", "counted", "DOS"],
)
def test_what_stands_around_a_table_changes_nothing(star, write_table, separator, above, below):
    path = write_table(f"{above}time{separator}flux", *star, separator=separator)
    path.write_text(path.read_text() + below)
    assert_reads_as(path, *star)


def test_a_header_lined_up_with_two_tabs_names_the_right_columns(star, write_table):
    assert_reads_as(write_table("time\t\tflux\terr", *star, star[0], separator="\t"), *star)


def test_a_remark_is_no_header(star, write_table):
    path = write_table("# time and flux", *star, np.full(301, 1e-4), separator=" ")
    assert_reads_as(path, *star)


def test_gzip(star, write_table):
    plain = write_table("time,flux", *star)
    packed = plain.with_suffix(".csv.gz")
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    assert assert_reads_as(packed, *star).star == "star"


@pytest.mark.parametrize("dialect", ["ecsv", "ipac"])
def test_tables_that_describe_themselves(star, tmp_path, dialect):
    time, flux = star
    masked = MaskedColumn(flux, mask=np.arange(301) == 7)
    table = Table({"time": time * 24, "flux": masked}, units={"time": "h"})
    table.write(tmp_path / "star.txt", format=f"ascii.{dialect}")
    expected = masked.filled(np.nan)
    assert_reads_as(tmp_path / "star.txt", time, expected / np.nanmedian(expected))


@pytest.mark.parametrize(
    ("header", "name", "expected"),
    [
        ("time,flux", "my star.csv", "my star"),
        ("time,flux", "static5.csv", "static5"),
        ("time,flux", "EPIC211311380.csv", "EPIC 211311380"),
        ("time,flux", "kplr003239945-2009166043257_llc.txt", "KIC 3239945"),
        ("time,flux", "tess2018319095959-s0005-0000000055525572-0125-s_lc.txt", "TIC 55525572"),
        ("# detrended against comparison star TIC 9\ntime,flux", "TIC1.csv", "TIC 1"),
        ("# detrended against comparison star TIC 9\ntime,flux", "a.csv", "a"),
        ("# TIC 9 was subtracted\n# Target: TIC 1, sector 3\ntime,flux", "a.csv", "TIC 1"),
        ("# tic_id: 188646744\ntime,flux", "KIC1.csv", "TIC 188646744"),
        ("Light curve of KIC 8462852\ntime,flux", "a.csv", "KIC 8462852"),
        ("# Comparison stars:\n# TIC 9\ntime,flux", "a.csv", "a"),
        ("# Comparison star\n# TIC: 9\ntime,flux", "TIC1.csv", "TIC 1"),
        ("# Check star\n# tic: 9\n# Target\n# tic: 1\ntime,flux", "a.csv", "TIC 1"),
        ("# divided by three comparison stars\n# tic: 1\ntime,flux", "a.csv", "TIC 1"),
        ("# object: star near TIC 9\ntime,flux", "a.csv", "a"),
        ("time,flux", "TIC1_comp2.csv", "TIC1_comp2"),
        ("# TIC 1 divided by TIC 2\ntime,flux", "a.csv", "a"),
    ],
)
def test_the_name_of_the_star(star, write_table, header, name, expected):
    curve = read_curve(write_table(header, *star, name=name))
    assert curve.star == expected
    assert curve.catalogued == ("IC " in expected)


def test_a_title_yields_to_the_file_s_name_but_not_in_silence(star, write_table):
    curve = read_curve(write_table("# Light curve of TIC 9\ntime,flux", *star, name="TIC1.csv"))
    assert curve.star == "TIC 1"
    assert curve.sources[0].notes == ("It also names TIC 9, but was taken for TIC 1.",)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_a_name_that_is_not_text_is_spelt_out(star, write_table):
    name = os.fsdecode(b"caf\xe9\x1b[2J\n.csv")
    curve = read_curve(write_table("time,flux", *star, name=name))
    assert (curve.star, curve.sources[0].file) == (r"caf\xe9\x1b[2J\n", r"caf\xe9\x1b[2J\n.csv")
    with pytest.raises(InputError) as refusal:
        read_curve(write_table("words", name=name))
    assert str(refusal.value).isprintable()


@pytest.mark.parametrize("level", [0.2, 1.3, 4.2, 12, 25])
@pytest.mark.parametrize("unit", ["flux", "mag"])
@pytest.mark.parametrize("errors", ["none", "constant", "random"])
def test_unnamed_values_that_may_be_flux_or_magnitudes_need_a_unit(
    star, write_table, level, unit, errors
):
    time, flux = star
    values = level * flux if unit == "flux" else level - 2.5 * np.log10(flux)
    scatter = np.random.default_rng(1).normal(0, 1e-3 * (errors == "random"), flux.size)
    path = write_table("", time, values, *[1e-3 * (1 + scatter)] * (errors != "none"))
    with pytest.raises(Ambiguous, match=r"flux or magnitudes.*choose its unit"):
        read_curve(path)
    np.testing.assert_allclose(read_curve(path, Choices(unit=unit)).flux, flux)


@pytest.mark.parametrize("level", [1e-13, 1, 5000])
def test_unnamed_values_that_are_no_magnitudes_are_flux(star, write_table, level):
    assert_reads_as(write_table("", star[0], level * star[1]), *star)


@pytest.mark.parametrize("power", [0.5, 1])
def test_photon_noise_tells_magnitudes_from_flux(star, write_table, power):
    time, flux = star
    magnitudes = write_table("", time, 12 - 2.5 * np.log10(flux), 1e-3 / flux**power)
    assert "taken for magnitudes" in assert_reads_as(magnitudes, *star).sources[0].notes[0]
    with pytest.raises(Ambiguous):
        read_curve(write_table("", time, 12 * flux, 1e-3 * flux**power))


def test_times_around_zero_are_not_mistaken_for_a_fold(star, write_table):
    time, flux = star[0] - star[0].mean(), star[1]
    assert_reads_as(write_table("time,flux", time, flux), time, flux)


def test_points_may_group_thousands_before_a_decimal_comma(star, write_table):
    time = [f"{t:,.5f}".translate(str.maketrans(",.", ".,")) for t in star[0]]
    path = write_table(
        "time;flux", time, [f"{f:.6f}".replace(".", ",") for f in star[1]], separator=";"
    )
    np.testing.assert_allclose(read_curve(path).time, star[0], rtol=0, atol=1e-5)
