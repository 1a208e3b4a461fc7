"""Surveys, the stars that they are done with, and what they found."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Row, Select, bindparam, case, delete, func, insert, select
from sqlalchemy.orm import Session

from db.tables import Candidate
from db.tables.surveys import Survey, Surveyed, SurveyEvent, SurveyFailure

Columns = Mapping[str, Any]
AnyRow = Row[*tuple[Any, ...]]


def newest_first(session: Session, limit: int) -> Sequence[Survey]:
    return session.scalars(select(Survey).order_by(Survey.id.desc()).limit(limit)).all()


def latest_of(session: Session, sources_hash: str) -> Survey | None:
    query = select(Survey).where(Survey.sources_hash == sources_hash)
    return session.scalar(query.order_by(Survey.id.desc()).limit(1))


def keys_done(session: Session, survey_id: int) -> set[str]:
    return set(session.scalars(select(Surveyed.key).where(Surveyed.survey_id == survey_id)))


def keys_failed_by(session: Session, survey_id: int, causes: Collection[str]) -> set[str]:
    query = select(Surveyed.key).join(SurveyFailure).where(SurveyFailure.cause.in_(causes))
    return set(session.scalars(query.where(Surveyed.survey_id == survey_id)))


def forget(session: Session, survey_id: int, keys: Collection[str]) -> None:
    if keys:
        which = Surveyed.survey_id == survey_id, Surveyed.key == bindparam("old")
        session.connection().execute(delete(Surveyed).where(*which), [{"old": k} for k in keys])


def record(
    session: Session,
    stars: Sequence[Columns],
    failures: Mapping[str, Sequence[Columns]],
    events: Mapping[str, Sequence[Columns]],
) -> None:
    """The stars' failures and events are given by their keys."""
    connection = session.connection()
    ids = connection.execute(insert(Surveyed).returning(Surveyed.key, Surveyed.id), stars).all()
    for table, by_key in ((SurveyFailure, failures), (SurveyEvent, events)):
        if rows := [{**row, "surveyed_id": id_} for key, id_ in ids for row in by_key[key]]:
            connection.execute(insert(table), rows)


def stars_with_candidates(survey_id: int) -> Select[Any]:
    query = select(Surveyed.star_id).distinct()
    return query.where(Surveyed.survey_id == survey_id, Surveyed.candidate_events > 0)


def totals(session: Session, survey_id: int) -> AnyRow:
    searched = Surveyed.searched
    query = select(
        func.count().filter(searched).label("searched"),
        func.count().filter(~searched).label("failed"),
        func.count().filter(Surveyed.candidate_events > 0).label("with_candidates"),
        *(
            func.coalesce(func.sum(column).filter(searched), 0).label(column.key)
            for column in (Surveyed.segments, Surveyed.peaks, Surveyed.candidate_events)
        ),
    )
    return session.execute(query.where(Surveyed.survey_id == survey_id)).one()


def entries_by_kind(session: Session, survey_id: int) -> Sequence[AnyRow]:
    """Rows of whether single, whether it passes every check, `known`, and how many."""
    kinds = select(
        (Candidate.dips == 1).label("single"),
        (Candidate.failed_checks == 0).label("sound"),
        Candidate.known,
    ).where(Candidate.is_candidate, Candidate.star_id.in_(stars_with_candidates(survey_id)))
    columns = kinds.subquery().c
    return session.execute(select(*columns, func.count().label("entries")).group_by(*columns)).all()


def failures_by_cause(session: Session, survey_id: int) -> dict[str, int]:
    query = select(SurveyFailure.cause, func.count()).join(Surveyed).group_by(SurveyFailure.cause)
    query = query.where(Surveyed.survey_id == survey_id).order_by(func.count().desc())
    return dict(session.execute(query).all())


def failures(session: Session, survey_id: int, limit: int | None) -> Sequence[Row[str, str, str]]:
    columns = SurveyFailure.cause, SurveyFailure.item, SurveyFailure.message
    query = select(*columns).join(Surveyed).where(Surveyed.survey_id == survey_id)
    return session.execute(query.order_by(*columns).limit(limit)).all()


def stars_dipping(session: Session, survey_id: int, days: float) -> Sequence[AnyRow]:
    """Rows of mission, dated, the bin's number, stars that dip in it, and those as candidates."""
    events = (
        select(SurveyEvent, func.floor(SurveyEvent.time / days).label("bin"))
        .join(Surveyed)
        .where(Surveyed.survey_id == survey_id)
        .subquery()
        .c
    )
    bins = events.mission, events.dated, events.bin
    as_candidate = case((events.is_candidate, events.surveyed_id))
    counts = func.count(events.surveyed_id.distinct()), func.count(as_candidate.distinct())
    return session.execute(select(*bins, *counts).group_by(*bins).order_by(*bins)).all()
