import json
import os
import sqlite3
import sys
from dataclasses import replace

import numpy as np
import pytest

from exoveil_app.storage import workspace
from exoveil_app.workflows.vetting import labelling
from exoveil_core.curves.lightcurve import select_rows
from tests.holdings import publish_kepler_9000
from tests.running import run


@pytest.mark.installed
def test_search_prints_json_and_stores_nothing(star, write_csv, home):
    flux = np.where(np.arange(star.time.size) % 500 == 7, np.nan, star.flux)
    done = run("search", write_csv(replace(star, flux=flux)), "--json")
    assert (done.returncode, done.stderr) == (0, "")
    (record,) = json.loads(done.stdout)["stars"]
    assert (record["star"], record["start_bjd"], record["simulated"]) == ("lc", None, False)
    assert record["ignored_rows"] == np.isnan(flux).sum()
    (event,) = [event for event in record["events"] if abs(event["time"] - 15) < 0.05]
    assert event["candidate"] is True
    assert event["time_bjd"] is None
    assert event["duration_hours"] == pytest.approx(12, rel=0.15)
    assert event["depth_ppm"] == pytest.approx(4000, rel=0.15)
    assert 0 < event["depth_ppm_error"] < 400
    assert event["snr"] > 10
    assert 0 < event["score"] <= 1
    assert event["false_alarms_per_1000_days"] >= 0
    assert not home.exists()


