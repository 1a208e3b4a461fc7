"""A press carries what was on screen, happens once, and says if it did not."""

import pytest
from playwright.sync_api import expect

from db.tables import Label
from exoveil_app.access import Role, owner
from exoveil_app.workflows.rounds import organising
from exoveil_app.workflows.rounds.plans import Plan
from exoveil_app.workflows.vetting import labelling
from tests.browser import driving
from tests.running import EXOVEIL, free_port, invited, started
from tests.stars import fill_queue


class Line:
    """The page's connection, which can go dead unnoticed, as that of a locked phone does."""

    def __init__(self, page):
        self.sends = self.receives = True
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, socket):
        self.socket, server = socket, socket.connect_to_server()
        socket.on_message(lambda message: self.sends and server.send(message))
        server.on_message(lambda message: self.receives and socket.send(message))

    def reconnect(self):
        self.sends = self.receives = True
        self.socket.close()


def votes_on(candidate):
    return [vote.label for vote in labelling.history(candidate)]


def test_the_first_vote_after_a_restart_counts(page):
    fill_queue(3)
    port = free_port()
    command = [EXOVEIL, "app", "--no-browser", f"--port={port}"]
    line = Line(page)
    with started(command, port) as address:
        page.goto(f"{address}/vet")
        first = driving.wait_for_candidate(page)
    expect(driving.notice(page)).to_contain_text("There is no connection")
    with started(command, port):
        expect(driving.notice(page)).to_have_count(0)
        driving.settle(page)
        page.keyboard.press("e")
        second = driving.wait_for_candidate(page, other_than=first)
        line.sends = False
        page.keyboard.type("nasked as the server stopped\np")
        expect(driving.notice(page)).to_contain_text("“Planet candidate” has not reached")
    line.sends = True
    with started(command, port):
        driving.wait_for_candidate(page, other_than=second)
        expect(driving.notice(page)).to_have_count(0)
    assert (votes_on(first), votes_on(second)) == ([Label.BINARY], [Label.PLANET])
    assert labelling.history(second)[0].note == "asked as the server stopped"


@pytest.mark.parametrize("lost", ["sends", "receives"])
def test_a_vote_over_a_dead_connection_counts_once(page, address, lost):
    fill_queue(3)
    line = Line(page)
    page.goto(f"{address}/vet")
    first = driving.wait_for_candidate(page)
    driving.settle(page)
    setattr(line, lost, False)
    page.keyboard.press("v")
    page.wait_for_timeout(1500)
    line.reconnect()
    expect(page.get_by_text(f"Saved candidate {first} as stellar variability")).to_be_visible()
    expect(driving.notice(page)).to_have_count(0)
    assert votes_on(first) == [Label.VARIABILITY]
    assert labelling.label_counts() == {Label.VARIABILITY: 1, None: 2}


def test_keys_typed_ahead_wait_for_the_page_that_they_are_meant_for(page, address):
    fill_queue(3)
    page.goto(f"{address}/vet")
    first = driving.wait_for_candidate(page)
    driving.settle(page)
    page.keyboard.type("pez")
    expect(page.get_by_text(f"Undid your vote on candidate {first}: planet")).to_be_visible()
    assert votes_on(first) == [None, Label.PLANET]

    driving.wait_for_candidate(page)
    driving.settle(page)
    page.keyboard.type("unvery odd, possibly an EB", delay=60)
    second = driving.wait_for_candidate(page, other_than=first)
    expect(page.get_by_label("Note")).to_have_value("very odd, possibly an EB")
    expect(driving.notice(page)).to_have_count(0)
    assert votes_on(second) == []
    assert labelling.label_counts() == {Label.UNSURE: 1, None: 2}


