"""One visit's game: which questions it asks, and who has how many right."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from exoveil_app.workflows.demo.exhibits import HIDING, TOUR, Exhibit
from exoveil_app.workflows.demo.room import Guest, Room, Tally

if TYPE_CHECKING:
    from exoveil_app.workflows.demo.studies import Study

QUESTIONS = 6


def draw_questions(cast: Mapping[str, Exhibit]) -> list[str]:
    """Parts, in a new order each time. Some are left out, so nobody can count the planets."""
    return random.sample([part for part in cast if part not in (TOUR, HIDING)], QUESTIONS)


class Played(NamedTuple):
    question: int
    study: "Study"
    tally: Tally

    @property
    def is_planet(self) -> bool:
        return self.study.exhibit.is_planet


@dataclass(frozen=True)
class Scores:
    """Over the questions that were answered. One that nobody voted on counts for neither side."""

    played: list[Played]
    guests: list[Guest]

    @classmethod
    def of(cls, room: Room, studies: list["Study"]) -> "Scores":
        answered = (Played(n, studies[n], room.tally(n)) for n in sorted(room.closed))
        return cls([one for one in answered if one.tally.total], room.guests)

    @property
    def voters(self) -> int:
        return sum(one.tally.says_planet == one.is_planet for one in self.played)

    @property
    def model(self) -> int:
        return sum(one.study.says_planet == one.is_planet for one in self.played)

    def of_guest(self, guest: Guest) -> "Scores":
        """One guest against the model, on the questions that they voted on."""
        played = [
            one._replace(tally=Tally(int(vote), int(not vote)))
            for one in self.played
            if (vote := guest.votes.get(one.question)) is not None
        ]
        return Scores(played, [guest])

    def ranking(self) -> list[tuple[str, int]]:
        """Nicknames and points of those who voted, best first."""
        own = {guest.nickname: self.of_guest(guest) for guest in self.guests}
        points = [(nickname, scores.voters) for nickname, scores in own.items() if scores.played]
        return sorted(points, key=lambda pair: -pair[1])
