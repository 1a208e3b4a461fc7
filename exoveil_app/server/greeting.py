"""Giving a link to whoever started the server, and to no other account on the computer."""

import atexit
import os
import stat
import sys
import webbrowser
from contextlib import suppress
from html import escape
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Thread
from time import sleep

from streamlit import get_option

from exoveil_app.storage import private

LINK_FILE = "link.txt"
BROWSER_SECONDS = 60  # for a browser to start, and read its first page


def show(link: str) -> None:
    """Prints it, unless it could end in a log that others read: then, where it is kept."""
    if not _output_is_private():
        try:
            link = f"It is kept out of logs. Read it in {private.write(LINK_FILE, link.encode())}"
        except OSError:
            link = "It is kept out of logs. To see it, start ExoVeil in a terminal."
    print(f"\n  {link}\n", flush=True)


def open_browser(link: str) -> None:
    if not get_option("server.headless"):
        Thread(target=_open_through_a_file, args=[link], daemon=True).start()


def _output_is_private() -> bool:
    """A terminal is, and a file can be made so. Where a pipe leads, nobody knows."""
    with suppress(OSError):
        output = sys.stdout.fileno()
        if os.name == "posix" and stat.S_ISREG(os.fstat(output).st_mode):
            os.fchmod(output, private.FILE_MODE)
            return private.is_private(os.fstat(output))
    return sys.stdout.isatty()


def _open_through_a_file(link: str) -> None:
    """Every account can read a program's arguments, so the browser gets a page that redirects.

    It lies in the user's own folder, because a snap's browser reads no hidden or temporary one.
    """
    with suppress(OSError):
        with NamedTemporaryFile(
            "w", prefix="exoveil-", suffix=".html", dir=Path.home(), delete=False
        ) as page:
            page.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={escape(link)}">')
        file = Path(page.name)
        atexit.register(file.unlink, missing_ok=True)
        Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()  # it may block
        sleep(BROWSER_SECONDS)
        file.unlink()
