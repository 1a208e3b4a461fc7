"""The guests and their votes."""

import unicodedata
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

from exoveil_app import tokens
from exoveil_core import InputError

LONGEST_NICKNAME = 16
MOST_GUESTS = 200


class Tally(NamedTuple):
    planet: int
    other: int

    @property
    def total(self) -> int:
        return self.planet + self.other

    @property
    def says_planet(self) -> bool | None:
        """None for a tie."""
        return None if self.planet == self.other else self.planet > self.other


@dataclass(eq=False)
class Guest:
    nickname: str
    votes: dict[int, bool] = field(default_factory=dict)  # planet or not, by question


class Room:
    """The phones' thread and the screen's share one."""

    def __init__(self, places: int = MOST_GUESTS) -> None:
        self.places = places
        self.closed: frozenset[int] = frozenset()  # questions whose answer has been shown
        self._guests: dict[str, Guest] = {}  # by token
        self._lock = Lock()

    @property
    def guests(self) -> list[Guest]:
        with self._lock:
            return list(self._guests.values())

    def guest(self, token: str | None) -> Guest | None:
        return self._guests.get(token or "")

    def join(self, nickname: str) -> str:
        """Returns the guest's token."""
        nickname = _tidy(nickname)
        with self._lock:
            if len(self._guests) >= self.places:
                raise InputError("The game is full. Share a neighbour's phone!")
            if any(g.nickname.casefold() == nickname.casefold() for g in self._guests.values()):
                raise InputError("Somebody has that nickname already.")
            self._guests[token := tokens.new()] = Guest(nickname)
        return token

    def remove(self, nickname: str) -> None:
        with self._lock:
            self._guests = {t: g for t, g in self._guests.items() if g.nickname != nickname}

    def vote(self, guest: Guest, question: int, is_planet: bool) -> None:
        """A guest's last vote before the answer counts."""
        with self._lock:
            if question not in self.closed:
                guest.votes[question] = is_planet

    def close(self, question: int) -> None:
        with self._lock:
            self.closed |= {question}

    def tally(self, question: int) -> Tally:
        votes = [guest.votes.get(question) for guest in self.guests]
        return Tally(votes.count(True), votes.count(False))


def _tidy(nickname: str) -> str:
    """Without what would turn or smear the screen's other text."""
    words = unicodedata.normalize("NFC", nickname).split()
    nickname = "".join(filter(str.isprintable, " ".join(words))).strip()
    if not 0 < len(nickname) <= LONGEST_NICKNAME:
        raise InputError(f"A nickname has 1 to {LONGEST_NICKNAME} characters.")
    return nickname