def test_a_note_goes_on_after_a_restart_and_a_dialog_is_not_left_dead(page):
    fill_queue(2)
    port = free_port()
    command = [EXOVEIL, "app", "--no-browser", f"--port={port}"]
    with started(command, port) as address:
        page.goto(f"{address}/vet")
        first = driving.wait_for_candidate(page)
        page.keyboard.type("nhalf a no")
    expect(page.get_by_role("dialog")).to_contain_text("Connection error")
    with started(command, port):
        expect(page.get_by_label("Note")).to_be_focused()
        page.keyboard.type("te, I hope\nu")
        driving.wait_for_candidate(page, other_than=first)
        driving.open_dialog(page, "g")
    with started(command, port):
        expect(page.get_by_role("dialog")).to_have_count(0)
    assert [(vote.label, vote.note) for vote in labelling.history(first)] == [
        (Label.UNSURE, "half a note, I hope")
    ]


def test_a_decision_overrules_only_what_the_lead_saw(page, address):
    (candidate, _) = fill_queue(2)
    page.goto(f"{address}/rounds?view=review&candidate={candidate}")
    driving.wait_for_candidate(page)
    driving.settle(page)
    labelling.decide(candidate, Label.BINARY, by=owner())
    page.keyboard.press("p")
    expect(driving.refusal(page)).to_contain_text("has just decided on eclipsing binary")
    assert votes_on(candidate) == [Label.BINARY]


def test_an_invitation_meanwhile_leaves_a_new_round_its_people(sign_in):
    fill_queue(2)
    invited("vetter-1", Role.VETTER)
    lead = sign_in("lead-1", Role.LEAD, "rounds?view=new")
    lead.get_by_label("People").click()
    lead.get_by_role("option", name="vetter-1").click()
    lead.keyboard.press("Escape")
    lead.get_by_label("Votes each").fill("1")
    driving.settle(lead)
    invited("vetter-2", Role.VETTER)
    driving.press(lead, "Start the round")
    expect(lead.get_by_text("0 of 2 have their votes")).to_be_visible()
    (made,) = organising.newest_first()
    assert (list(organising.members(made.id)), made.votes_each) == (["vetter-1"], 1)


@pytest.mark.parametrize("apart", [60, 150, 600])
def test_a_double_click_starts_one_round(page, address, apart):
    fill_queue(4)
    page.goto(f"{address}/rounds?view=new")
    page.get_by_label("At most").fill("1")
    driving.settle(page)
    driving.double_click(page, "Start the round", apart)
    expect(page.get_by_text("0 of 1 have their votes")).to_be_visible()
    driving.settle(page)
    assert len(organising.newest_first()) == 1


def test_a_round_starts_with_what_was_typed_or_says_why_not(page, address):
    fill_queue(4)
    page.goto(f"{address}/rounds?view=new")
    page.get_by_label("Added transits").fill("250")
    driving.press(page, "Start the round")
    expect(driving.notice(page)).to_contain_text("“Start the round” was not done. Correct “Added")
    page.get_by_label("Added transits").fill("0")
    page.get_by_label("Name", exact=True).fill("Sector 14")
    page.keyboard.press("Enter")
    page.wait_for_timeout(1000)
    driving.settle(page)

    organising.create(Plan("Another lead's", count=1, votes_each=1), by=owner())
    driving.press(page, "Start the round")
    expect(driving.notice(page)).to_contain_text("because the page had changed")
    assert len(organising.newest_first()) == 1

    page.get_by_label("At most").fill("2")
    page.get_by_role("button", name="Start the round").dispatch_event("click")  # as iOS: no blur
    expect(page.get_by_text("0 of 2 have their votes")).to_be_visible()
    expect(driving.notice(page)).to_have_count(0)
    assert organising.newest_first()[0].name == "Sector 14"


def test_a_number_that_was_just_typed_cuts_no_press_short(page, address):
    page.goto(f"{address}/survey")
    for number in range(1, 13):
        page.get_by_role("textbox", name="Folder or table").fill(f"/missing-{number}-folder")
        page.get_by_role("spinbutton", name="Workers").fill(str(number))
        driving.press(page, "Start the survey")
        expect(driving.refusal(page)).to_contain_text(f"missing-{number}-folder")
