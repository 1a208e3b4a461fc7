"""Periods from dips that are clear alone and match each other. Unlike a fold, these may wander."""

from dataclasses import replace

import numpy as np
import torch

from exoveil_core.events.event import Event
from exoveil_core.periods.evidence import Evidence
from exoveil_core.periods.peaks import scored_peak, transit_times
from exoveil_core.periods.results import Peak
from exoveil_core.vetting.repeats import common_period, matching_dips

MOST_FAMILIES = 4
WANDER = 0.01  # of the period: as far as a neighbouring planet moves a transit
LEAST_EVIDENCE = 3.0  # significance; transits that should show and do not take it lower


def matched_peaks(evidence: Evidence, anchor: Event | None) -> list[Peak]:
    candidates = [event for event in evidence.events if event.is_candidate]
    waiting = [anchor] if anchor else sorted(candidates, key=lambda event: -event.snr)
    peaks = []
    for _ in range(MOST_FAMILIES):
        if not waiting:
            break
        dip = waiting[0]
        others = [other for other in candidates if abs(other.time - dip.time) > dip.duration]
        matches = matching_dips(dip, others)
        waiting = [event for event in waiting[1:] if not any(event is m for m in matches)]
        if matches and (period := common_period(dip, matches)):
            peaks.append(_peak(evidence, dip, matches, period))
    return [peak for peak in peaks if peak and peak.significance > LEAST_EVIDENCE]


def centres(evidence: Evidence, peak: Peak) -> np.ndarray:
    """Where the transits are: on a matching clear dip if one is near, and else as calculated."""
    times = transit_times(evidence, peak.period, peak.epoch).cpu().numpy()
    if peak.dips:
        dips = np.array(peak.dips)
        return times + np.interp(times, dips, _lateness(dips, peak.period, peak.epoch))
    for event in evidence.events:
        nearest = np.abs(times - event.time).argmin()
        near = abs(times[nearest] - event.time) < max(WANDER * peak.period, peak.duration / 2)
        alike = 0.7 < event.depth / peak.depth < 1.4 and 0.6 < event.duration / peak.duration < 1.7
        if near and alike and event.is_candidate:
            times[nearest] = event.time
    return times


def _peak(evidence: Evidence, dip: Event, matches: list[Event], period: float) -> Peak | None:
    dips = np.sort([event.time for event in (dip, *matches)])
    cycles = np.rint(np.diff(dips) / period)
    in_step = np.abs(np.diff(dips) - cycles * period) < max(dip.duration / 2, WANDER * period)
    in_step &= cycles > 0
    dips = dips[np.append(in_step, False) | np.append(False, in_step)]
    numbers = np.append(0, np.rint(np.diff(dips) / period).cumsum())
    if numbers[-1] == 0:
        return None
    period, epoch = np.polyfit(numbers, dips, 1).tolist()
    duration = float(np.median([event.duration for event in (dip, *matches)]))
    rough = Peak(period, epoch, duration, dip.depth, 0, 0, tuple(dips.tolist()))
    times = torch.tensor(centres(evidence, rough), device=evidence.device)
    return replace(scored_peak(evidence, times, period, epoch, duration), dips=rough.dips)


def _lateness(time: np.ndarray, period: float, epoch: float) -> np.ndarray:
    return (time - epoch + period / 2) % period - period / 2
