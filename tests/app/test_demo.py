import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from exoveil_app.demo import scenes
from exoveil_app.demo.phones import Phones, serve
from exoveil_app.demo.rates import Rate
from exoveil_app.figures.svg import Chart
from exoveil_app.workflows.demo import preparing, studies
from exoveil_app.workflows.demo.exhibits import FAMOUS, HIDING, TOUR, simulated
from exoveil_app.workflows.demo.game import QUESTIONS
from exoveil_app.workflows.demo.room import LONGEST_SILENCE, Room
from exoveil_app.workflows.demo.show import HOURS, SCENES, Show
from exoveil_core import InputError
from exoveil_core.curves.choices import BKJD
from tests import demo
from tests.holdings import PLACE, mission_file, span

LINK = "http://127.0.0.1:8600"


@pytest.fixture(scope="module")
def loaded():
    show = Show(simulated(), LINK, places=40)
    show.loading.result()
    return show


@pytest.fixture
def show(loaded):
    loaded.act("reset")
    return loaded


@pytest.fixture
def phones(show):
    return Phones(show)


@pytest.fixture
def join(phones):
    listener = socket.create_server(("127.0.0.1", 0))
    link, server = f"http://127.0.0.1:{listener.getsockname()[1]}", serve(phones, listener)

    def phone(nickname=None):
        client = demo.phone(link)
        if nickname:
            assert client.post("/join", data={"nickname": nickname}).status_code == 200
        return client

    yield phone
    server.should_exit = True


def vote(phone, question, answer):
    return phone.post("/vote", data={"question": question, "answer": answer})


def test_the_first_slides_and_the_lobby_need_no_model():
    show = Show(simulated(), LINK)
    drawn = {}
    for scene in dict.fromkeys(SCENES):
        show.act("go", scene)
        drawn[scene] = "Loading the model" not in scenes.render(show)
    assert [scene for scene in drawn if drawn[scene]] == ["title", "star", "lobby"]


def test_every_scene_says_that_its_stars_are_simulated(show):
    for _ in range(len(SCENES) + QUESTIONS):
        assert "Simulated star" in scenes.render(show)
        show.act("next")
    assert "no votes" in scenes.render(show)


def test_each_study_is_of_the_dip_that_its_story_tells_of(show):
    for study in show.studies.by_part.values():
        assert study.exhibit.is_planet == bool(study.case.curve.added_transits)
        if study.exhibit.time:
            assert study.case.event.time == pytest.approx(study.exhibit.time, abs=0.2)


def test_a_hidden_neptune_is_found_and_half_an_earth_is_not(show):
    for place in range(3):
        neptune, tiny = (studies.hide(show.cast[HIDING], size, 8, place) for size in (3.9, 0.5))
        added, event = neptune.recovery.added, neptune.recovery.event
        assert added.depth == pytest.approx(1.19 * (3.9 / 109.08) ** 2, rel=0.02)
        assert event.is_candidate and event.depth == pytest.approx(added.depth, rel=0.15)
        assert not tiny.recovery.is_recovered


def test_the_planets_of_kepler_167_are_not_credited_to_the_visitor(show, shared_data, monkeypatch):
    list(preparing.prepare(shared_data / "stars/kepler-167", lambda _: None))
    host = preparing.exhibits(pytest.fail)[HIDING]
    monkeypatch.setattr(show, "cast", {**show.cast, HIDING: host})
    show.act("go", "hide")
    show.act("size", 0)
    show.act("length", len(HOURS) - 1)
    for dip in studies.study(replace(host, time=None)).case.star_events:
        monkeypatch.setattr(studies, "_hiding_places", lambda _, time=dip.time: [time])
        show.act("move")
        assert "only a dip of the star's own" in scenes.render(show)


