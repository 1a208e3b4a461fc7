"""One transit shape for all of a signal's cutouts, by generalised least squares."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import least_squares

from exoveil_core.events.fit import PRIOR_WIDTHS
from exoveil_core.filtering.templates import USUAL_CURVATURE, USUAL_INGRESS, dip
from exoveil_core.periods.cutouts import Cutouts


@dataclass(frozen=True)
class Shape:
    duration: float
    ingress: float
    curvature: float

    def at(
        self, since: np.ndarray, exposure: np.ndarray | float, stretch: np.ndarray | float = 1.0
    ) -> np.ndarray:
        """Negative, and about 1 deep; `since` is days from the centre."""
        width = self.duration * stretch / (1 + self.ingress) / exposure
        offset, width = (torch.tensor(v) for v in np.broadcast_arrays(since / exposure, width))
        return -dip(offset, width, width.new_tensor(self.ingress), self.curvature).numpy()

    @property
    def at_centre(self) -> float:
        return -float(self.at(np.zeros(1), 1e-6)[0])


def whiten(cutouts: Cutouts, shapes: np.ndarray) -> np.ndarray:
    """[..., transits, cells]."""
    return np.einsum("tij,...tj->...ti", cutouts.whitener, shapes, optimize=True)


def fit_shape(
    cutouts: Cutouts, centres: np.ndarray, duration: float
) -> tuple[Shape, np.ndarray, np.ndarray]:
    """The shape; the centres, after a shift and a drift; and the covariance of those two.

    The shift is at the mean of the centres, and the drift is per day.
    """
    since = centres - centres.mean()
    reach = max(np.abs(since).max(), duration)

    def unpack(parameters: np.ndarray) -> tuple[Shape, np.ndarray]:
        shift, drift, log_stretch, log_ingress, curvature = parameters
        shape = Shape(duration * np.exp(log_stretch), np.exp(log_ingress), curvature)
        return shape, centres + duration * (shift + drift * since / reach)

    def misfit(parameters: np.ndarray) -> np.ndarray:
        shape, moved = unpack(parameters)
        model = whiten(cutouts, shape.at(cutouts.time - moved[:, None], cutouts.exposure)).ravel()
        depth = max(model @ data, 0) / max(model @ model, 1e-30)
        return np.append(data - depth * model, (parameters - usual) / leeway)

    data = cutouts.whitened.ravel()
    usual = np.array([0, 0, 0, np.log(USUAL_INGRESS), USUAL_CURVATURE])
    leeway = np.array([0.3, 0.3, 0.5, *PRIOR_WIDTHS[2:]])
    bounds = [-0.5, -0.5, -1, np.log(0.008), 0], [0.5, 0.5, 0.7, 0, 0.9]
    tolerance = 0.02 / (1 + data.size)  # in χ², which is about the number of cells
    fit = least_squares(misfit, usual + 1e-3, bounds=bounds, ftol=tolerance, max_nfev=25)
    units = np.array([duration, duration / reach])
    return *unpack(fit.x), np.linalg.inv(fit.jac.T @ fit.jac)[:2, :2] * np.outer(units, units)
