"""A link or a vouched-for address is exchanged for a cookie's token, one for each browser."""

from contextlib import AbstractContextManager
from datetime import UTC, datetime

from sqlalchemy.orm import Session

from db import people
from db.tables.people import Person, SignIn
from exoveil_app import tokens
from exoveil_app.access import Actor, SignedOut
from exoveil_app.storage import workspace
from exoveil_app.workflows.team.membership import as_actor


def by_link(link_token: str) -> str:
    with workspace.database().reading() as session:
        person = people.with_link(session, tokens.hashed(link_token))
    return _admit(person, "This link is incomplete, or no longer valid. Ask a lead for a new one.")


def by_email(email: str) -> str:
    """For an address that an OIDC provider has vouched for."""
    with workspace.database().reading() as session:
        person = people.with_email(session, email.lower())
    return _admit(person, f"{email} is not in this team. Ask a lead to invite that address.")


def who(token: str | None) -> Actor:
    with workspace.database().reading() as session:
        since = datetime.now(UTC) - tokens.COOKIE_LASTS
        person = people.signed_in(session, tokens.hashed(token or ""), since=since)
    if person is None:
        raise SignedOut
    return as_actor(person)


def sign_out(token: str) -> None:
    with _writing() as session:
        people.sign_out(session, tokens.hashed(token))


def _admit(found: Person | None, refusal: str) -> str:
    """Found by a reader, so that a stranger's guesses hold up no vote."""
    if found is None or found.revoked:
        raise SignedOut(refusal)
    token = tokens.new()
    with _writing() as session:
        person = session.get_one(Person, found.id)
        if person.link_hash != found.link_hash:
            raise SignedOut(refusal)
        person.signed_in_at = datetime.now(UTC)
        session.add(SignIn(person_id=person.id, token_hash=tokens.hashed(token)))
    return token


def _writing() -> AbstractContextManager[Session]:
    workspace.database().restores()  # a restore leaves the team alone, so it need not stop us
    return workspace.database().writing()
