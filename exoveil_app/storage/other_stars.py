"""What lets one star's dip be compared with every other star's."""

from collections.abc import Sequence

import numpy as np

from db.observations import LONGEST_STRETCH, Observed
from exoveil_core import Event, LightCurve

LONGEST_BREAK_DAYS = 0.5
WEAKEST_SNR = 6.0


def is_comparable(curve: LightCurve) -> bool:
    return bool(curve.mission) and curve.bjd_offset is not None and not curve.simulated


def observed(curve: LightCurve, events: Sequence[Event]) -> Observed:
    if not is_comparable(curve):
        return Observed([], [])
    offset = curve.bjd_offset or 0.0
    time = np.unique(curve.time[curve.usable])
    breaks = np.diff(time) > LONGEST_BREAK_DAYS
    breaks |= np.diff((time - time[0]) // LONGEST_STRETCH) > 0
    stretches = [
        (str(curve.mission_at(part[0])), float(part[0] + offset), float(part[-1] + offset))
        for part in np.split(time, np.flatnonzero(breaks) + 1)
    ]
    dips = [(event.time + offset, event.duration) for event in events if event.snr > WEAKEST_SNR]
    return Observed(stretches, dips)