def test_a_phone_learns_nothing_before_the_answer_and_cannot_vote_after_it(show, join):
    phone = join("guest-1")
    vote(phone, 0, "planet")
    show.act("go", "question")
    study, room = show.asked(show.visit)[0], show.visit.room
    vote(phone, 1, "planet")
    assert room.tally(0).total == room.tally(1).total == 0
    vote(phone, 0, "planet")
    asked = vote(phone, 0, "other").text
    assert room.tally(0) == (0, 1)
    for page in (asked, scenes.render(show)):
        assert "added transit" not in page and study.exhibit.story[-20:] not in page
    show.act("next")
    answered = vote(phone, 0, "planet").text
    assert room.tally(0) == (0, 1)
    assert "came too late" in answered and "came too late" not in vote(phone, 0, "other").text
    assert study.exhibit.story[-20:] in answered and "Simulated star" in answered
    assert ("added transit" in answered) == study.exhibit.is_planet
    assert ("Right!" in answered) != study.exhibit.is_planet


def test_an_unchanged_page_is_not_sent_again(show, join):
    phone = join("guest-1")
    seen = re.search(r'data-version="(\d+)"', phone.get("/").text)[1]
    assert phone.get(f"/?seen={seen}").status_code == 204
    show.act("go", "question")
    assert "Planet or not?" in phone.get(f"/?seen={seen}").text


def test_a_guest_reaches_nothing_else(show, join):
    phone, stranger = join("guest-1"), join()
    for path in ("/vet", "/static/", "/_stcore/health", "/_stcore/upload_file/a/b", "/media/a"):
        assert phone.get(path).status_code == phone.put(path).status_code == 404
    assert stranger.post("/join", files={"nickname": b"0" * 2000}).status_code == 413
    assert vote(phone, "x", "planet").status_code == vote(phone, 0, "maybe").status_code == 400
    show.act("go", "question")
    assert '<path class="dots"' not in vote(stranger, 0, "planet").text
    assert show.visit.room.tally(0).total == 0


@pytest.mark.parametrize(
    "sent", [b"", b"POST /join HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nnick"]
)
def test_a_phone_that_falls_silent_is_let_go(join, monkeypatch, sent):
    monkeypatch.setattr("exoveil_app.demo.phones.LONGEST_CONNECTION", 0.1)
    with socket.create_connection(("127.0.0.1", join().base_url.port), 60) as silent:
        silent.sendall(sent)
        with suppress(ConnectionResetError):
            assert silent.recv(100) == b""


def test_a_nickname_stays_text_and_the_presenter_can_remove_it(show, join):
    phone = join('<i>"*x*"</i>')
    show.act("go", "lobby")
    for page in (scenes.render(show), phone.get("/").text):
        assert "&lt;i&gt;" in page and "<i>" not in page
    show.act("remove", '<i>"*x*"</i>')
    assert "Your nickname" in phone.get("/").text


@pytest.mark.parametrize(
    ("nickname", "cause"),
    [(" ", "1 to 16"), ("x" * 17, "1 to 16"), ("\u202e\0", "1 to 16"), (" GUEST-1 ", "already")],
)
def test_a_bad_nickname_is_explained(join, nickname, cause):
    join("guest-1")
    refused = join().post("/join", data={"nickname": nickname})
    assert refused.status_code == 400 and cause in refused.text


def test_the_room_is_never_overfull():
    room = Room(30)
    with ThreadPoolExecutor(8) as pool:
        joins = [pool.submit(room.join, str(n), f"guest-{n}") for n in range(50)]
    assert sum(isinstance(one.exception(), InputError) for one in joins) == 20
    assert len(room.guests) == 30


def filled(room, address):
    return [room.join(f"{address}-{n}", f"{address}-{n}", address) for n in range(room.places)]


def test_one_address_that_fills_the_room_keeps_nobody_else_out():
    room = Room(10)
    filled(room, "hog")
    for number in range(9):
        room.join(str(number), f"guest-{number}", f"phone-{number}")
        with pytest.raises(InputError, match="full"):
            room.join("again", "again", "hog")
    assert [guest.nickname for guest in room.guests[:2]] == ["hog-0", "guest-0"]
    with pytest.raises(InputError, match="full"):
        room.join("late", "late", "phone-9")


