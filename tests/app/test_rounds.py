import random
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import select

from db import assignments
from db.blindness import withheld_from
from db.queue import Order
from db.steps import Steps
from db.tables import Candidate, Label, Star
from exoveil_app.access import Actor, NotAllowed, Role, owner
from exoveil_app.storage import workspace
from exoveil_app.widgets.rounds.planning import parse_numbers
from exoveil_app.workflows.rounds import board, organising, plans, voting
from exoveil_app.workflows.rounds.plans import Plan
from exoveil_app.workflows.vetting import labelling
from exoveil_core import InputError

ONE, TWO, THREE = TEAM = [Actor(f"vetter-{n}", Role.VETTER) for n in (1, 2, 3)]
PLAN = Plan("First", people=[person.name for person in TEAM], votes_each=2)


@pytest.fixture
def ids():
    """Six candidates with no arrays, best first."""
    numbers = {"time": 1, "duration": 1, "depth": 0.01, "snr": 9, "false_alarm_rate": 0}
    star = Star(name="star", simulated=True, time_label="days")
    rows = [
        Candidate(star=star, score=1 - n / 10, is_candidate=True, model_id=1, **numbers)
        for n in range(6)
    ]
    with workspace.database().writing() as session:
        session.add_all(rows)
    return [row.id for row in rows]


def start(**changes):
    return organising.create(replace(PLAN, **changes), by=owner())


def work_through(round_, person, label=Label.PLANET):
    done = []
    while position := voting.take(round_.id, by=person):
        voting.cast(round_.id, position, label, by=person)
        done.append(position)
    return done


def undo(round_, person):
    step = voting.steps(round_.id, by=person).undo
    voting.undo(round_.id, step, by=person)
    return step.number


def hidden_from(person):
    with workspace.database().reading() as session:
        return set(session.scalars(select(Candidate.id).where(withheld_from(person.name))))


def test_each_candidate_gets_its_votes_in_any_order_of_work(each_database, ids):
    round_, rng = start(), random.Random(1)
    holding = {person: voting.take(round_.id, by=person) for person in TEAM}
    assert list(holding.values()) == [1, 1, 2]
    assert voting.take(round_.id, by=THREE) == 2  # as on a reload
    while working := [person for person in TEAM if holding[person]]:
        person = rng.choice(working)
        voting.cast(round_.id, holding[person], Label.PLANET, by=person)
        holding[person] = voting.take(round_.id, by=person)
    counts = [len(labelling.history(number)) for number in ids]
    assert min(counts) == 2
    assert sum(counts) <= 2 * len(ids) + len(TEAM) - 1
    assert board.progress(round_, by=ONE).percent == 100
    assert labelling.label_counts() == {Label.PLANET: 6}


@pytest.mark.parametrize(("minutes", "order"), [(5, [2, 3, 1]), (0, [1, 2, 3])])
def test_nobody_waits_on_somebody_who_left(ids, monkeypatch, minutes, order):
    monkeypatch.setattr(assignments, "LEASE", timedelta(minutes=minutes))
    round_ = start(count=3, votes_each=1)
    assert voting.take(round_.id, by=ONE) == 1
    assert work_through(round_, TWO) == order
    assert voting.cast(round_.id, 1, Label.PLANET, by=ONE)  # late, and not lost


def test_a_skipped_item_goes_to_the_next_person(ids):
    round_ = start(votes_each=1)
    voting.take(round_.id, by=ONE)
    assert voting.take(round_.id, by=ONE, skipped=[1]) == 2
    assert voting.take(round_.id, by=TWO) == 1


