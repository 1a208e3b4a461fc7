"""Steps in a stock Firefox, by WebDriver BiDi: https://www.w3.org/TR/webdriver-bidi/

Playwright needs its own build of Firefox, and Selenium a driver that it downloads.
"""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.running import PATIENCE_SECONDS

ENTER = "\ue006"
# Without names or a proxy, Firefox reaches only the loopback address that a test gives it.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # no DNS over HTTPS either
    "network.proxy.type": 0,
    "network.connectivity-service.enabled": False,
    "network.captive-portal-service.enabled": False,
}
# The first element that matches and holds the text, inside components too.
FIND = """function find(selector, text = "", root = document) {
    const here = [...root.querySelectorAll(selector)].find(e => e.textContent.includes(text));
    const roots = [...root.querySelectorAll("*")].flatMap(e => e.shadowRoot ?? []);
    return here ?? roots.map(inner => find(selector, text, inner)).find(Boolean);
}"""


def firefox_path():
    return os.environ.get("EXOVEIL_TEST_FIREFOX") or shutil.which("firefox")


@contextmanager
def firefox(profile):
    """A function that sends a command and returns its result. `profile` is an empty folder."""
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [firefox_path(), "--headless", "--remote-debugging-port=0", "--profile", profile]
    announcement, numbers = profile / "WebDriverBiDiServer.json", count()
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}) as process:
        try:
            server = json.loads(until(lambda: announcement.exists() and announcement.read_text()))
            address = f"ws://127.0.0.1:{server['ws_port']}/session"
            with connect(address, proxy=None, max_size=None) as socket:

                def send(method, **params):
                    message = {"id": next(numbers), "method": method, "params": params}
                    socket.send(json.dumps(message))
                    answer = json.loads(socket.recv(PATIENCE_SECONDS))
                    assert answer["type"] == "success", answer
                    return answer["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            process.terminate()


def until(look, wanted="Firefox to start"):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, f"Waited in vain for {wanted}"
        time.sleep(0.1)
    return found


class Window:
    def __init__(self, send, url, width=1440, height=900):
        self._send, self._id = send, send("browsingContext.create", type="window")["context"]
        self.command("browsingContext.setViewport", viewport={"width": width, "height": height})
        self.command("browsingContext.navigate", url=url, wait="complete")

    def command(self, method, **params):
        return self._send(method, context=self._id, **params)

    def evaluate(self, expression):
        """Of JavaScript that may call `find`, and whose value can be written as JSON."""
        script = f"{FIND}; JSON.stringify(({expression}) ?? null)"
        target = {"context": self._id}
        answer = self._send("script.evaluate", expression=script, target=target, awaitPromise=False)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def wait_for(self, expression):
        return until(lambda: self.evaluate(expression), expression)

    def shows(self, selector, text=""):
        """Waits for the element, and returns its box."""
        return self.wait_for(f"find({selector!r}, {text!r})?.getClientRects()[0]")

    def click(self, selector, text=""):
        box = self.shows(selector, text)
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", **middle}, *presses])

    def type(self, keys):
        self._perform("key", [{"type": t, "value": k} for k in keys for t in ("keyDown", "keyUp")])

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.command("input.performActions", actions=[source])
