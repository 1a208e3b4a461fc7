"""Retraining that outlives the page that started it. A server runs one at a time."""

from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock

from db.tables import Model
from exoveil_app.access import Actor
from exoveil_app.workflows import learning

_worker = ThreadPoolExecutor(1, "retraining")
_starting = Lock()
_latest: "Retraining | None" = None


class Retraining:
    def __init__(self, *, by: Actor, simulated: bool) -> None:
        self.fraction = 0.0
        self.model: Future[Model] = _worker.submit(
            learning.retrain, by=by, simulated=simulated, progress=self._advance
        )

    def _advance(self, fraction: float) -> None:
        self.fraction = min(float(fraction), 1.0)


def running() -> Retraining | None:
    return _latest if _latest and not _latest.model.done() else None


def start_retraining(*, by: Actor, simulated: bool) -> Retraining:
    """A new one, or the one that is running."""
    global _latest
    with _starting:
        _latest = running() or Retraining(by=by, simulated=simulated)
        return _latest
