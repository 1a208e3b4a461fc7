"""A press carries what was on screen, happens once, and says if it did not."""

import pytest
from playwright.sync_api import expect

from db.tables import Label
from exoveil_app.access import owner
from exoveil_app.workflows.rounds import organising
from exoveil_app.workflows.rounds.plans import Plan
from exoveil_app.workflows.vetting import labelling
from tests.browser import driving
from tests.running import EXOVEIL, free_port, started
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
    expect(driving.notice(page)).to_contain_text("“Start the round” was not done. Correct the")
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
