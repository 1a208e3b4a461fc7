"""What people say of a candidate."""

from random import random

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


class Vote(Dated, Base):
    """One act of labelling. Rows are only ever added."""

    __tablename__ = "votes"

    candidate_id: Mapped[int] = mapped_column(ForeignKey("candidates.id"), index=True)
    vetter: Mapped[str]
    label: Mapped[Label | None]  # None if undoing left the candidate without one
    is_undo: Mapped[bool] = mapped_column(default=False)
    note: Mapped[str]
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))  # whose score was on screen
