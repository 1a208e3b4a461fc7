import csv
import io
import random
from dataclasses import replace

import pytest

from db.tables import Label
from exoveil_app.access import Actor, NotAllowed, Role, owner
from exoveil_app.exporting.spreadsheets import guarded, unguarded
from exoveil_app.workflows.candidates import labels
from exoveil_app.workflows.vetting import labelling
from exoveil_core import InputError
from exoveil_core.curves.lightcurve import select_rows
from tests.running import run
from tests.signals import add_star
from tests.stars import one_transit, queue

NOTE = '=SUM(A1), "deep";@x\n# 2 – très\n\n- net'


@pytest.fixture
def other_laptop(tmp_path, monkeypatch):
    """Exports this one's labels, and carries on with an empty SQLite database."""

    def move():
        (tmp_path / "labels.csv").write_bytes(labels.export_labels(by=owner()))
        monkeypatch.setenv("EXOVEIL_HOME", str(tmp_path / "other"))
        monkeypatch.delenv("EXOVEIL_DATABASE_URL", raising=False)
        return tmp_path / "labels.csv"

    return move


def vote(candidate_id, label, name="vetter-1", note=""):
    labelling.cast_vote(
        labelling.candidate(candidate_id), label, by=Actor(name, Role.VETTER), note=note
    )


def history(candidate_id):
    keys = "uid", "created_at", "vetter", "label", "is_undo", "is_decision", "is_note", "note"
    return [[getattr(one, key) for key in keys] for one in labelling.history(candidate_id)]


def rewrite(file, change=lambda row: row, **dialect):
    rows = list(csv.reader(io.StringIO(file.read_bytes().decode("utf-8-sig"), newline="")))
    with file.open("w", newline="") as saved:
        csv.writer(saved, **dialect).writerows([rows[0], *map(change, rows[1:])])


def test_two_laptops_merge_although_their_ids_and_axes_differ(each_database, other_laptop):
    first, second = add_star("KIC 1", [2200, 2300])
    vote(first, Label.PLANET, "+007", NOTE)
    vote(second, Label.BINARY)
    one = Actor("vetter-1", Role.VETTER)
    labelling.undo(labelling.steps(by=one).undo, by=one)
    labelling.add_note(first, "and a note", by=one)
    labelling.decide(second, Label.OTHER, by=owner(), note="1/2")
    before, file = [history(first), history(second)], other_laptop()

    add_star("KIC 2", [2200])
    late, early = add_star("KIC 1", [133.01, 32.99], bjd_offset=2457000.0)
    assert labels.import_labels(file, by=owner()) == labels.Merged(5, 0, 0)
    assert [history(early), history(late)] == before
    vote(early, Label.BINARY, "vetter-2")
    assert [labelling.candidate(n).label for n in (early, late)] == [Label.DISPUTED, Label.OTHER]
    exported = labels.export_labels(by=owner())
    assert labels.import_labels(file, by=owner()) == labels.Merged(0, 0, 5)
    assert labels.export_labels(by=owner()) == exported


def test_a_label_waits_for_its_candidate_and_travels_on_meanwhile(other_laptop):
    vote(queue(one_transit())[0], Label.PLANET)
    file = other_laptop()
    assert labels.import_labels(file, by=owner()) == labels.Merged(0, 1, 0)
    assert labels.export_labels(by=owner()) == file.read_bytes()
    assert labelling.candidate(queue(one_transit())[0]).label is Label.PLANET
    assert labels.waiting_count() == 0


def test_a_star_with_no_name_is_known_by_its_data(other_laptop):
    curve, namesake = (replace(one_transit(n), star="lc", bjd_offset=None) for n in (1, 2))
    vote(queue(curve)[0], Label.PLANET)
    file = other_laptop()
    part = replace(select_rows(curve, curve.time > 9), star="renamed")
    ids = queue(namesake) + queue(part)
    labels.import_labels(file, by=owner())
    assert [labelling.candidate(n).label for n in ids] == [None, Label.PLANET]


def test_each_laptop_may_keep_another_transit_of_one_planet(other_laptop):
    vote(add_star("KIC 1", [100], dips=9, repeat_period=7.0)[0], Label.PLANET)
    file = other_laptop()
    (same,) = add_star("KIC 1", [170.02], dips=9, repeat_period=7.001)
    labels.import_labels(file, by=owner())
    assert labelling.candidate(same).label is Label.PLANET


