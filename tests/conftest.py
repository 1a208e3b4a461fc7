import os
from pathlib import Path

import pytest

from tests import postgresql
from tests.mast import serving_mast


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real light curves, which is too large to keep in the repository."""
    folder = os.environ.get("EXOVEIL_TEST_DATA")
    if not folder:
        pytest.skip("needs real light curves: set EXOVEIL_TEST_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own labels."""
    monkeypatch.setenv("EXOVEIL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("EXOVEIL_USER", "tester")
    for name in ("EXOVEIL_DATABASE_URL", "EXOVEIL_HTTP", "EXOVEIL_TEAM", "EXOVEIL_URL"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture(params=["sqlite", "postgresql"])
def each_database(request, home, monkeypatch):
    """Runs a test twice: workflows, commands and servers use SQLite, then PostgreSQL."""
    if request.param == "sqlite":
        yield request.param
    else:
        with postgresql.empty_database() as url:
            monkeypatch.setenv("EXOVEIL_DATABASE_URL", url)
            yield request.param


@pytest.fixture
def mast(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving_mast() as state:
        monkeypatch.setenv("EXOVEIL_MAST_URL", state.url)
        yield state
