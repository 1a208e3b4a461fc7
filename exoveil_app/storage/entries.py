"""Searched stars into the queue, with one entry for each object however often it dips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy.orm import Session

from db import candidates
from db.tables import Candidate, Evidence, Star
from exoveil_app.storage import packing
from exoveil_app.storage.candidates import match, measurements
from exoveil_app.storage.known import match_candidates
from exoveil_app.storage.stars import store_star
from exoveil_app.storage.verdicts import judged_columns
from exoveil_core import Event, LightCurve
from exoveil_core.events.event import CloseUp
from exoveil_core.vetting.grouping import Group, group_events


@dataclass(frozen=True, eq=False)
class Entry:
    close_up: CloseUp
    summary: dict[str, Any]
    asked_for: bool = False  # then it is an entry even if its group has another


@dataclass(frozen=True, eq=False)
class Prepared:
    """All that the queue needs of a search, worked out with no database."""

    curve: LightCurve
    events: list[Event]
    groups: list[Group]
    entries: dict[int, Entry]  # by the event's index


@dataclass(frozen=True, eq=False)
class Stored:
    star: Star
    rows: dict[int, Candidate]  # the entry of each event that has one, its own or its group's
    new: list[Candidate]

    @property
    def has_history(self) -> bool:
        """Then its checks have more to read than the search had."""
        return bool(self.rows) and self.star.revision > 1


def store(
    session: Session, searches: Sequence[Prepared], detector: str = "shipped"
) -> list[Stored]:
    """A stored event keeps its row and labels, and a group that has an entry gets no second."""
    return [_store(session, search, detector) for search in searches]


def _store(session: Session, search: Prepared, detector: str) -> Stored:
    star, events = store_star(session, search.curve, search.events)
    stored = candidates.of_star(session, star.id) if star.revision > 1 else []
    own = match(stored, events)
    # The star's earlier events follow the search's, and can show that a lone dip repeats.
    groups = search.groups if len(events) == len(search.events) else group_events(events)
    group_of = {index: group for group in groups for index in group.members}
    searched_with = {index: group for group in search.groups for index in group.members}

    def entry_of(index: int) -> Candidate | None:
        family = (index, *group_of[index].members, *searched_with[index].members)
        return next((own[member] for member in family if member in own), None)

    new = []
    for index, entry in search.entries.items():
        if index not in own and (entry.asked_for or entry_of(index) is None):
            own[index] = Candidate(evidence=Evidence())
            new.append(own[index])
    for index, row in own.items():
        row.dips, row.repeat_period = group_of[index].dips, group_of[index].period
    if measured := {index: own[index] for index in search.entries if index in own}:
        _fill(session, search, star, events, measured, detector)
    if stored or new:  # all of them, since the star may have gained a number
        match_candidates(session, [*stored, *new])
    rows = {index: one for index in sorted(searched_with) if own and (one := entry_of(index))}
    return Stored(star, rows, new)


def _fill(
    session: Session,
    search: Prepared,
    star: Star,
    events: Sequence[Event],  # on the star's axis
    rows: dict[int, Candidate],
    detector: str,
) -> None:
    judged = judged_columns(session, [search.events[index] for index in rows], star)
    for (index, row), (verdict, evidence) in zip(rows.items(), judged, strict=True):
        entry, shift = search.entries[index], events[index].time - search.events[index].time
        close_up = packing.pack_close_up(replace(entry.close_up, time=entry.close_up.time + shift))
        _set(row.evidence, evidence | {"detector": detector, "close_up": close_up})
        _set(row, measurements(search.events[index], shift) | verdict | entry.summary)
        row.star = star
        session.add(row)


def _set(row: Candidate | Evidence, columns: dict[str, Any]) -> None:
    for column, value in columns.items():
        setattr(row, column, value)
