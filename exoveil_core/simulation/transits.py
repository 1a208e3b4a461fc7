"""A dark disc crossing a limb-darkened star, by summing the star's rings."""

from dataclasses import replace

import numpy as np

from exoveil_core.curves.lightcurve import AddedTransit, LightCurve

RINGS = 64
SUBEXPOSURES = 7
SUNLIKE_LIMB_DARKENING = (0.4, 0.25)
USUAL_IMPACT = 0.3


def blocked_light(
    separation: np.ndarray,
    radius_ratio: float | np.ndarray,
    limb_darkening: tuple[float, float] = SUNLIKE_LIMB_DARKENING,
) -> np.ndarray:
    """The share of the star's light behind a disc whose centre is `separation` radii away."""
    u1, u2 = limb_darkening
    distance = np.maximum(separation, 1e-9)[..., None]
    inner = np.clip(distance - radius_ratio, 0, 1)
    outer = np.clip(distance + radius_ratio, 0, 1)
    # Rings crowd towards both ends, where the covered arc and the brightness change fastest.
    angle = (np.arange(RINGS) + 0.5) * np.pi / RINGS
    ring = inner + (outer - inner) * (1 - np.cos(angle)) / 2
    width = (outer - inner) * np.sin(angle) * np.pi / (2 * RINGS)
    cosine = (ring**2 + distance**2 - radius_ratio**2) / (2 * ring * distance)
    arc = 2 * ring * np.arccos(np.clip(cosine, -1, 1))
    darkening = 1 - np.sqrt(1 - ring**2)
    brightness = 1 - u1 * darkening - u2 * darkening**2
    return np.sum(brightness * arc * width, axis=-1) / (np.pi * (1 - u1 / 3 - u2 / 6))


def transit_profile(
    time: np.ndarray,
    centre: float,
    duration: float,
    *,
    radius_ratio: float = 0.05,
    impact: float = USUAL_IMPACT,
    limb_darkening: tuple[float, float] = SUNLIKE_LIMB_DARKENING,
    exposure: float = 0.0,
) -> np.ndarray:
    """A transit scaled to 1 at its centre; `duration` is first to last contact, in days."""
    half_chord = np.sqrt((1 + radius_ratio) ** 2 - impact**2)
    phase = np.linspace(0, 1, 257)
    blocked = blocked_light(np.hypot(impact, phase * half_chord), radius_ratio, limb_darkening)
    near = np.abs(time - centre) < (duration + exposure) / 2
    within_exposure = exposure * ((np.arange(SUBEXPOSURES) + 0.5) / SUBEXPOSURES - 0.5)
    observed_phase = np.abs(time[near, None] - centre + within_exposure) / (duration / 2)
    profile = np.zeros(time.shape)
    profile[near] = np.interp(observed_phase, phase, blocked / blocked[0], right=0).mean(axis=1)
    return profile


def add_transit(
    curve: LightCurve, transit: AddedTransit, *, impact: float = USUAL_IMPACT
) -> LightCurve:
    """The curve with one more transit, in its SAP flux too, and marked as having it."""
    if transit.depth == 0:  # the control of an injection test; a disc of no size has no shape
        return replace(curve, added_transits=(*curve.added_transits, transit))
    spacing = np.diff(np.unique(curve.time[np.abs(curve.time - transit.time) < 2]))
    dimming = 1 - transit.depth * transit_profile(
        curve.time,
        transit.time,
        transit.duration,
        radius_ratio=np.sqrt(transit.depth),
        impact=impact,
        exposure=float(np.median(spacing)) if spacing.size else 0.0,
    )
    # SAP flux still holds the neighbours' light, which dilutes the transit.
    own = curve.stellar.crowding if 0 < (curve.stellar.crowding or 0) <= 1 else None
    return replace(
        curve,
        flux=curve.flux * dimming,
        sap_flux=None
        if curve.sap_flux is None
        else curve.sap_flux * (1 - (own or 1) * (1 - dimming)),
        added_transits=(*curve.added_transits, transit),
    )
