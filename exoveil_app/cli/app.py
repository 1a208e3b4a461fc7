"""`exoveil app`."""

import time
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Annotated

from typer import Option, Typer

PACKAGE = Path(__file__).parents[1]
# A wheel carries app.py inside the package; a checkout has it beside the package.
SITE = PACKAGE / "site" if (PACKAGE / "site").is_dir() else PACKAGE.parent

commands = Typer()


@commands.command()
def app(
    port: Annotated[
        int | None, Option(min=1, max=65535, help="By default 8501, or the next free one.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
) -> None:
    """Start the web app, on this computer only."""
    from streamlit.web.cli import main as streamlit

    # Also in .streamlit/config.toml, but only flags outrank the environment.
    flags = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    if port:
        flags.append(f"--server.port={port}")
    if not browser:
        flags.append("--server.headless=true")
    Thread(target=_warm_up, daemon=True).start()
    streamlit(["run", str(SITE / "app.py"), *flags], prog_name="streamlit")


def _warm_up() -> None:
    """Import the database's libraries once the server is up, while the browser loads its own."""
    from streamlit import runtime

    while not (
        runtime.exists() and runtime.get_instance().state is not runtime.RuntimeState.INITIAL
    ):
        time.sleep(0.02)
    import_module("exoveil_app.widgets.frame")
