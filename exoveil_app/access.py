"""Who is asking, and what they may do. Every workflow that changes anything calls `require`."""

from dataclasses import dataclass
from enum import IntEnum

from exoveil_app import settings
from exoveil_core import InputError


class Role(IntEnum):
    """Each may do all that the lower ones may."""

    VIEWER = 1
    VETTER = 2
    LEAD = 3


class NotAllowed(InputError):
    pass


@dataclass(frozen=True)
class Actor:
    name: str  # unique in a team; votes and models carry it
    role: Role
    person_id: int | None = None  # None for whoever owns the computer


def owner() -> Actor:
    """At the command line, or alone on loopback."""
    return Actor(settings.user(), Role.LEAD)


def require(actor: Actor, role: Role) -> None:
    if actor.role < role:
        raise NotAllowed(
            f"That needs a {role.name.lower()}, and you are a {actor.role.name.lower()}."
        )
