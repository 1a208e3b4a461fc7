"""One vetter's way through the queue. The candidate on screen is in the address."""

from dataclasses import dataclass, field

import streamlit as st

from db.queue import Order
from db.tables import Candidate, Label
from exoveil_app.widgets.signing_in import actor
from exoveil_app.workflows import vetting

LARGEST_ID = 2**31 - 1


@dataclass
class Place:
    order: Order = Order.PROMISING
    check: str | None = None  # whose plot is open; it stays open from one candidate to the next
    news: str = ""
    passed: list[int] = field(default_factory=list)
    skipped: set[int] = field(default_factory=set)
    labelled: list[Candidate] = field(default_factory=list)  # each as it was before its label

    def current(self) -> int | None:
        asked = st.query_params.get("candidate", "")
        return min(int(asked[:12]), LARGEST_ID) if asked.isdecimal() else self.go_to_queue()

    def go_to_queue(self) -> int | None:
        upcoming = vetting.next_in_queue(self.order, self.skipped)
        _show(upcoming)
        return upcoming

    def after(self, candidate_id: int) -> int | None:
        return vetting.next_in_queue(self.order, self.skipped | {candidate_id})

    def label(self, seen: Candidate, label: Label, note: str) -> None:
        vetting.cast_vote(seen, label, by=actor(), note=note)
        self.news = f"Saved candidate {seen.id} as {label}."
        if self._leave(seen.id):
            self.labelled.append(seen)

    def skip(self, candidate_id: int) -> None:
        self.skipped.add(candidate_id)
        self.news = f"Skipped candidate {candidate_id}."
        self._leave(candidate_id)

    def back(self) -> None:
        if self.passed:
            self.news = ""
            _show(self.passed.pop())

    def undo(self) -> None:
        if not self.labelled:
            return
        seen = self.labelled.pop()
        if vetting.undo_vote(seen, by=actor()):
            self.news = f"Undid the label of candidate {seen.id}."
        else:
            self.news = f"Not undone: somebody else has labelled candidate {seen.id} since."
        if self.passed[-1:] == [seen.id]:
            self.passed.pop()
        _show(seen.id)

    def _leave(self, candidate_id: int) -> bool:
        # A second press can arrive when the next candidate is up; it must not move that one on.
        if st.query_params.get("candidate") != str(candidate_id):
            return False
        self.passed.append(candidate_id)
        self.go_to_queue()
        return True


def place() -> Place:
    return st.session_state.setdefault("place", Place())


def _show(candidate_id: int | None) -> None:
    if candidate_id is None:
        st.query_params.pop("candidate", None)
    else:
        st.query_params["candidate"] = str(candidate_id)
