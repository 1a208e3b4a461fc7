"""Each page's commands and Python run, in order, in a fresh copy of the sample folder and home."""

import shutil
from pathlib import Path

import httpx
import pytest
from typer.testing import CliRunner

from exoveil_app.cli import cli
from exoveil_core import Detector
from exoveil_core.vetting.checks.registry import CHECKS
from tests.docs import sample
from tests.docs.manual import PAGES, examples, words_of
from tests.mast import serving_mast
from tests.running import EXOVEIL, PATIENCE_SECONDS, free_port, started
from tests.signals import serving_catalogues

# Lines with these words are only checked for their commands and options.
CANNOT_RUN = {
    "--scheduler": "needs a Dask cluster at that address",
    "corpus/": "needs the training corpus, and hours",
}
SHORT_CUTS = {"survey": "--workers=0", "train": "--quick", "train-signals": "--quick"}


def exoveil(line):
    words = words_of(line)
    if words[0] in ("app", "demo") and "--prepare" not in words:
        serve(words)
        return
    if short_cut := SHORT_CUTS.get(words[0]):
        words.append(short_cut)
    ended = CliRunner().invoke(cli, words, catch_exceptions=False)
    assert ended.exit_code == 0, ended.output


def serve(words):
    """As written, but on free ports of the loopback."""
    port = free_port()
    words += ["--no-browser", f"--port={port}"]
    if {"--team", "--audience", "--address"} & set(words):
        words.append("--address=127.0.0.1")
    if "--audience" in words:
        words.append(f"--audience-port={free_port()}")
    with started([EXOVEIL, *words], port, cwd=Path.cwd()) as address:
        address = address.replace("http", "https") if "--certificate" in words else address
        answer = httpx.get(address, verify=False, trust_env=False, timeout=PATIENCE_SECONDS)
    assert answer.status_code == 401


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """The sample folder and home, while stand-ins for the archives serve on loopback."""
    root = tmp_path_factory.mktemp("manual")
    (root / "sample").mkdir()
    with pytest.MonkeyPatch.context() as patch, serving_mast() as mast, serving_catalogues() as web:
        patch.delenv("EXOVEIL_DATABASE_URL", raising=False)
        patch.setenv("EXOVEIL_HOME", str(root / "home"))
        patch.setenv("EXOVEIL_USER", "tester")
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setenv("EXOVEIL_MAST_URL", mast.url)
        patch.setenv("EXOVEIL_CATALOGUE_URL", web.url)
        patch.setattr("exoveil_core.archive.mast.MAST", mast.url)  # the library reads no variable
        patch.chdir(root / "sample")
        sample.publish(mast, web)
        sample.write_files(mast)
        sample.fill_home(exoveil)
        yield root


@pytest.fixture(scope="module")
def given():
    """What an example may take for granted: the README's first one makes them."""
    time, flux = sample.star()
    result = Detector.pretrained().search(time, flux)
    return {"time": time, "flux": flux, "result": result, "event": result.candidates[0]}


@pytest.fixture
def fresh(original, home, tmp_path, monkeypatch):
    shutil.copytree(original / "home", home)
    monkeypatch.chdir(shutil.copytree(original / "sample", tmp_path / "sample"))
    checks = dict(CHECKS)
    yield
    CHECKS.clear()  # an example adds one
    CHECKS.update(checks)


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if any(examples(page))])
def test_examples_run(name, given, fresh):
    names, failures = dict(given), []
    for language, text in examples(PAGES[name]):
        try:
            if language == "python":
                exec(compile(text, name, "exec"), names)
            elif not any(word in text for word in CANNOT_RUN):
                exoveil(text)
        except Exception as error:
            error.add_note(text)
            failures.append(error)
    if failures:
        raise ExceptionGroup(f"Examples of {name} fail", failures)