def test_behind_one_router_only_those_who_left_without_playing_give_up_their_places():
    room = Room(4)
    player, watcher, *_ = guests = filled(room, "router")
    room.vote(player, 0, True)
    for guest in guests:
        guest.heard_at -= LONGEST_SILENCE + 1
    room.hear_from("router-1")
    newcomers = [room.join(name, name, "router") for name in ("first", "second")]
    with pytest.raises(InputError, match="full"):
        room.join("third", "third", "router")
    assert room.guests == [player, watcher, *newcomers]


def test_a_form_that_is_sent_twice_takes_one_place(show, join):
    form = {"nickname": "guest-1", "ticket": re.search(r'value="(\w+)"', join().get("/").text)[1]}
    for phone in (join(), join()):  # the first answer, and its cookie, never arrived
        assert "You are in" in phone.post("/join", data=form).text
    assert len(show.visit.room.guests) == 1


def play(show, answers):
    """Each phone says the truth, its opposite or nothing: True, False or None for each question."""
    show.act("go", "question")
    for number, study in enumerate(show.asked(show.visit)):
        for phone, truthful in answers.items():
            if truthful[number] is not None:
                is_planet = study.exhibit.is_planet == truthful[number]
                vote(phone, number, "planet" if is_planet else "other")
        show.act("next")
        show.act("next")


def test_removing_a_guest_changes_no_answer_that_was_shown(show, join):
    phones = [join(f"guest-{number}") for number in range(3)]
    play(show, {phone: [phone is not phones[0]] * QUESTIONS for phone in phones})
    before = show.scores(show.visit)
    show.act("remove", "guest-1")
    show.act("remove", "guest-2")
    after = show.scores(show.visit)
    assert (after.played, after.voters) == (before.played, QUESTIONS)
    assert after.ranking() == [("guest-0", 0)]
    assert "no longer in the game" in phones[1].get("/?seen=1").text
    assert "did not count" in vote(phones[2], 0, "planet").text


def test_a_guest_is_judged_only_on_what_they_voted_on(show, join):
    watcher, latecomer = join("watcher"), join("latecomer")
    play(show, {latecomer: [None] * (QUESTIONS - 2) + [True] * 2})
    assert "You did not vote" in watcher.get("/").text
    assert "You got <b>2</b> of 2" in latecomer.get("/").text
    for phone in (watcher, latecomer):
        assert "beat you" not in phone.get("/").text
    assert "watcher" not in scenes.render(show)


def test_a_press_runs_ahead_through_slides_but_not_into_an_answer_or_past_it(show):
    seen = show.view
    for _ in range(SCENES.index("question")):
        show.press("next", None, seen)
    for is_answered in (False, True):
        with pytest.raises(InputError, match="just changed"):
            show.press("next", None, seen)
        assert (show.visit.question, show.view.is_answered) == (0, is_answered)
        show.press("next", None, seen := show.view)
    show.press("reset", None, seen)
    with pytest.raises(InputError, match="started again"):
        show.press("reset", None, seen)


def test_a_rate_allows_its_burst_and_then_its_pace():
    now = 0.0
    rate = Rate(per_second=4, burst=20, clock=lambda: now)
    assert sum(rate.allows("one") for _ in range(100)) == 20
    assert rate.allows("other")
    now = 2.0
    assert sum(rate.allows("one") for _ in range(100)) == 8


def test_a_hasty_phone_is_slowed_and_its_neighbour_is_not(phones, join):
    phones.of_guest.clock = lambda: 0.0
    hasty, neighbour = join("guest-1"), join()
    assert [hasty.get("/").status_code for _ in range(21)][-2:] == [429, 429]
    assert "You are in" in neighbour.post("/join", data={"nickname": "guest-2"}).text


