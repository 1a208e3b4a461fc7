from urllib.parse import urlparse

import pytest

from tests.browser import driving
from tests.running import invited, serving


@pytest.fixture(scope="module")
def browser():
    if not driving.chromium_path():
        pytest.skip("needs Chromium: put it on PATH, or set EXOVEIL_TEST_CHROMIUM")
    with driving.chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page that must ask nothing of any other computer."""
    page = driving.new_page(browser)
    hosts = set()
    page.on("request", lambda request: hosts.add(urlparse(request.url).hostname))
    yield page
    page.close()
    assert hosts <= {"127.0.0.1", None}


@pytest.fixture
def address():
    with serving() as address:
        yield address


@pytest.fixture
def team_address():
    with serving(team=True) as address:
        yield address


@pytest.fixture
def sign_in(browser, team_address):
    """Invites a person, and returns a browser of their own that shows `path`."""
    pages = []

    def open_as(name, role, path=""):
        pages.append(driving.signed_in(browser, invited(name, role).link(team_address)))
        pages[-1].goto(f"{team_address}/{path}")
        return pages[-1]

    yield open_as
    for page in pages:
        page.close()