def test_a_refusal_is_one_line_on_standard_error_and_status_1(tmp_path):
    (tmp_path / "empty.csv").touch()
    done = run("search", tmp_path / "empty.csv", "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.count("\n") == 1
    assert "empty.csv" in done.stderr


@pytest.mark.parametrize("fault", ["missing", "truncated", "constant", "too short"])
def test_a_bad_file_is_named_in_one_sentence(exoveil, star, write_csv, tmp_path, fault):
    path = tmp_path / "bad.csv"
    if fault == "truncated":
        path.write_bytes(b"SIMPLE  =                    T")
    elif fault == "constant":
        write_csv(replace(star, flux=np.ones(star.time.size)), path.name)
    elif fault == "too short":
        write_csv(select_rows(star, np.arange(4)), path.name)
    assert "bad" in exoveil("search", path, refused=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search"], "Give a light-curve file"),
        (["search", "--example", "comet"], "0 examples match"),
        (["search", "--example", "spotted", "--add-transit", 9000, 5, 500], "no data at 9000"),
        (["search", "--example", "spotted", "--add-transit", 20, 0, 500], "must last"),
        (["search", "--example", "spotted", "--add-transit", 20, 5, "nan"], "depth"),
        (["search", "--example", "spotted", "--add-transit", 20, 5, 500, "--save"], "--save"),
        (["search", "--example", "spotted", "--model", "no-such-folder"], "no-such-folder"),
        (["search", "--example", "spotted", "--device", "abacus"], "abacus"),
        (["completeness", "--example", "spotted", "--stellar-radius", -1], "radius"),
        (["train", "no-such-folder", "--output", "unused"], "no-such-folder"),
        (["models", "promote", 7], "no model 7"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(exoveil, arguments, cause):
    assert cause in exoveil(*arguments, refused=True)


def test_simulated_stars_and_added_transits_are_marked(exoveil):
    arguments = ["search", "--example", "spotted", "--add-transit", 20, 10, 5000]
    (record,) = json.loads(exoveil(*arguments, "--json"))["stars"]
    assert record["simulated"] is True
    assert record["added_transit"] == pytest.approx(
        {"time": 20, "duration_hours": 10, "depth_ppm": 5000}
    )
    assert {round(event["time"]) for event in record["events"] if event["added"]} == {20}
    table = exoveil(*arguments)
    assert "(simulated star)" in table
    assert "The added transit was found" in table


def test_a_real_transit_is_not_credited_to_one_that_was_added(exoveil):
    arguments = ["search", "--example", "spotted", "--add-transit", 41.3, 10, 1]
    (record,) = json.loads(exoveil(*arguments, "--json"))["stars"]
    assert not any(event["added"] for event in record["events"])
    said = " ".join(exoveil(*arguments).split())
    assert "was missed" in said and "a dip of its own at 41." in said


def test_save_fills_the_queue_once_and_names_stay_text(exoveil, star, write_csv):
    path = write_csv(star, "[bold]x:star:.csv")
    assert "[bold]x:star:" in exoveil("search", path, "--save")
    waiting = labelling.label_counts()[None]
    assert f"0 new in the queue, {waiting} already there" in exoveil("search", path, "--save")
    assert exoveil("models") == "Model 1 (in service): shipped with ExoVeil\n"


def test_completeness_gives_planet_sizes_only_with_a_stellar_radius(exoveil, star, write_csv):
    path = write_csv(select_rows(star, star.time < 12))
    (unknown,) = json.loads(exoveil("completeness", path, "--json"))["stars"]
    assert unknown["earth_radii"] is None
    assert np.mean(unknown["recovered"][-1]) > np.mean(unknown["recovered"][0])
    assert "?" not in exoveil("completeness", path, "--stellar-radius", 0.5)


def test_a_newer_database_is_refused(exoveil, home):
    home.mkdir()
    with sqlite3.connect(workspace.database_file()) as newer:
        newer.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    newer.close()
    assert "newer ExoVeil" in exoveil("models", refused=True)


def test_a_home_that_is_no_folder_is_refused(exoveil, home):
    home.touch()
    assert "Cannot keep data" in exoveil("models", refused=True)


def test_a_star_is_fetched_by_name_and_then_searched_offline(exoveil, mast):
    publish_kepler_9000(mast)
    listed = exoveil("fetch", "Kepler-9000", "--list")
    assert "Kepler-9000 = KIC 500 = TIC 900" in listed
    assert (listed.count("not chosen"), mast.downloads) == (2, [])
    wanted = ["Kepler-9000", "--quarters", "2", "--all-missions", "--json"]
    (record,) = json.loads(exoveil("fetch", *wanted))["stars"]
    cached = [product["segment"] for product in record["products"] if product["path"]]
    assert cached == ["Kepler quarter 2", "TESS sector 14", "TESS sector 15"]

    mast.status = 503
    (record,) = json.loads(exoveil("search", "kic500", *wanted))["stars"]
    assert (record["star"], record["aliases"]) == ("KIC 500", ["TIC 900"])
    assert [file["time_system"] for file in record["files"]] == ["BKJD", "BTJD", "BTJD"]
    best = record["events"][0]
    assert best["time_bjd"] == pytest.approx(2454833 + 180, abs=0.05)
    assert (best["repeats"], best["known"]["status"]) == (False, "not checked")


@pytest.mark.parametrize(
    "typo", ["TIC900.fits", "downlaods", "stars/Kepler-9000", "900", "x" * 300]
)
def test_a_mistyped_path_is_never_sent_to_the_archive(exoveil, mast, typo):
    assert "no such file" in exoveil("search", "Kepler-9000", typo, refused=True)
    assert mast.requests == []


def test_an_unusual_name_is_asked_for_on_request(exoveil, mast):
    assert "no such star" in exoveil("completeness", "--star", "Vega", refused=True)
    assert mast.requests[0]["params"]["input"] == "Vega"


def test_flags_settle_an_ambiguous_file(exoveil, star, tmp_path):
    columns = [star.flux, star.flux, star.time + 1400, (star.flux - 1) * 1000]
    np.savetxt(path := tmp_path / "dump.txt", np.column_stack(columns))
    assert "--flux-column" in exoveil("search", path, refused=True)
    flags = ["--time-column", 3, "--flux-column", 4, "--unit", "PPT", "--time-system", "btjd"]
    assert "column 4 (as ppt) against column 3 (time system: BTJD)" in exoveil(
        "search", path, *flags
    )
    (record,) = json.loads(exoveil("search", path, *flags, "--json"))["stars"]
    (event,) = [event for event in record["events"] if abs(event["time_bjd"] - 2458415) < 0.05]
    assert event["depth_ppm"] == pytest.approx(4000, rel=0.15)


def test_keep_going_passes_a_bad_file(exoveil, star, write_csv, tmp_path):
    write_csv(star)
    write_csv(select_rows(star, np.arange(4)), "short.csv")
    (tmp_path / "notes.txt").write_text("Observed on Tuesday")
    assert "notes.txt" in exoveil("search", tmp_path, refused=True)
    found = json.loads(exoveil("search", tmp_path, "--keep-going", "--json"))
    assert [record["star"] for record in found["stars"]] == ["lc"]
    measured = json.loads(exoveil("completeness", tmp_path / "short.csv", "--keep-going", "--json"))
    assert measured == {"stars": []}


def test_a_repeating_signal_counts_as_one_candidate(exoveil):
    assert "(simulated star): 1 candidate and" in exoveil("search", "--example", "binary")


def test_a_search_imports_no_library_that_it_does_not_use(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = run("search", "--example", "spotted")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and {"torch", "xgboost.core"} <= imported
    assert not imported & {"sklearn.base", "pandas", "streamlit", "lightkurve", "matplotlib"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_names_that_are_not_text_are_stored_and_shown_spelt_out(star, write_csv, tmp_path):
    odd = os.fsdecode(b"caf\xe9\x1b[2J")
    (folder := tmp_path / odd).mkdir()
    write_csv(star).rename(folder / f"{odd}.csv")
    (folder / f"{odd}.txt").write_text("junk")
    (listed := tmp_path / f"{odd}.csv").write_text("star,epoch_bjd\nTIC 1,2458400\n")
    for command in (
        ("search", folder, "--save", "--keep-going"),
        ("catalogue", "import", listed),
        ("backup", folder),
    ):
        done = run(*command)
        assert done.returncode == 0 and r"caf\xe9\x1b[2J" in done.stdout
        assert "\x1b" not in done.stdout + done.stderr


def test_files_are_named_as_one_star(star, write_csv, tmp_path):
    for name, rows in (("mystar_s1.csv", star.time < 20), ("mystar_s2.csv", star.time >= 20)):
        write_csv(select_rows(star, rows)).rename(tmp_path / name)
    done = run("search", *tmp_path.glob("mystar*"), "--name", "My star", "--json")
    (record,) = json.loads(done.stdout)["stars"]
    assert (record["star"], len(record["files"])) == ("My star", 2)
