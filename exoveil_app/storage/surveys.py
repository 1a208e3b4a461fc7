"""What a survey learns of each star, and storing it with the mark that the star is done."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from sqlalchemy.orm import Session

from db import surveys
from exoveil_app.storage import entries
from exoveil_app.storage.entries import Prepared, Stored
from exoveil_app.storage.quiet_stars import QuietStar, store_quiet


class Cause(StrEnum):
    UNREADABLE = "cannot be read"
    UNSEARCHABLE = "cannot be searched"
    NO_SUCH_STAR = "no such star"
    NO_LIGHT_CURVES = "no light curves"
    UNREACHABLE = "archive unreachable"
    CRASH = "killed its worker"
    UNEXPECTED = "unexpected error"


WORTH_RETRYING = (Cause.UNREACHABLE, Cause.CRASH, Cause.UNEXPECTED)


@dataclass(frozen=True)
class Failure:
    item: str  # the file or the star
    cause: Cause
    message: str

    @classmethod
    def unexpected(cls, item: str, error: Exception) -> "Failure":
        return cls(item, Cause.UNEXPECTED, f"{type(error).__name__}: {error}")


@dataclass(frozen=True, eq=False)
class Outcome:
    key: str
    name: str
    failures: Sequence[Failure] = ()  # a star with a bad file may still have been searched
    segments: int = 0  # that were searched
    peaks: int = 0
    candidate_events: int = 0
    dips: Sequence[dict[str, Any]] = field(default_factory=list)  # columns of `SurveyEvent`
    kept: Prepared | QuietStar | None = None


def store_outcomes(session: Session, survey_id: int, outcomes: Sequence[Outcome]) -> list[Stored]:
    whole = {one.key: one.kept for one in outcomes if isinstance(one.kept, Prepared)}
    stored = dict(zip(whole, entries.store(session, list(whole.values())), strict=True))
    store_quiet(session, [one.kept for one in outcomes if isinstance(one.kept, QuietStar)])
    rows = [
        {
            "survey_id": survey_id,
            "key": one.key,
            "star_id": stored[one.key].star.id if one.key in stored else None,
            "searched": one.segments > 0,
            "segments": one.segments,
            "peaks": one.peaks,
            "candidate_events": one.candidate_events,
        }
        for one in outcomes
    ]
    failures = {one.key: list(map(_columns, one.failures)) for one in outcomes}
    surveys.record(session, rows, failures, {one.key: one.dips for one in outcomes})
    return list(stored.values())


def _columns(failure: Failure) -> dict[str, str]:
    """A file's name can hold bytes that are no text, and that no database takes."""
    return {
        name: text.encode(errors="replace").decode().replace("\0", "?")[:1000]
        for name, text in vars(failure).items()
    }
