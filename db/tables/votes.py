"""What people say of a candidate."""

from datetime import datetime
from random import random
from uuid import uuid4

from sqlalchemy import ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base, Dated, Label

LABELLED_INDEXES = (Index(None, "label", "lottery"),)


class Labelled:
    """A candidate's columns that follow from the votes."""

    label: Mapped[Label | None]  # the consensus
    lottery: Mapped[float] = mapped_column(default=random)  # its place in the random order
    # Handed out by lot and not by the model, so its label is fit for calibration.
    at_random: Mapped[bool] = mapped_column(default=False, server_default=false())


class Act(Dated):
    """One act of labelling. Rows are only ever added."""

    vetter: Mapped[str]
    label: Mapped[Label | None]  # where this person stands after it; None for nowhere
    is_undo: Mapped[bool] = mapped_column(default=False)
    # A lead's ruling, which outranks the votes. One with no label withdraws the last.
    is_decision: Mapped[bool] = mapped_column(default=False, server_default=false())
    # A note alone. It has no label, and leaves this person's vote as it is.
    is_note: Mapped[bool] = mapped_column(default=False, server_default=false())
    note: Mapped[str]
    # If it was done blind: when its round began, which names that round on any computer.
    round_started: Mapped[datetime | None]
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))  # which had scored it


class Vote(Act, Base):
    __tablename__ = "votes"

    candidate_id: Mapped[int] = mapped_column(ForeignKey("candidates.id"), index=True)
    uid: Mapped[str] = mapped_column(unique=True, default=lambda: uuid4().hex)  # on any computer
    foreign_model: Mapped[int | None]  # if imported, its model's number where it was cast


class Account(Base):
    """Whose the imported votes under a name are, since many computers have the same logins."""

    __tablename__ = "accounts"

    key: Mapped[str] = mapped_column(primary_key=True)
    vetter: Mapped[str]  # who may have several, from several computers
