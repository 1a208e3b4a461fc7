import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import pytest
from sqlalchemy import select

from db import revisions, votes
from db.consensus import CHOICES, agreed
from db.database import Database
from db.steps import Trail
from db.tables import Candidate, Label, Vote

LETTERS = {"P": Label.PLANET, "E": Label.BINARY, "U": Label.UNSURE, "?": Label.DISPUTED, "": None}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        *[("", ""), ("P", "P"), ("U", "U"), ("PUU", "P"), ("PPE", "P")],
        *[("PE", "?"), ("PEU", "?"), ("PPPEE", "?"), ("PPPPEEUU", "P")],
    ],
)
def test_the_consensus_is_two_thirds_of_the_votes_that_are_not_unsure(given, expected):
    assert agreed(LETTERS[letter] for letter in given) is LETTERS[expected]


def test_any_run_of_votes_undos_notes_and_decisions_matches_a_plain_model(database, add_candidates):
    (candidate,), rng = add_candidates([0.5]), random.Random(0)
    stacks, decision = {name: [] for name in "abc"}, None
    undone = {name: [] for name in "abc"}
    with database.writing() as session:
        for step in range(200):
            name, label, act = (
                rng.choice("abc"),
                rng.choice(CHOICES[:2] + CHOICES[-1:]),
                rng.random(),
            )
            if act < 0.3:
                votes.cast(session, candidate, vetter=name, label=label, note=str(step), model_id=1)
                stacks[name].append(label)
                undone[name].clear()
            elif act < 0.4:
                votes.add_note(session, candidate, vetter=name, note=str(step))
            elif act < 0.85:
                trail, is_redo = Trail(session, name), act > 0.7
                source, target = (undone, stacks) if is_redo else (stacks, undone)
                offered = trail.steps().redo if is_redo else trail.steps().undo
                assert ([offered.label] if offered else []) == source[name][-1:]
                if offered:
                    votes.reverse(session, trail.entry(offered, is_undone=is_redo))
                    target[name].append(source[name].pop())
            else:
                decision = label if act > 0.96 else None
                votes.decide(session, candidate, lead=name, label=decision, note="")
            now = [stack[-1] for stack in stacks.values() if stack]
            sure = Counter(label for label in now if label is not Label.UNSURE)
            winners = [k for k, n in sure.items() if Fraction(n, sure.total()) >= Fraction(2, 3)]
            fallback = Label.DISPUTED if sure else Label.UNSURE if now else None
            expected = decision or next(iter(winners), fallback)
            assert session.get(Candidate, candidate).label is expected


def test_a_new_vote_outranks_ones_own_from_a_clock_that_ran_ahead(database, add_candidates):
    (candidate,) = add_candidates([0.5])
    common = {"vetter": "vetter-1", "note": "", "model_id": 1}
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    with database.writing() as session:
        session.add(Vote(candidate_id=candidate, label=Label.BINARY, created_at=tomorrow, **common))
        votes.cast(session, candidate, label=Label.PLANET, **common)
        assert session.get(Candidate, candidate).label is Label.PLANET


def test_the_sample_by_lot_includes_what_the_model_picked_first(database, add_candidates):
    ids = add_candidates([0.5] * 4)
    with database.writing() as session:
        for number, candidate in enumerate(ids):
            session.get(Candidate, candidate).lottery = number / 4
        for candidate in ids[0], ids[2], ids[3]:
            votes.cast(session, candidate, vetter="a", label=Label.PLANET, note="", model_id=1)
        votes.mark_drawn(session, ids[2])
        assert set(session.scalars(select(Candidate.id).filter_by(at_random=True))) == {
            ids[0],
            ids[2],
        }


def test_an_upgrade_keeps_votes_and_gives_copies_of_a_database_the_same_identities(tmp_path):
    def upgraded(name):
        database = Database(f"sqlite:///{tmp_path / name}")
        with database.engine.begin() as connection:
            revisions.upgrade(connection, "0001")
            for statement in OLD_ROWS:
                connection.exec_driver_sql(statement)
        database.migrate()
        with database.reading() as session:
            labels = session.scalars(select(Candidate.label).order_by(Candidate.id)).all()
            return labels, [(v.uid, v.note) for n in (1, 2) for v in votes.history(session, n)]

    labels, history = upgraded("one")
    assert labels == [Label.BINARY, Label.DISPUTED]
    assert [note for _, note in history] == ["2", "1", "4", "3"]
    assert upgraded("other") == (labels, history)


WHEN = "'2026-01-01 00:00:0{}.000000'"
OLD_ROWS = [
    "INSERT INTO stars (id, name, simulated, time_label, revision, created_at) "
    f"VALUES (1, 'star', 1, 'days', 0, {WHEN.format(0)})",
    *(
        "INSERT INTO candidates (star_id, time, duration, depth, snr, score, false_alarm_rate, "
        "is_candidate, model_id, promise, lottery, label, created_at) "
        f"VALUES (1, {time}, 1, 0.01, 9, 0.5, 0, 1, 1, 0, 0.5, 'BINARY', {WHEN.format(0)})"
        for time in (1, 2)
    ),
    *(
        "INSERT INTO votes (candidate_id, vetter, label, is_undo, note, model_id, created_at) "
        f"VALUES ({vote}, 0, '{number}', 1, {WHEN.format(number)})"
        for number, vote in enumerate(
            ["1, 'a', 'PLANET'", "1, 'a', 'BINARY'", "2, 'a', 'PLANET'", "2, 'b', 'BINARY'"], 1
        )
    ),
]