def test_a_candidate_is_hidden_until_ones_own_vote_and_again_after_undo(each_database, ids):
    row = labelling.candidate(ids[0])
    labelling.cast_vote(row, Label.BINARY, by=ONE)
    round_ = start(candidate_ids=ids[:2])
    assert (hidden_from(ONE), hidden_from(owner())) == (set(ids[:2]), set())
    assert (labelling.next_in_queue(), labelling.waiting()) == (ids[2], 4)
    with pytest.raises(labelling.Withheld):
        labelling.cast_vote(row, Label.PLANET, by=TWO)

    for position in work_through(round_, ONE, Label.BINARY):
        assert not voting.cast(round_.id, position, Label.BINARY, by=ONE)
    blind = board.board(round_, by=TWO)
    assert (blind.is_partial, blind.consensus, blind.confusion.any()) == (True, {}, False)

    assert [undo(round_, ONE), undo(round_, ONE)] == [2, 1]
    assert voting.steps(round_.id, by=ONE).undo is None
    assert hidden_from(ONE) == set(ids[:2])
    assert [labelling.candidate(number).label for number in ids[:2]] == [Label.BINARY, None]
    organising.close(round_.id, by=owner())
    assert (hidden_from(ONE), labelling.next_in_queue()) == (set(), ids[1])


def test_disagreements_are_reviewed_once_they_have_their_votes(each_database, ids):
    round_ = start(count=2, votes_each=3)
    work_through(round_, ONE)
    work_through(round_, TWO, Label.BINARY)
    assert board.disagreements(round_.id, by=owner()) == {}
    voting.cast(round_.id, 1, Label.UNSURE, by=THREE)
    voting.cast(round_.id, 2, Label.PLANET, by=THREE)
    (disputed,) = board.disagreements(round_.id, by=owner())
    assert len(board.disagreements(round_.id, by=owner(), settled_too=True)) == 2
    stands = board.board(round_, by=owner())
    assert stands.consensus == {Label.DISPUTED: 1, Label.PLANET: 1}
    assert stands.confusion[0, :2].tolist() == [1, 3]
    assert stands.alpha == pytest.approx(1 - 4 / 3)

    labelling.decide(disputed, Label.BINARY, by=owner(), note="a secondary")
    assert board.disagreements(None, by=ONE) == {disputed: Label.BINARY}
    labelling.decide(disputed, None, by=owner())
    assert labelling.candidate(disputed).label is Label.DISPUTED


def test_practice_labels_nothing_and_scores_first_votes(ids):
    for number in ids[:3]:
        labelling.cast_vote(labelling.candidate(number), Label.BINARY, by=owner())
    round_ = start(is_practice=True, people=None)
    assert len(work_through(round_, ONE)) == len(work_through(round_, TWO, Label.BINARY)) == 3
    voting.cast(round_.id, 1, Label.BINARY, by=ONE)  # having seen the answer
    people = board.board(round_, by=THREE).people
    assert [(person.right, person.asked) for person in people] == [(0, 3), (3, 3)]
    assert [len(labelling.history(number)) for number in ids] == [1, 1, 1, 0, 0, 0]


def test_each_practice_draws_anew(ids):
    for number in ids:
        labelling.cast_vote(labelling.candidate(number), Label.BINARY, by=owner())
    plan = replace(PLAN, count=1, order=Order.RANDOM, is_practice=True)
    with workspace.database().reading() as session:
        assert len({plans.pick(session, plan)[0].id for _ in range(30)}) > 1


@pytest.mark.parametrize("order", list(Order))
def test_one_in_five_is_drawn_by_lot_unless_all_are(ids, order):
    lowest = min(ids, key=lambda number: labelling.candidate(number).lottery)
    work_through(start(count=5, order=order), ONE)
    drawn = [number for number in ids if labelling.candidate(number).at_random]
    assert len(drawn) == (5 if order is Order.RANDOM else 1)
    assert lowest in drawn
    assert labelling.label_counts() == {Label.PLANET: 5, None: 1}


