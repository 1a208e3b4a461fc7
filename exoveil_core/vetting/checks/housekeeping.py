"""What the background, the centroid and the uncorrected flux did during the event."""

import numpy as np

from exoveil_core.curves.host import known
from exoveil_core.vetting.case import Case
from exoveil_core.vetting.checks.registry import Finding, Untestable, check, grade
from exoveil_core.vetting.event_plots import around_event, column_points
from exoveil_core.vetting.excursions import Departure, departure, scatter
from exoveil_core.vetting.missions import (
    APERTURE_RADIUS,
    MISSIONS,
    SHARED_FLAGS,
    dilution,
    is_pdcsap,
    is_saturated,
)
from exoveil_core.vetting.plots import Axis

HARMLESS_BACKGROUND = 0.2  # of the light that the star loses
CENTROID_FLOOR = 0.15  # pixels: what an imperfect background does to an isolated star's offset
UNKNOWN_CROWDING = 0.9
LOOSEST_OFFSET = 1.0  # pixels, 1σ; any looser, and a neighbour would pass too
POINTING_FLAGS = sum(SHARED_FLAGS)  # each of them moves the star over its pixels


@check("Background")
def background(case: Case) -> Finding:
    curve = case.nearby
    values = _column(case, curve.background, "background")
    change = _departure(case, values, "background")
    sigma = float(change.value / change.error)
    mission, magnitude = MISSIONS.get(curve.mission), known(curve.stellar.magnitude)
    sentence = f"The background changes by {sigma:+z.1f}σ"
    matters = True
    # Only the missions' own files are sure to give it in electrons a second over the aperture.
    if abs(sigma) > 3 and mission and magnitude and is_pdcsap(curve):
        lost = case.event.depth * 10 ** (0.4 * (mission.zero_point - magnitude))
        share = abs(float(change.value)) / lost
        matters = share > HARMLESS_BACKGROUND
        sentence += f", which is {share:.0%} of the light that the star loses."
    else:
        sentence += " of its usual wandering during the event."
    # Subtracting too much background makes a dip, so a rise is the dangerous direction.
    outcome = grade(fail=matters and sigma > 5, warn=matters and (sigma > 3 or sigma < -5))
    points = column_points(case, "data", "Background", values)
    return Finding(outcome, sentence, around_event(case, Axis("Background", "file's unit"), points))


@check("Centroid")
def centroid(case: Case) -> Finding:
    """A source at x that dims the aperture by δ moves the centre of light c by δ (c − x)."""
    curve = case.nearby
    column, row = (
        _column(case, v, "centroid") for v in (curve.centroid_column, curve.centroid_row)
    )
    plot = around_event(
        case,
        Axis("Centroid", "millipixels"),
        column_points(case, "data", "Column", column, 1e3),
        column_points(case, "context", "Row", row, 1e3),
    )
    if is_saturated(curve):
        sentence = f"At magnitude {curve.stellar.magnitude:.1f} the star saturates its pixels."
        return Finding(grade(untested=True), sentence, plot)
    shift = _departure(case, np.column_stack([column, row]), "centroid")
    crowding = known(curve.stellar.crowding)
    depth = 0.9 * case.event.depth * (crowding or 1) / dilution(curve)  # averaged over the floor
    size = float(np.hypot(*shift.value))
    offset = size * (1 - depth) / depth
    along = shift.elsewhere @ shift.value / size if size else shift.elsewhere[:, 0]
    error, loosest = float(scatter(along)) / depth, float(shift.error.max()) / depth
    # The neighbours' light pulls the centre off the target, so its own dimming moves it too.
    explained = CENTROID_FLOOR + 1.5 * APERTURE_RADIUS * (1 - (crowding or UNKNOWN_CROWDING))
    sigma = (offset - explained) / error
    near = np.abs(curve.time - case.event.time) < case.event.duration
    moved = curve.quality is not None and (curve.quality[near] & POINTING_FLAGS).any()
    outcome = grade(fail=sigma > 5 and not moved, warn=sigma > 3, untested=loosest > LOOSEST_OFFSET)
    if sigma <= 3 and loosest > LOOSEST_OFFSET:
        sentence = f"The centroid wanders too much: it places the source to {loosest:.1f} pixels."
    else:
        sentence = (
            f"The dimming source lies {offset:.2f} ± {max(error, 0.01):.2f} pixels from the "
            f"centre of light; crowding explains up to {explained:.2f}"
            f"{', and the spacecraft moved meanwhile' if moved and sigma > 3 else ''}."
        )
    return Finding(outcome, sentence, plot)


@check("SAP depth")
def sap_depth(case: Case) -> Finding:
    curve = case.nearby
    sap = _column(case, curve.sap_flux, "separate SAP flux")
    sap = sap / np.nanmedian(sap[np.abs(curve.time - case.event.time) < 2 * case.event.duration])
    crowding = known(curve.stellar.crowding)
    expected = crowding or 1.0  # SAP still holds the neighbours' light
    # Photon noise and the star's own changes are in both, and cancel in the difference.
    both = _departure(case, np.column_stack([curve.flux, sap / expected - curve.flux]), "SAP flux")
    depth = -both.value[0]
    if depth <= 0:
        raise Untestable("The dip is too weak against the star's changes to compare its depths.")
    ratio, error = 1 - both.value[1] / depth, both.error[1] / depth
    sigma = abs(ratio - 1) / error
    outcome = grade(
        fail=ratio < (0.4 if crowding else 0.15) and sigma > 4,
        warn=abs(ratio - 1) > 0.25 and sigma > 3,
        untested=error > 0.35,
    )
    sentence = (
        f"In SAP the dip is {ratio:.2f} ± {max(error, 0.01):.2f} times as deep as in the "
        f"corrected flux{', allowing for crowding' if crowding else ''}."
    )
    plot = around_event(
        case,
        Axis("Flux", "ppm"),
        column_points(case, "data", "Corrected", curve.flux, 1e6),
        column_points(case, "suspect", "SAP", sap / expected, 1e6),
    )
    return Finding(outcome, sentence, plot)


def _column(case: Case, values: np.ndarray | None, name: str) -> np.ndarray:
    """Blank wherever the flux is, since rows that the mission flags as bad are bad in all."""
    if values is not None:
        values = np.where(np.isfinite(case.nearby.flux), values, np.nan)
        inside = np.abs(case.nearby.time - case.event.time) < case.event.duration / 2
        if np.isfinite(values[inside]).any() and np.nanmax(values) > np.nanmin(values):
            return values
    raise Untestable(f"The file has no {name} for the event.")


def _departure(case: Case, values: np.ndarray, name: str) -> Departure:
    found = departure(case.nearby.time, values, case.event)
    if found is None:
        raise Untestable(f"There is too little {name} around the event to compare it with.")
    return found
