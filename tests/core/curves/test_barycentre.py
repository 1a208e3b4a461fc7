import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.time import Time

from exoveil_core.curves.choices import Ambiguous, Choices
from exoveil_core.curves.reading import read_curve, read_stars
from exoveil_core.errors import InputError

RA, DEC = 52.5, 19.25  # near opposition in November, where the correction is largest
PLACE = f"# ra: {RA}\n# dec: {DEC}\n"
JD = 2459900 + np.arange(301) / 48
SECOND = 1 / 86400
TT_MINUS_UTC = 69.184 * SECOND  # since 2017


def sun_to_earth_delay(jd):
    """HJD − JD, from the Astronomical Almanac's formula for the Sun, good to 0.01°."""
    n = jd - 2451545
    anomaly = np.radians(357.528 + 0.9856003 * n)
    longitude = 280.460 + 0.9856474 * n + 1.915 * np.sin(anomaly) + 0.020 * np.sin(2 * anomaly)
    longitude = np.radians(longitude - 1.397 * n / 36525)  # back to the equinox of 2000
    distance = 1.00014 - 0.01671 * np.cos(anomaly) - 0.00014 * np.cos(2 * anomaly)
    ra, dec, tilt = np.radians([RA, DEC, 23.439])
    towards_star = np.cos(longitude) * np.cos(ra) * np.cos(dec) + np.sin(longitude) * (
        np.sin(tilt) * np.sin(dec) + np.cos(tilt) * np.cos(dec) * np.sin(ra)
    )
    return -499.005 * SECOND * distance * towards_star


def bjd(curve):
    return curve.time + curve.bjd_offset


def test_a_jd_gains_the_light_s_travel_time_and_the_leap_seconds(star, write_table):
    curve = read_curve(write_table(f"{PLACE}JD_UTC,flux", JD, star[1]))
    expected = JD + sun_to_earth_delay(JD) + TT_MINUS_UTC
    assert (expected - JD).min() > 550 * SECOND
    # The Sun is never more than five light-seconds from the barycentre.
    np.testing.assert_allclose(bjd(curve), expected, rtol=0, atol=5 * SECOND)
    assert (curve.time_label, curve.sources[0].other_dates) == ("BJD (days)", "JD_UTC")
    assert "converted to BJD" in curve.sources[0].notes[0]


@pytest.mark.parametrize(
    ("header", "written", "choices"),
    [
        (f"{PLACE}MJD", JD - 2400000.5, {}),
        (f"{PLACE}J.D.-2400000", JD - 2400000, {}),
        (f"{PLACE}JD_TT", JD + TT_MINUS_UTC, {}),
        (f"{PLACE}HJD", JD + sun_to_earth_delay(JD), {}),
        (f"{PLACE}# Times are heliocentric Julian dates\ntime", JD + sun_to_earth_delay(JD), {}),
        (f"{PLACE}JD (hel.)", JD + sun_to_earth_delay(JD), {}),
        (f"{PLACE}helio_jd", JD + sun_to_earth_delay(JD), {}),
        (f"{PLACE}# Times in UTC\ntime", JD, {}),
        (f"{PLACE}# Not converted to BJD\ntime", JD, {}),
        (f"{PLACE}# A transit of WASP-12 b, in JD_UTC\ntime", JD, {}),
        ("JD", JD, {"position": "52,5 19,25"}),
        ("# RA = 03:30:00\n# Dec = +19:15:00\nJD", JD, {}),
        ("JD", JD, {"position": "03 30 00, +19 15 00"}),
        ("time", JD - 2450000, {"position": f"{RA} {DEC}", "time_system": "jd-2450000"}),
    ],
    ids=lambda value: value[-14:] if isinstance(value, str) else "",
)
def test_every_way_to_write_the_dates_gives_one_bjd(star, write_table, header, written, choices):
    expected = bjd(read_curve(write_table(f"{PLACE}JD_UTC,flux", JD, star[1])))
    curve = read_curve(write_table(f"{header},flux", written, star[1]), Choices(**choices))
    np.testing.assert_allclose(bjd(curve), expected, rtol=0, atol=0.2 * SECOND)


def test_astroimagej_agrees(shared_data):
    path = shared_data / "files" / "astroimagej.tbl"
    tois = pd.read_csv(shared_data / "catalogues" / "toi.csv", dtype=str).set_index("TOI")
    position = " ".join(tois.loc["3505.01", ["RA", "Dec"]])
    ours = read_curve(path, Choices(time_column="JD_UTC", position=position))
    np.testing.assert_allclose(bjd(ours), bjd(read_curve(path)), rtol=0, atol=3 * SECOND)


def test_a_bjd_in_utc_needs_no_position(star, write_table):
    curve = read_curve(write_table("BJD_UTC,flux", JD, star[1]))
    np.testing.assert_allclose(bjd(curve), JD + TT_MINUS_UTC, rtol=0, atol=0.01 * SECOND)


def test_dates_beyond_the_table_of_leap_seconds_need_no_download(star, write_table):
    curve = read_curve(write_table(f"{PLACE}JD,flux", JD + 15_000, star[1]))
    assert np.abs(bjd(curve) - JD - 15_000).max() < 600 * SECOND


