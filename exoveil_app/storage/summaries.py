"""What a candidate's checks come to, as the columns that the queue is sorted and filtered by."""

from collections.abc import Sequence
from typing import Any

from exoveil_core.vetting import Check, Outcome, Planet

FAILS_A_CHECK, REPEATS, PROMISING = range(3)


def summary_columns(checks: Sequence[Check], planet: Planet | None, *, dips: int) -> dict[str, Any]:
    failed = sum(check.outcome is Outcome.FAIL for check in checks)
    return {
        "promise": FAILS_A_CHECK if failed else REPEATS if dips > 1 else PROMISING,
        "failed_checks": failed,
        "radius": planet.radius.median if planet and planet.radius else None,
        "period": planet.period.median if planet and planet.period else None,
    }
