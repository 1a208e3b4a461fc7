"""Catalogued signals, and which of them a candidate is."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base, Dated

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
