"""What the classifier reads of a stored candidate, and what it says."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy.orm import Session

from db import models
from db.tables import Candidate
from exoveil_app.storage.candidates import finite_or_none
from exoveil_app.storage.classifiers import load_classifier
from exoveil_app.storage.packing import EVENT_NUMBERS
from exoveil_core import Event

if TYPE_CHECKING:
    from exoveil_core.verdict.classifier import Verdicts


def judged_columns(
    session: Session, events: Sequence[Event]
) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """For each event, columns of its candidate and of its evidence.

    It is judged again, so that one model ranks the whole queue whichever made the search.
    """
    model_id = models.in_service(session)
    verdicts = load_classifier(session, model_id).judge([event.features for event in events])
    evidence = [{"features": pack_features(event.features)} for event in events]
    return list(zip(verdict_columns(verdicts, model_id), evidence, strict=True))


def as_event(candidate: Candidate) -> Event:
    numbers: dict[str, Any] = {name: getattr(candidate, name) for name in EVENT_NUMBERS}
    numbers |= {name: math.nan for name, value in numbers.items() if value is None}
    return Event(**numbers, features=unpack_features(candidate.evidence.features))


def verdict_columns(verdicts: "Verdicts", model_id: int) -> list[dict[str, Any]]:
    arrays = (verdicts.score, verdicts.false_alarm_rate, verdicts.is_candidate)
    return [
        {"score": score, "false_alarm_rate": rate, "is_candidate": passes, "model_id": model_id}
        for score, rate, passes in zip(*(array.tolist() for array in arrays), strict=True)
    ]


def pack_features(features: Mapping[str, float]) -> dict[str, float | None]:
    return {name: finite_or_none(value) for name, value in features.items()}


def unpack_features(packed: Mapping[str, float | None]) -> dict[str, float]:
    return {name: math.nan if value is None else value for name, value in packed.items()}
