"""Whether two curves with no catalogue name are the same star.

File names say nothing: many are "lc.csv". The noise does, since no two stars share theirs. Times
are also compared as the files have them, so converting a JD to a BJD makes no other star.
"""

from hashlib import blake2b

import numpy as np

from exoveil_core import LightCurve
from exoveil_core.curves.barycentre import as_written

BLOCK_DAYS = 2
POINTS_HASHED = 24
SAME_TIME_DAYS = 1e-5
SAME_FLUX_IN_SCATTERS = 0.2  # room for a file's rounding


def usable_rows(curve: LightCurve) -> tuple[np.ndarray, np.ndarray]:
    """Finite times in order, with their flux relative to the median."""
    finite = curve.usable
    time, first = np.unique(curve.time[finite], return_index=True)
    flux = curve.flux[finite][first].astype(float)
    return time, flux / np.median(flux)


def fingerprints(curve: LightCurve) -> set[int]:
    return {
        value for one in {curve, as_written(curve)} for value in fingerprints_by_block(one).values()
    }


def fingerprints_by_block(curve: LightCurve) -> dict[float, int]:
    """A hash for every few days, of the order of its first steps in flux: the same in any unit."""
    time, flux = usable_rows(curve)
    blocks, starts = np.unique(time // BLOCK_DAYS, return_index=True)
    values = {}
    for block, stretch in zip(blocks, np.split(flux, starts[1:]), strict=True):
        order = np.argsort(np.diff(stretch[:POINTS_HASHED]), kind="stable")
        digest = blake2b(f"{block}{order.tolist()}".encode(), digest_size=8).digest()
        values[float(block)] = int.from_bytes(digest, signed=True)
    return values


def same_measurements(one: LightCurve, other: LightCurve) -> bool:
    """They share times, and on all of those their fluxes differ only by each file's scale."""
    return _agree(one, other) or _agree(as_written(one), as_written(other))


def _agree(one: LightCurve, other: LightCurve) -> bool:
    (time, flux), (other_time, other_flux) = usable_rows(one), usable_rows(other)
    nearest = np.searchsorted(other_time, time - SAME_TIME_DAYS).clip(max=other_time.size - 1)
    shared = np.abs(other_time[nearest] - time) <= SAME_TIME_DAYS
    if shared.sum() < POINTS_HASHED:
        return False
    time, flux, other_flux = time[shared], flux[shared], other_flux[nearest[shared]]
    in_one_file = np.diff(time) < 5 * np.median(np.diff(time))
    disagreement = np.abs(flux[1:] * other_flux[:-1] - flux[:-1] * other_flux[1:])[in_one_file]
    scatter = np.median(np.abs(np.diff(flux)))
    return bool(disagreement.max() <= SAME_FLUX_IN_SCATTERS * scatter + 1e-7)
