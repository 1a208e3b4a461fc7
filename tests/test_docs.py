"""The manual's links lead somewhere, its commands exist, and its first examples run."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command

from exoveil_app.cli import cli
from exoveil_core.simulation.examples import EXAMPLES

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page, dead = PAGES[name], []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            dead.append(link)
    assert not dead


@pytest.mark.parametrize("name", PAGES)
def test_commands_and_their_options_exist(name):
    lines = "".join(blocks(PAGES[name], "sh")).replace("\\\n", " ")
    for line in re.findall(r"^exoveil (.*)", lines, re.M):
        command, words = get_command(cli), shlex.split(line, comments=True)
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        assert command.name not in (None, "", "main"), line
        options = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert {w.split("=")[0] for w in words if re.match(r"--?[a-z]", w)} <= options, line


@pytest.mark.parametrize("name", ["README.md", "library.md", "periods.md"])
def test_examples_run(name, tmp_path, monkeypatch):
    star = next(iter(EXAMPLES.values())).build()
    monkeypatch.chdir(tmp_path)
    Path("kepler-167").mkdir()
    rows = np.column_stack([star.time, star.flux])
    np.savetxt("kepler-167/lc.csv", rows, delimiter=",", header="time,flux", comments="")
    names = {"time": star.time, "flux": star.flux}
    for block in blocks(PAGES[name], "python"):
        exec(block, names)
    assert names["result"].candidates