@pytest.mark.parametrize("is_right", [True, False])
def test_the_room_is_scored_and_the_model_follows_its_votes(show, home, is_right):
    room = show.visit.room
    guests = [room.join(str(number), f"guest-{number}") for number in range(30)]
    show.visit.questions = ["clear", "lively", "shallow", "binary", "pixel", "granules"]
    show.act("go", "question")
    for number, study in enumerate(show.asked(show.visit)[:-1]):
        for guest in guests:
            is_truthful = is_right == (guest is not guests[-1])
            show.vote(guest, number, study.exhibit.is_planet == is_truthful)
        show.act("next")
        show.act("next")
    show.act("next")
    scores = show.scores(show.visit)
    assert (len(scores.played), scores.voters) == (5, 5 * is_right)
    assert scores.ranking()[0] == ("guest-0" if is_right else "guest-29", 5)
    lesson = show.lesson(scores).result()
    moved = [
        (after - one.study.case.event.planet_probability) * (1 if one.tally.says_planet else -1)
        for one, after in zip(scores.played, lesson.chances, strict=True)
    ]
    assert lesson.labels == 150 and min(moved) > -0.02 and sum(moved) > 0.1
    assert not home.exists()


def test_alone_a_vote_shows_the_answer(loaded):
    show = Show(loaded.cast)
    show.studies = loaded.studies
    show.act("vote", "planet")
    assert show.visit.scene == "title"
    show.act("go", "question")
    show.act("vote", "planet")
    show.act("vote", "other")
    assert (show.visit.question, show.visit.room.tally(0)) == (0, (1, 0))
    assert show.asked(show.visit)[0].exhibit.story[-20:] in scenes.render(show)


def test_a_chart_puts_points_where_its_ticks_say():
    x = np.array([0.0, 10, 20, 30, 200, 210])
    chart = Chart(x, x / 100, x_label="a < b", y_label="y", size=(1000, 500))
    chart.line(x, x / 100, "model")
    drawing = ElementTree.fromstring(chart.svg("test"))
    ticks = {text.text: text.attrib for text in drawing.iter("text")}
    _, _, after_the_gap = drawing.find(".//path[@class='line model']").get("d").split("M")
    place = [float(part) for part in after_the_gap.split()[0].split(",")]
    assert place == pytest.approx([float(ticks["200"]["x"]), float(ticks["2"]["y"])], abs=0.6)


def test_famous_stars_from_a_folder(exoveil, shared_data, home):
    assert exoveil("demo", "--prepare", shared_data / "stars").count("Kept") == len(FAMOUS)
    assert list(home.iterdir()) == [home / "demo"]
    show = Show(preparing.exhibits(pytest.fail))
    show.loading.result()
    for part, famous in FAMOUS.items():
        assert not show.cast[part].curve.simulated
        if study := show.studies.by_part.get(part):
            bjd = study.case.event.time + study.case.curve.bjd_offset
            assert bjd == pytest.approx(famous.bjd, abs=0.1)
    assert "Simulated" not in scenes.render(show)


def test_a_famous_star_from_the_archive_and_stand_ins_for_the_rest(exoveil, mast, home):
    star, file = FAMOUS[TOUR].star, "kplr003239945-2010078095331_llc.fits"
    content = mission_file(star, 410, QUARTER=4)
    mast.publish(star, "Kepler", 4, file, content, at=PLACE, mjd=span(410, BKJD))
    said = exoveil("demo", "--prepare")
    assert said.count("Kept") == 1 and "Simulated stars stand in" in said
    cast = preparing.exhibits(pytest.fail)
    assert [part for part in cast if not cast[part].curve.simulated] == [TOUR]

    kept, warnings = home / "demo/tour.npz", []
    kept.write_bytes(kept.read_bytes()[:500])
    assert preparing.exhibits(warnings.append)[TOUR].curve.simulated
    assert "damaged" in warnings[0]


def test_refusals(exoveil, tmp_path, write_csv, star):
    assert "--prepare" in exoveil("demo", tmp_path, refused=True)
    assert "--audience" in exoveil("demo", "--address=127.0.0.1", refused=True)
    assert "no such folder" in exoveil("demo", "--prepare", tmp_path / "none", refused=True)
    assert "none of the" in exoveil("demo", "--prepare", write_csv(star).parent, refused=True)


def test_a_taken_port_is_explained(exoveil):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        options = "--address=127.0.0.1", f"--audience-port={taken.getsockname()[1]}"
        assert "in use" in exoveil("demo", "--audience", *options, refused=True)
