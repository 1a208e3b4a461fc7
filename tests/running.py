"""The product as a user starts it: the installed command, in a process of its own."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from urllib.parse import urlsplit

CHECKOUT = Path(__file__).parents[1]
EXOVEIL = os.environ.get("EXOVEIL_TEST_COMMAND") or Path(sys.executable).with_name("exoveil")
STREAMLIT_RUN = [sys.executable, "-m", "streamlit", "run", "--server.headless=true"]
PATIENCE_SECONDS = int(os.environ.get("EXOVEIL_TEST_PATIENCE", "300"))
_outputs = {}  # the file to which each running server prints, by its port


def run(*arguments):
    with TemporaryDirectory() as elsewhere:
        command = [EXOVEIL, *map(str, arguments)]
        return subprocess.run(command, cwd=elsewhere, capture_output=True, text=True, check=False)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def serving(*, from_checkout=False, team=False):
    """The address of a running app, started by `exoveil app` or by `streamlit run app.py`."""
    port = free_port()
    if from_checkout:
        return started([*STREAMLIT_RUN, "app.py", f"--server.port={port}"], port, cwd=CHECKOUT)
    options = ["--team", "--address=127.0.0.1"] if team else []
    return started([EXOVEIL, "app", "--no-browser", f"--port={port}", *options], port)


@contextmanager
def started(command, port, *, cwd=None, stdout=None):
    with (
        TemporaryDirectory() as elsewhere,
        NamedTemporaryFile() as output,
        subprocess.Popen(command, cwd=cwd or elsewhere, stdout=stdout or output) as server,
    ):
        _outputs[port] = Path(output.name)
        try:
            wait_until_listening(server, port)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
            del _outputs[port]


def printed(address):
    """What the server has printed. It has greeted by the time that it answers a request."""
    return _outputs[urlsplit(address).port].read_text()


def owners_link(address):
    """None for a team's server, and for one that `started` did not start."""
    if urlsplit(address).port in _outputs:
        found = re.search(r"for you alone.*?(http\S+/join/\w+)", printed(address), re.DOTALL)
        return found and found[1]
    return None


def as_owner(page):
    """Makes a Playwright page open a server's printed link before it first goes there."""
    goto, greeted = page.goto, set()

    def goto_with_cookie(url, **options):
        server = urlsplit(url)
        if server.scheme == "http" and server.port in _outputs.keys() - greeted:
            greeted.add(server.port)
            page.request.get(f"http://{server.netloc}/_stcore/health", timeout=0)
            if link := owners_link(url):
                page.request.get(link, max_redirects=0, timeout=0)
        return goto(url, **options)

    page.goto = goto_with_cookie
    return page


def invited(name, role):
    """A new member's `Invitation`, with `.actor` and `.link(address)`."""
    from exoveil_app.access import owner
    from exoveil_app.workflows.team import membership

    return membership.invite(name, role, by=owner())


def wait_until_listening(server, port):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise RuntimeError("The app did not start.")
