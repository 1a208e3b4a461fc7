import pytest

from exoveil_core.archive import Archive
from tests.holdings import publish_kepler_9000


@pytest.fixture
def archive(mast, tmp_path):
    publish_kepler_9000(mast)
    return Archive(tmp_path / "cache", mast.url, pause=0)
