"""Versions of the classifier, what they read of a candidate, and what they say of it."""

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base, Dated

SHIPPED_MODEL = 1  # the first migration makes this version
Features = dict[str, float | None]  # None for NaN, which JSON lacks
JUDGED_INDEXES = (
    Index(None, "label", "promise", "score", "id"),
    Index(None, "label", "score", "id"),
)


class Judged:
    """A candidate's columns that the model in service writes."""

    score: Mapped[float]
    false_alarm_rate: Mapped[float]
    is_candidate: Mapped[bool]  # False once a later model scores it below the threshold
    # None from an upgrade until the queue has been rescored.
    planet_probability: Mapped[float | None]
    binary_probability: Mapped[float | None]
    verdict: Mapped[str | None]  # the kinds that cannot be ruled out, as "planet or binary"
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))


class Evidence(Base):
    __tablename__ = "evidence"

    candidate_id: Mapped[int] = mapped_column(ForeignKey("candidates.id"), primary_key=True)
    detector: Mapped[str]
    features: Mapped[Features] = mapped_column(JSON)
    close_up: Mapped[bytes]
    pixels: Mapped[bytes | None] = mapped_column(deferred=True)  # the frames around the event


class Model(Dated, Base):
    """A version of the classifier."""

    __tablename__ = "models"

    trained_by: Mapped[str | None]
    seed: Mapped[int | None]
    labels: Mapped[dict[str, str]] = mapped_column(JSON)  # what it learnt, by candidate id
    simulated_labels: Mapped[int] = mapped_column(server_default="0")  # how many of those
    files: Mapped[bytes | None] = mapped_column(deferred=True)  # a zip; None for the shipped model


class Promotion(Dated, Base):
    """A model was put in service. The latest row stands, and before any the shipped model."""

    __tablename__ = "promotions"

    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))
    promoted_by: Mapped[str]
