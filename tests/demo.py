"""A running demo and its guests, for the tests and the benchmark. All listen on loopback."""

from contextlib import contextmanager

import httpx
from playwright.sync_api import expect

from tests.browser.driving import new_page, press
from tests.running import EXOVEIL, PATIENCE_SECONDS, free_port, started


@contextmanager
def demo(*, audience=False):
    """The screen's address, and the phones'."""
    port, phones = free_port(), free_port()
    options = [f"--port={port}", f"--audience-port={phones}"]
    options += ["--audience", "--address=127.0.0.1"] if audience else []
    with started([EXOVEIL, "demo", "--no-browser", *options], port) as address:
        yield address, f"http://127.0.0.1:{phones}"


def phone(link):
    """With no browser: it keeps a cookie and follows redirects."""
    options = {"follow_redirects": True, "timeout": PATIENCE_SECONDS, "trust_env": False}
    return httpx.Client(base_url=link, verify=False, **options)  # plain HTTP: load no certificates


def joined(browser, link, nickname):
    """A phone's page in a real browser."""
    page = new_page(browser)
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(link)
    page.get_by_label("Your nickname").fill(nickname)
    press(page, "Join")
    expect(page.locator("header")).to_contain_text(nickname)
    return page


def expect_scene(page, scene):
    expect(page.locator(f"main[aria-busy=false] > [data-scene={scene}]")).to_be_visible()


def step(page, scene, key="PageDown"):
    page.keyboard.press(key)
    expect_scene(page, scene)
