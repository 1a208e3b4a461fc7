"""Stars, their light curves, and what finds and compares them."""

from typing import Any

from sqlalchemy import JSON, BigInteger, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from db.tables.base import Base, Dated


class Star(Dated, Base):
    __tablename__ = "stars"

    name: Mapped[str]
    catalogue_key: Mapped[str | None] = mapped_column(unique=True)  # None: known by its data alone
    alias: Mapped[str | None] = mapped_column(index=True)  # its number in another mission
    files: Mapped[str | None]  # that its curve came from, so that an export need not unpack it
    simulated: Mapped[bool]
    bjd_offset: Mapped[float | None]
    time_label: Mapped[str]
    revision: Mapped[int] = mapped_column(default=0)  # rises whenever its evidence changes

    # None for most surveyed stars that have no candidate.
    photometry: Mapped["Photometry"] = relationship(cascade="all, delete-orphan")


class Photometry(Base):
    """Every row of a star that was ever searched, and what else is known of the star."""

    __tablename__ = "photometry"

    star_id: Mapped[int] = mapped_column(ForeignKey("stars.id"), primary_key=True)
    overview: Mapped[bytes]  # thinned for drawing; ahead of the curve, which SQLite then skips
    events: Mapped[bytes]  # every peak of its searches, weak ones too
    entered: Mapped[dict[str, float]] = mapped_column(JSON, default=dict)  # stellar parameters
    neighbourhood: Mapped[dict[str, Any] | None] = mapped_column(JSON)  # from the archive
    curve: Mapped[bytes] = mapped_column(deferred=True)


class Stretch(Base):
    """When a mission observed a star without a break, in BJD."""

    __tablename__ = "stretches"
    __table_args__ = (Index(None, "mission", "start", "end", "star_id"),)

    star_id: Mapped[int] = mapped_column(
        ForeignKey("stars.id", ondelete="CASCADE"), primary_key=True
    )
    start: Mapped[float] = mapped_column(primary_key=True)
    end: Mapped[float]
    mission: Mapped[str]


class Dip(Base):
    """A significant dip, candidate or not, by which stars are compared. The time is a BJD."""

    __tablename__ = "dips"

    id: Mapped[int] = mapped_column(primary_key=True)
    star_id: Mapped[int] = mapped_column(ForeignKey("stars.id", ondelete="CASCADE"), index=True)
    time: Mapped[float]
    duration: Mapped[float]


class Fingerprint(Base):
    """A hash of a stretch of data, by which a star with no catalogue name is found again."""

    __tablename__ = "fingerprints"

    value: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    star_id: Mapped[int] = mapped_column(
        ForeignKey("stars.id", ondelete="CASCADE"), primary_key=True, index=True
    )
