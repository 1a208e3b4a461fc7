"""What comes from elsewhere: catalogued signals, and votes that wait for their candidate."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, false
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base, Dated, Label

NOT_CHECKED = "not checked"


class Matched:
    """A candidate's columns that follow from the catalogues."""

    known: Mapped[str] = mapped_column(default=NOT_CHECKED, server_default=NOT_CHECKED)
    known_as: Mapped[str | None]  # the signal that it is, or may be
    known_kind: Mapped[str | None]


class Catalogue(Dated, Base):
    """One file of known signals."""

    __tablename__ = "catalogues"

    name: Mapped[str]
    layout: Mapped[str]
    origin: Mapped[str | None]  # where it was downloaded from
    added_by: Mapped[str]
    entries: Mapped[int]
    undated: Mapped[int]


class KnownSignal(Base):
    """The epoch is a BJD; the period, the duration and the errors are in days."""

    __tablename__ = "known_signals"

    id: Mapped[int] = mapped_column(primary_key=True)
    catalogue_id: Mapped[int] = mapped_column(ForeignKey("catalogues.id", ondelete="CASCADE"))
    star: Mapped[str] = mapped_column(index=True)
    name: Mapped[str]
    kind: Mapped[str]
    epoch: Mapped[float | None]
    period: Mapped[float | None]
    duration: Mapped[float | None]
    depth: Mapped[float | None]
    epoch_error: Mapped[float]
    period_error: Mapped[float]


class WaitingVote(Dated, Base):
    """A vote, with what identifies its candidate on any computer. Times are in days."""

    __tablename__ = "waiting_votes"

    uid: Mapped[str] = mapped_column(unique=True)
    star: Mapped[str] = mapped_column(index=True)
    # Of the data near the event, for a star that its name does not identify.
    fingerprint: Mapped[int | None] = mapped_column(BigInteger, index=True)
    simulated: Mapped[bool]
    time: Mapped[float | None]  # on the star's own axis
    bjd: Mapped[float | None]
    duration: Mapped[float | None]
    period: Mapped[float | None]
    vetter: Mapped[str]
    label: Mapped[Label | None]
    is_undo: Mapped[bool]
    is_decision: Mapped[bool]
    is_note: Mapped[bool] = mapped_column(server_default=false())
    note: Mapped[str]
    round_started: Mapped[datetime | None]
    foreign_model: Mapped[int | None]
