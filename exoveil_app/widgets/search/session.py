"""What the search page remembers between reruns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from uuid import uuid4

from exoveil_app.access import Actor
from exoveil_app.workflows.search.detecting import Search
from exoveil_app.workflows.search.queueing import Queued
from exoveil_app.workflows.vetting import labelling

if TYPE_CHECKING:
    from exoveil_core.completeness import CompletenessMap


@dataclass
class StarOnScreen:
    search: Search
    queued: Queued
    device: str
    trial: Search | None = None  # the same star with a transit added
    chosen: int | None = None  # the index of the event zoomed in on
    completeness: "CompletenessMap | None" = None
    key: str = field(default_factory=lambda: uuid4().hex)  # keeps stars' widgets apart
    view_key: str = field(default_factory=lambda: uuid4().hex)

    @property
    def shown(self) -> Search:
        return self.trial or self.search

    def withheld_from(self, visitor: Actor) -> str | None:
        """Why the results must not show, if so: a search would give away the model's verdict."""
        if labelling.star_is_withheld(self.queued.star_id, by=visitor):
            return "This star is in a blind round. Its results show once you have voted on it."
        return None

    def choose(self, index: int | None) -> None:
        """Zoom in or out. The new key drops the selections that the table and the plot held."""
        self.chosen = index
        self.view_key = uuid4().hex

    def show_trial(self, trial: Search | None) -> None:
        self.trial = trial
        event = trial and trial.recovery and trial.recovery.event
        self.choose(trial.result.events.index(event) if trial and event else None)
