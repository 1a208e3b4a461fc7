"""From a name to the star's numbers in the missions' catalogues."""

from dataclasses import dataclass

import numpy as np

from exoveil_core.archive.errors import NoLightCurves, NoSuchStar
from exoveil_core.archive.mast import Mast, Row
from exoveil_core.curves.header import as_catalogue_id
from exoveil_core.curves.identity import SAME_PLACE_ARCSECONDS, sky_offset

CONE_ARCSECONDS = 30.0  # room for proper motion
NAMED_WITHIN_ARCSECONDS = 2.0
GAIA_YEARS = 15.5  # after 2000; planet catalogues often give Gaia DR2's positions


@dataclass(frozen=True)
class Star:
    numbers: tuple[str, ...]  # such as ("KIC 3239945", "TIC 137686948")
    ra: float
    dec: float


def identify(mast: Mast, name: str) -> Star:
    """Another catalogue's number is added only where it surely is the same star's."""
    if not (resolved := mast.resolve(name)):
        raise NoSuchStar(f"There is no such star: MAST does not know the name {name}.")
    ra, dec = resolved[0]["ra"], resolved[0]["decl"]
    number = as_catalogue_id(name) or as_catalogue_id(resolved[0].get("canonicalName") or "")
    around = mast.tic_stars(ra, dec, CONE_ARCSECONDS)
    entry = _numbered(around, number, ra, dec) if number else _nearest(around, ra, dec)
    numbers = {number} if number else set()
    if entry:
        ra, dec = entry["ra"], entry["dec"]
        numbers |= _numbers_of(entry)
    if len(numbers) < 2 and not any(n.startswith(("KIC", "EPIC")) for n in numbers):
        alone = _within(around, ra, dec) == ([entry] if entry else [])
        numbers |= _observed_by_kepler(mast, ra, dec) if alone else set()
    if not numbers:
        raise NoLightCurves(f"MAST has no light curves of {name}: no mission lists a star there.")
    return Star(tuple(sorted(numbers)), ra, dec)


def _numbers_of(entry: Row) -> set[str]:
    return {f"TIC {entry['ID']}"} | ({f"KIC {entry['KIC']}"} if entry["KIC"] else set())


def _numbered(around: list[Row], number: str, ra: float, dec: float) -> Row | None:
    """The TESS Input Catalog gives KIC numbers, but not all of them, and none of the EPIC."""
    entries = [entry for entry in around if number in _numbers_of(entry)]
    if not entries and not number.startswith("TIC"):
        entries = _within(around, ra, dec)
        if any(entry["KIC"] for entry in entries):
            return None
    return entries[0] if len(entries) == 1 else None


def _nearest(around: list[Row], ra: float, dec: float) -> Row | None:
    def distance(entry: Row) -> float:
        offset = np.array(sky_offset(entry["ra"], entry["dec"], ra, dec))
        moved = np.array([entry["pmRA"] or 0, entry["pmDEC"] or 0]) / 1000 * GAIA_YEARS
        return min(np.hypot(*offset), np.hypot(*(offset + moved)))

    close = [entry for entry in around if distance(entry) < NAMED_WITHIN_ARCSECONDS]
    return min(close, key=distance, default=None)


def _within(around: list[Row], ra: float, dec: float) -> list[Row]:
    return [entry for entry in around if _same_place(entry["ra"], entry["dec"], ra, dec)]


def _observed_by_kepler(mast: Mast, ra: float, dec: float) -> set[str]:
    """The one KIC or EPIC target at this place, if there is just one."""
    rows = mast.observations(ra, dec, NAMED_WITHIN_ARCSECONDS, provenance_name=["Kepler", "K2"])
    targets = {
        number
        for row in rows
        if (number := as_catalogue_id(row["target_name"] or ""))
        and _same_place(row["s_ra"], row["s_dec"], ra, dec)
    }
    return targets if len(targets) == 1 else set()


def _same_place(*two_positions: float) -> bool:
    return bool(np.hypot(*sky_offset(*two_positions)) <= SAME_PLACE_ARCSECONDS)