def test_a_file_that_a_spreadsheet_saved_again(other_laptop):
    (one,) = add_star("KIC 1", [100.123456])
    vote(one, Label.PLANET, note=NOTE)
    before, file = history(one), other_laptop()
    rewrite(
        file, lambda r: [*r[:2], "2454933,123", r[3].title(), *r[4:11], "", "12", ""], delimiter=";"
    )
    (same,) = add_star("KIC 1", [100.123456])
    labels.import_labels(file, by=owner())
    assert history(same) == before


def test_typed_rows_need_four_columns_and_count_once(each_database, tmp_path):
    (one,) = add_star("KIC 1", [100])
    (tmp_path / "typed.csv").write_text(
        "Star,Time (BJD),Label,Vetter\nkic1,2454933,unsure,vetter-1\n"
    )
    merged = [labels.import_labels(tmp_path / "typed.csv", by=owner()) for _ in range(2)]
    assert merged == [labels.Merged(1, 0, 0), labels.Merged(0, 0, 1)]
    assert labelling.candidate(one).label is Label.UNSURE


def test_a_name_in_another_case_is_no_second_vote(each_database, tmp_path):
    (one,) = add_star("KIC 1", [100])
    vote(one, Label.BINARY, "Vetter 1")
    vote(one, Label.PLANET, "vetter-2")
    (tmp_path / "typed.csv").write_text(
        "star,time_bjd,label,vetter\nKIC 1,2454933,eclipsing binary,vetter1\n"
    )
    labels.import_labels(tmp_path / "typed.csv", by=owner())
    assert labelling.history(one)[0].vetter == "Vetter 1"
    assert labelling.candidate(one).label is Label.DISPUTED


@pytest.mark.parametrize(
    ("column", "cell"),
    [(0, "7"), (1, "Vega"), (2, "2.45E+6x"), (2, "100"), (3, "disputed"), (3, ""), (4, ""),
     (5, "x" * 2001), (6, "veto"), (7, "01/02/2026"), (8, "1e99"), (9, "maybe"), (12, "-3")],
    ids=lambda value: str(value)[:10],
)  # fmt: skip
def test_a_bad_row_rejects_the_file_by_its_line(other_laptop, column, cell):
    first, second = add_star("KIC 1", [100, 200])
    vote(first, Label.PLANET, note="two\nlines")
    vote(second, Label.BINARY)
    file = other_laptop()
    rewrite(file, lambda row: row if row[5] else [*row[:column], cell, *row[column + 1 :]])
    with pytest.raises(InputError, match=r"Nothing was imported from labels\.csv: line 4 has"):
        labels.import_labels(file, by=owner())
    assert labels.waiting_count() == 0


@pytest.mark.parametrize(
    "row", ['KIC 1,2454933,unsure,vetter-1,"open', "KIC one", "#1,2,unsure,a,"]
)
def test_no_row_is_passed_over(tmp_path, row):
    good = "KIC 2,2454933,unsure,vetter-1,\n"
    (tmp_path / "typed.csv").write_text(f"star,time_bjd,label,vetter,note\n{row}\n{good}")
    with pytest.raises(InputError, match="line 2 has"):
        labels.import_labels(tmp_path / "typed.csv", by=owner())


def test_history_is_not_rewritten_and_only_a_lead_imports(tmp_path):
    vote(add_star("KIC 1", [100])[0], Label.PLANET)
    file = tmp_path / "labels.csv"
    assert run("labels", "export", file).returncode == 0
    assert run("labels", "import", file).stdout == "Added 0; 1 already here.\n"
    with pytest.raises(NotAllowed):
        labels.import_labels(file, by=Actor("vetter-1", Role.VETTER))
    file.write_text(file.read_text().replace("planet candidate", "unsure"))
    with pytest.raises(InputError, match="line 2 changes a vote"):
        labels.import_labels(file, by=owner())


def test_any_text_is_no_formula_and_comes_back():
    draw = random.Random(0)
    for _ in range(20_000):
        text = "".join(draw.choices("=+-@'\"; \t\n1./a", k=draw.randrange(7)))
        cell = guarded(text)
        assert unguarded(cell) == text
        parts = cell.replace("\t", ";").replace("\n", ";").split(";")
        assert not any(part.lstrip(' "').startswith(tuple("=+-@")) for part in parts)
