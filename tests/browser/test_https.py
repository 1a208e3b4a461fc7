"""A vote, over HTTPS and its websocket. Wherever a server listens, we connect to 127.0.0.1."""

import re

import pytest
from playwright.sync_api import expect

from exoveil_app.access import Role
from exoveil_app.workflows.vetting import labelling
from tests.browser import driving
from tests.proxy import nginx
from tests.running import EXOVEIL, PATIENCE_SECONDS, free_port, invited, printed, started
from tests.stars import fill_queue

TEAM = [EXOVEIL, "app", "--team", "--no-browser"]


@pytest.fixture
def page(browser):
    """Its user has accepted the certificate."""
    with browser.new_page(ignore_https_errors=True) as page:
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield page


def join_and_vote(page, address):
    fill_queue(2)
    assert page.goto(f"{address}/vet").status == 401
    with page.expect_websocket() as socket:
        page.goto(invited("vetter-1", Role.VETTER).link(address))
    assert socket.value.url.startswith(address.replace("https:", "wss:"))
    seen = driving.wait_for_candidate(page)
    page.keyboard.press("p")
    driving.wait_for_candidate(page, other_than=seen)
    assert [vote.vetter for vote in labelling.history(seen)] == ["vetter-1"]
    assert [one["secure"] for one in page.context.cookies() if "exoveil" in one["name"]] == [True]


def test_with_the_certificate_that_it_makes(page):
    port = free_port()
    with started([*TEAM, f"--port={port}"], port):
        join_and_vote(page, address := f"https://127.0.0.1:{port}")
        page.goto(invited("lead-1", Role.LEAD).link(address))
        page.get_by_role("textbox", name="Name").fill("vetter-2")
        driving.press(page, "Invite")
        (fingerprint,) = re.findall(r"(?:\w\w:){31}\w\w", printed(address))
        expect(page.get_by_role("dialog")).to_contain_text(fingerprint)


def test_behind_nginx(page, tmp_path):
    port, public = free_port(), free_port()
    address = f"https://127.0.0.1:{public}"
    options = ["--address=127.0.0.1", f"--port={port}", f"--url={address}"]
    with nginx(tmp_path, public, to_port=port), started([*TEAM, *options], port):
        join_and_vote(page, address)
        driving.go_to(page, "Search")
        past_nginxs_own_limit = b"time,flux" + b"\n" * 2**21
        file = {"name": "long.csv", "mimeType": "text/csv", "buffer": past_nginxs_own_limit}
        with page.expect_response("**/upload_file/**") as upload:
            page.locator("input[type=file]").set_input_files(file)
        assert upload.value.ok
        driving.press(page, "Sign out")
        expect(page.get_by_role("heading")).to_have_text(["Sign in"])
    assert "/join/" not in (tmp_path / "access.log").read_text()