@pytest.mark.parametrize("in_a_round", [False, True])
def test_undo_and_redo_happen_once_and_a_new_vote_ends_redo(each_database, ids, in_a_round):
    where = [start().id] if in_a_round else []
    desk = voting if in_a_round else labelling

    def vote(number, label, note=""):
        if in_a_round:
            return voting.cast(*where, number, label, by=ONE, note=note)
        return labelling.cast_vote(labelling.candidate(number), label, by=ONE, note=note)

    vote(1, Label.PLANET)
    stale = desk.steps(*where, by=ONE).undo
    vote(2, Label.BINARY, "a secondary")
    assert desk.steps(*where, by=TWO) == Steps()
    last = desk.steps(*where, by=ONE).undo
    assert (last.number, last.label) == (2, Label.BINARY)
    with pytest.raises(InputError, match=r"Nothing was undone: that vote on \w+ 1 is no longer"):
        desk.undo(*where, stale, by=ONE)
    desk.undo(*where, last, by=ONE)
    assert labelling.label_counts() == {Label.PLANET: 1, None: 5}

    again = desk.steps(*where, by=ONE).redo
    assert desk.add_note(*where, 3, "no label yet", by=ONE)
    assert not desk.add_note(*where, 3, "no label yet", by=ONE)
    desk.redo(*where, again, by=ONE)
    for repeated, step in ((desk.undo, last), (desk.redo, again)):
        with pytest.raises(InputError, match="Nothing was"):
            repeated(*where, step, by=ONE)
    assert labelling.label_counts() == {Label.PLANET: 1, Label.BINARY: 1, None: 4}
    notes = sorted([act.note for act in labelling.history(number)] for number in ids)
    assert notes == [[], [], [], [""], ["a secondary", "", "a secondary"], ["no label yet"]]

    desk.undo(*where, desk.steps(*where, by=ONE).undo, by=ONE)
    vote(3, Label.UNSURE)
    assert desk.steps(*where, by=ONE).redo is None


def test_roles_membership_and_closing_are_enforced(ids):
    round_ = start(people=[ONE.name, TWO.name])
    for forbidden in (
        lambda: organising.create(PLAN, by=ONE),
        lambda: organising.close(round_.id, by=ONE),
        lambda: organising.restaff(round_.id, None, 1, by=ONE),
        lambda: labelling.decide(ids[0], Label.PLANET, by=THREE),
        lambda: voting.take(round_.id, by=THREE),
        lambda: voting.cast(round_.id, 1, Label.PLANET, by=replace(ONE, role=Role.VIEWER)),
    ):
        with pytest.raises(NotAllowed):
            forbidden()
    with pytest.raises(InputError, match="one of these"):
        voting.cast(round_.id, 1, Label.DISPUTED, by=ONE)
    organising.restaff(round_.id, None, 2, by=owner())
    assert voting.take(round_.id, by=THREE) == 1
    organising.close(round_.id, by=owner())
    with pytest.raises(InputError, match="closed"):
        voting.cast(round_.id, 1, Label.PLANET, by=THREE)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"name": " "}, "a name"),
        ({"count": 10**6}, "10,000"),
        ({"votes_each": 4}, "3 cannot give 4"),
        ({"candidate_ids": [2, 10**12]}, "1000000000000 does not exist"),
        ({"candidate_ids": [1]}, "another open round"),
        ({"is_practice": True}, "labelled candidates"),
        ({"added": 1, "shows_verdict": True}, "hides the verdict"),
        ({"added": 1}, "Only 0 of 1 transits"),
    ],
)
def test_a_bad_plan_is_refused_and_leaves_nothing(ids, changes, cause):
    start(count=1)
    with pytest.raises(InputError, match=cause):
        start(**changes)
    assert len(organising.newest_first()) == 1


def test_a_list_of_numbers_is_read_as_people_type_it():
    assert parse_numbers(" 3,5 - 7;9\n12–13,") == [3, 5, 6, 7, 9, 12, 13]
    for text in ("", "7-5", "1.5", "KIC 1", "1-9999999999"):
        with pytest.raises(InputError):
            parse_numbers(text)
