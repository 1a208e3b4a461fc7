"""Running a Streamlit entry point as `streamlit run` would."""

from contextlib import suppress
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries app.py inside the package; a checkout has it beside the package.
SITE = PACKAGE / "site" if (PACKAGE / "site").is_dir() else PACKAGE.parent


def launch(script: Path, *, address: str, browser: bool, **server: object) -> None:
    """`server` holds more of Streamlit's server.* options; None leaves one as it is."""
    from streamlit.web.cli import main as streamlit

    # Also in .streamlit/config.toml, but only flags outrank the environment.
    flags = ["--browser.gatherUsageStats=false", "--logger.hideWelcomeMessage=true"]
    server |= {"address": address, "headless": None if browser else True}
    flags += [f"--server.{name}={value}" for name, value in server.items() if value is not None]
    # Called as a program, it would report Ctrl-C as a failure.
    with suppress(KeyboardInterrupt):
        streamlit.invoke(streamlit.make_context("streamlit", ["run", str(script), *flags]))