@pytest.mark.parametrize(
    ("header", "offset", "label"),
    [
        ("JD_UTC", 0, "JD_UTC"),
        ("hjd", 0, "HJD_UTC"),
        ("MJD", 2400000.5, "MJD_UTC"),
        ("HJD-2450000", 2450000, "HJD_UTC − 2450000"),
        ("time_utc", 0, "JD_UTC"),
        ("# ra: -999\n# dec: -999\nJD", 0, "JD_UTC"),
        ("# ra: 3.5\n# dec: 19.25\nJD", 0, "JD_UTC"),  # hours, or degrees
        ("# ra: 0\n# dec: 0\nJD", 0, "JD_UTC"),
    ],
)
def test_without_a_position_nothing_is_called_a_bjd(star, write_table, header, offset, label):
    curve = read_curve(write_table(f"{header},flux", JD - offset, star[1]))
    assert (curve.bjd_offset, curve.time_label) == (None, f"{label} (days)")
    assert curve.sources[0].other_dates == label
    np.testing.assert_array_equal(curve.time, JD - offset)


@pytest.mark.parametrize(
    "header",
    [
        *("BJD_TDB", "JD_TDB", "JD (barycentric)", "bary_jd", "time", "# from JD_UTC\nBJD"),
        *("# saved 2024-01-31 12:00 UTC\ntime", "# observed on JD 2459900\ntime"),
    ],
)
def test_a_bjd_is_not_converted_again(star, write_table, header):
    curve = read_curve(write_table(f"{PLACE}{header},flux", JD, star[1]))
    np.testing.assert_array_equal(bjd(curve), JD)


@pytest.mark.parametrize(
    ("reference", "scale", "system"),
    [("SOLARSYSTEM", "TDB", None), ("HELIOCENTRIC", "UTC", "HJD_UTC"), ("LOCAL", "TT", "JD_TT")],
)
def test_a_fits_header_says_where_its_clock_is(star, tmp_path, reference, scale, system):
    table = Table({"TIME": JD, "FLUX": star[1]}, meta={"TIMEREF": reference, "TIMESYS": scale})
    table.write(tmp_path / "star.fits")
    fits.setval(tmp_path / "star.fits", "TUNIT1", value="JD", ext=1)
    assert read_curve(tmp_path / "star.fits").other_dates == system


@pytest.mark.parametrize(("scale", "system"), [("tdb", None), ("utc", "JD_UTC")])
def test_astropy_s_times_say_their_scale(star, tmp_path, scale, system):
    table = Table({"time": Time(JD, format="jd", scale=scale), "flux": star[1]})
    table.write(tmp_path / "star.ecsv")
    assert read_curve(tmp_path / "star.ecsv").sources[0].other_dates == system


def test_another_file_of_the_star_may_give_the_position(star, write_table, write_fits):
    alone = read_curve(write_table(f"{PLACE}JD,flux", JD, star[1]))
    night = write_table("JD,flux", JD, star[1], name="TIC42.csv")
    (curve,) = read_stars(
        [night, write_fits({"TIME": star[0], "FLUX": star[1]}, RA_OBJ=RA, DEC_OBJ=DEC)]
    )
    np.testing.assert_allclose(bjd(curve)[-JD.size :], bjd(alone), rtol=0, atol=1e-8)


@pytest.mark.parametrize(("header", "offset"), [("MJD", 2400000.5), ("BJD", 0)])
def test_dates_of_two_kinds_are_not_joined_as_they_are(star, write_table, header, offset):
    one = write_table("JD,flux", JD, star[1], name="TIC42_a.csv")
    other = write_table(f"{header},flux", JD + 30 - offset, star[1], name="TIC42_b.csv")
    with pytest.raises(Ambiguous, match="give the star's position"):
        read_stars([one, other])


def test_a_header_outranks_a_column_called_jd_unless_it_may_mean_another(star, tmp_path):
    meta = {"TIMEREF": "SOLARSYSTEM", "TIMESYS": "TDB", "RA": RA, "DEC": DEC}
    Table({"JD": JD, "FLUX": star[1]}, meta=meta).write(tmp_path / "one.fits")
    Table({"TIME": JD, "JD": JD, "FLUX": star[1]}, meta=meta).write(tmp_path / "two.fits")
    np.testing.assert_array_equal(bjd(read_curve(tmp_path / "one.fits")), JD)
    assert read_curve(tmp_path / "two.fits", Choices("JD")).sources[0].other_dates == "JD_UTC"


def test_a_remark_that_contradicts_the_column_leaves_the_dates_unknown(star, write_table):
    curve = read_curve(write_table(f"{PLACE}# Times are BJD_TDB\njd,flux", JD, star[1]))
    assert (curve.bjd_offset, curve.other_dates) == (None, None)
    assert "choose the time system" in curve.sources[0].notes[0]


@pytest.mark.parametrize("position", ["291.04 -12 30 00", "19.4 -12 30 00", "400 10", "25:00 10"])
def test_a_position_is_not_wrapped_around_the_sky(position):
    with pytest.raises(InputError, match="A position is written"):
        Choices(position=position)
