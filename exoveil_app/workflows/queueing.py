"""Putting a search's candidates into the queue."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from db import candidates
from db.tables import Candidate, Evidence
from exoveil_app.access import Actor, Role, require
from exoveil_app.storage import packing, workspace
from exoveil_app.storage.candidates import match, measurements
from exoveil_app.storage.stars import axis_shift, store_star
from exoveil_app.storage.verdicts import judged_columns
from exoveil_app.workflows.search import Search
from exoveil_core import InputError


@dataclass(frozen=True)
class Queued:
    star_id: int
    candidate_ids: dict[int, int]  # by the event's index in the search
    new: int

    @property
    def summary(self) -> str:
        known = len(self.candidate_ids) - self.new
        return f"{self.new} new in the queue" + (f", {known} already there" if known else "")


def enqueue(
    search: Search, *, by: Actor, also: Collection[int] = (), detector: str = "shipped"
) -> Queued:
    """Store the star, its candidates and the weaker events whose indices are in `also`.

    An event that is stored already keeps its row and labels, and gets the new measurements.
    """
    from exoveil_app.workflows import dossiers  # brings scipy; the first page needs none

    require(by, Role.VETTER)
    curve, events = search.curve, search.result.events
    if search.added or (curve.added_transits and not curve.simulated):
        raise InputError("A search with an added transit is a trial, and cannot be saved.")
    wanted = {index for index, event in enumerate(events) if event.is_candidate} | set(also)
    # Made before the database is locked, since hundreds of them take seconds.
    close_ups = {index: search.result.close_up(events[index]) for index in wanted}

    with workspace.database().writing() as session:
        star = store_star(session, curve, events)
        shift = axis_shift(curve, star)
        known = match(candidates.of_star(session, star.id), events, shift)
        rows = {index: known.get(index) or Candidate() for index in sorted(wanted | set(known))}
        if not rows:
            return Queued(star.id, {}, new=0)
        judged = judged_columns(session, [events[index] for index in rows])
        for (index, row), (verdict, evidence) in zip(rows.items(), judged, strict=True):
            event = events[index]
            close_up = close_ups.get(index) or search.result.close_up(event)
            row.evidence = row.evidence or Evidence()
            row.evidence.detector = detector
            for column, value in evidence.items():
                setattr(row.evidence, column, value)
            row.evidence.close_up = packing.pack_close_up(
                replace(close_up, time=close_up.time + shift)
            )
            for column, value in (measurements(event, shift) | verdict).items():
                setattr(row, column, value)
            row.star = star
            session.add(row)
    dossiers.summarise(star.id)
    ids = {index: row.id for index, row in rows.items()}
    return Queued(star.id, ids, new=len(rows) - len(known))
