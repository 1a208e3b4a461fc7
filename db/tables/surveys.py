"""Surveys and their progress."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base, Dated


class Survey(Dated, Base):
    __tablename__ = "surveys"

    title: Mapped[str]
    started_by: Mapped[str]
    sources: Mapped[dict[str, Any]] = mapped_column(JSON, deferred=True)  # paths and names
    sources_hash: Mapped[str]  # by which the same command resumes it
    state: Mapped[str]
    stage: Mapped[str] = mapped_column(default="")  # what it is doing, while it runs
    problem: Mapped[str | None]  # why it failed
    process: Mapped[dict[str, Any] | None] = mapped_column(JSON)  # that runs or last ran it
    stop_requested: Mapped[bool] = mapped_column(default=False)
    total: Mapped[int] = mapped_column(default=0)  # stars
    done: Mapped[int] = mapped_column(default=0)  # searched, or failed for good
    remark: Mapped[str | None]  # on what listing its folders passed over
    workers: Mapped[int | None]  # as last asked for on the page
    # Whether its candidates have been compared with the other stars since it last stored one.
    compared: Mapped[bool] = mapped_column(default=False, server_default=false())
    seconds: Mapped[float] = mapped_column(default=0.0)  # of all its runs
    seconds_left: Mapped[float | None]
    updated_at: Mapped[datetime]


class Surveyed(Base):
    """A star that a survey has tried. It commits together with the star's candidates."""

    __tablename__ = "surveyed"
    __table_args__ = (UniqueConstraint("survey_id", "key"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    survey_id: Mapped[int] = mapped_column(ForeignKey("surveys.id", ondelete="CASCADE"))
    key: Mapped[str]  # changes if its files do
    star: Mapped[str | None]  # its name; None for an unreadable file that names no star
    star_id: Mapped[int | None] = mapped_column(
        ForeignKey("stars.id", ondelete="SET NULL"), index=True
    )
    searched: Mapped[bool]
    segments: Mapped[int]  # files, or rows of a table
    peaks: Mapped[int]
    candidate_events: Mapped[int]


class SurveyFailure(Base):
    """A star, or one of its files."""

    __tablename__ = "survey_failures"

    id: Mapped[int] = mapped_column(primary_key=True)
    surveyed_id: Mapped[int] = mapped_column(
        ForeignKey("surveyed.id", ondelete="CASCADE"), index=True
    )
    item: Mapped[str]
    cause: Mapped[str]
    message: Mapped[str]


class SurveyEntry(Base):
    """An entry in the queue as the survey left it. Only `known` changes, with the catalogues."""

    __tablename__ = "survey_entries"

    id: Mapped[int] = mapped_column(primary_key=True)
    surveyed_id: Mapped[int] = mapped_column(
        ForeignKey("surveyed.id", ondelete="CASCADE"), index=True
    )
    candidate_id: Mapped[int | None] = mapped_column(
        ForeignKey("candidates.id", ondelete="SET NULL"), index=True
    )
    dips: Mapped[int]
    failed_checks: Mapped[int | None]
    known: Mapped[str]


class SurveyEvent(Base):
    """A significant dip. Many stars' at one time are the spacecraft's."""

    __tablename__ = "survey_events"

    id: Mapped[int] = mapped_column(primary_key=True)
    surveyed_id: Mapped[int] = mapped_column(
        ForeignKey("surveyed.id", ondelete="CASCADE"), index=True
    )
    mission: Mapped[str]  # empty if unknown
    dated: Mapped[bool]  # the time is a BJD, and not on a file's own axis
    time: Mapped[float]
    is_candidate: Mapped[bool]
