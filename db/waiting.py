"""Votes on their way between computers."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Row, func, select, union
from sqlalchemy.orm import Session

from db.blindness import withheld_from
from db.tables import Candidate, Fingerprint, Label, Star, Vote
from db.tables.signals import WaitingVote


def count(session: Session) -> int:
    return session.scalars(select(func.count(WaitingVote.id))).one()


def all_waiting(session: Session) -> Sequence[WaitingVote]:
    return session.scalars(select(WaitingVote)).all()


def with_stars(
    session: Session, star_ids: Collection[int] | None
) -> Sequence[Row[WaitingVote, int]]:
    """Each waiting vote with the id of every star that it may be about."""
    pairs = select(WaitingVote.id.label("vote"), Star.id.label("star"))
    pairs = pairs.where(Star.simulated == WaitingVote.simulated)
    if star_ids is not None:
        pairs = pairs.where(Star.id.in_(star_ids))
    named = pairs.where(WaitingVote.fingerprint.is_(None))
    found = union(
        named.where(Star.catalogue_key == WaitingVote.star),
        named.where(Star.alias == WaitingVote.star),
        pairs.where(Fingerprint.value == WaitingVote.fingerprint, Fingerprint.star_id == Star.id),
    ).subquery()
    query = select(WaitingVote, found.c.star).join(found, found.c.vote == WaitingVote.id)
    return session.execute(query).all()


def stored_acts(session: Session) -> dict[str, tuple[Label | None, bool, bool]]:
    """By uid, of every vote, waiting or not: its label, and whether it is an undo or a decision."""
    return {
        uid: (label, is_undo, is_decision)
        for table in (Vote, WaitingVote)
        for uid, label, is_undo, is_decision in session.execute(
            select(table.uid, table.label, table.is_undo, table.is_decision)
        )
    }


def portable_votes(session: Session, seen_by: str) -> Sequence[Row[*tuple[Any, ...]]]:
    """With the columns of `WaitingVote`, but `star_id` and `catalogue_key` for `fingerprint`."""
    query = select(
        Vote.uid,
        Vote.created_at,
        Star.name.label("star"),
        Star.id.label("star_id"),
        Star.catalogue_key,
        Star.simulated,
        Candidate.time,
        (Candidate.time + Star.bjd_offset).label("bjd"),
        Candidate.duration,
        Candidate.repeat_period.label("period"),
        Vote.vetter,
        Vote.label,
        Vote.is_undo,
        Vote.is_decision,
        Vote.note,
        func.coalesce(Vote.foreign_model, Vote.model_id).label("foreign_model"),
    )
    query = query.join_from(Vote, Candidate).join(Star).where(~withheld_from(seen_by))
    return session.execute(query).all()
