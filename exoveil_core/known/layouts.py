"""Each catalogue's columns and units. Columns are named by their `sheets.column_key`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from exoveil_core.curves.choices import BKJD, BTJD
from exoveil_core.known import entries
from exoveil_core.known.entries import Entries
from exoveil_core.sheets import Sheet

HOUR, PPM, PERCENT = 1 / 24, 1e-6, 1e-2


@dataclass(frozen=True)
class Layout:
    title: str
    prefix: str  # of its stars' names; blank where the file gives whole names
    star: str
    epoch: str
    period: str | None
    entries: Callable[[Sheet], Entries]  # each row's name and kind
    origin: float = 0.0  # BJD = epoch + origin
    duration: tuple[str | None, float] = (None, 1.0)  # the column, and its unit in days
    depth: tuple[str | None, float] = (None, 1.0)  # the column, and its unit as a fraction
    errors: tuple[str | None, str | None] = (None, None)  # of the epoch and the period
    marks: tuple[str, ...] = ()  # further columns that it must have
    usual_period_error: float = 1e-4  # as a share of the period, where none is given
    # It lists all of a mission's planet candidates, so a star's absence from it means something.
    complete: bool = False
    # The archive's table has had this many for years, and only grows. A copy with fewer is a part.
    fewest_rows: int = 0
    # Shorter or shallower entries are in the wrong unit, and count as unknown.
    least: tuple[float, float] = (0.0, 0.0)

    @property
    def required(self) -> set[str]:
        return {self.star, self.epoch, *self.marks}


def _planets(title: str, prefix: str, star: str, **options: Any) -> Layout:
    return Layout(
        title, prefix, star, "pl_tranmid", "pl_orbper", entries.planets,
        duration=("pl_trandur", HOUR), depth=("pl_trandep", PERCENT),
        errors=("pl_tranmiderr1", "pl_orbpererr1"), marks=("pl_name", "pl_orbper"),
        **options,
    )  # fmt: skip


# In order of authority: where several list one signal, the first one names it.
# fmt: off
LAYOUTS = {layout.title: layout for layout in (
    Layout("KOIs", "KIC", "kepid", "koi_time0bk", "koi_period", entries.kois, BKJD,
           ("koi_duration", HOUR), ("koi_depth", PPM), ("koi_time0bk_err1", "koi_period_err1"),
           marks=("koi_period",), usual_period_error=1e-5, complete=True, fewest_rows=8000),
    Layout("TOIs", "TIC", "tic_id", "epoch_bjd", "period_days", entries.tois, 0.0,
           ("duration_hours", HOUR), ("depth_ppm", PPM), ("epoch_bjd_err", "period_days_err"),
           marks=("toi", "period_days"), complete=True, fewest_rows=7000),
    Layout("TOIs (Exoplanet Archive)", "TIC", "tid", "pl_tranmid", "pl_orbper", entries.tois, 0.0,
           ("pl_trandurh", HOUR), ("pl_trandep", PPM), ("pl_tranmiderr1", "pl_orbpererr1"),
           marks=("toi", "pl_orbper"), complete=True, fewest_rows=7000),
    _planets("K2 planets and candidates", "EPIC", "epic_hostname", complete=True, fewest_rows=1000),
    _planets("Confirmed planets", "TIC", "tic_id"),
    Layout("Kepler binaries", "KIC", "kic", "bjd0", "period", entries.binaries, 2_400_000.0,
           errors=("bjd0_err", "period_err"), marks=("period",), usual_period_error=1e-5),
    Layout("TESS binaries", "TIC", "tess_id", "bjd0", "period", entries.binaries, BTJD,
           errors=("bjd0_uncert", "period_uncert"), marks=("period",), fewest_rows=4500),
    Layout("Community TOIs", "TIC", "tic_id", "transit_epoch_bjd", "period_days",
           entries.community_tois, 0.0, ("duration_hrs", HOUR), ("depth_ppm", PPM),
           ("transit_epoch_bjd_err", "period_days_error"), marks=("ctoi", "period_days"),
           least=(0.4 * HOUR, 20 * PPM), fewest_rows=3000),
    Layout("Kepler single transits", "KIC", "kic", "time_bkjd", "period_d", entries.published, BKJD,
           ("duration_h", HOUR), ("depth_ppm", PPM)),
    Layout("Listed transits", "", "star", "epoch_bjd", "period_days", entries.listed, 0.0,
           ("duration_hours", HOUR), ("depth_ppm", PPM), ("epoch_error", "period_error")),
    Layout("Kepler TCEs", "KIC", "kepid", "tce_time0bk", "tce_period", entries.tces, BKJD,
           ("tce_duration", HOUR), ("tce_depth", PPM), ("tce_time0bk_err", "tce_period_err"),
           marks=("tce_period",), usual_period_error=1e-5, complete=True, fewest_rows=20_000),
    Layout("Peerless events", "KIC", "kicid", "transit_time", None, entries.peerless, BKJD,
           ("transit_duration", 1.0), ("transit_depth", 1.0)),
)}
# fmt: on


def layout_of(keys: Collection[str]) -> Layout | None:
    return next((layout for layout in LAYOUTS.values() if layout.required <= set(keys)), None)
