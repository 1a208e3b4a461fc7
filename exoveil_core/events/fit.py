"""Fit a transit to each window by damped Gauss-Newton steps under the star's noise."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from exoveil_core.events.windows import Windows
from exoveil_core.filtering.templates import USUAL_CURVATURE, USUAL_INGRESS, centre_offset, dip

MOST_STEPS = 8
SETTLED = 0.3  # in χ²: a step that promises or gains less ends the fit
NUDGE = 1e-3  # for derivatives
USUAL_HOURS = 7.0
LONG_GAP_HOURS = 20
OVERHANG = 0.15  # of its visible part: how far a transit may reach into a long gap
PRIOR_WIDTHS = (1e3, 1.5, 0.9, 0.15)  # of centre, log width, log ingress and curvature


@dataclass(frozen=True, eq=False)
class Fit:
    """Lengths are in cells, and the centre is counted from the peak."""

    parameters: Tensor  # centre, log width, log ingress, curvature
    covariance: Tensor  # of those four, and then the depth
    depth: Tensor  # ppm: what the shape is multiplied by
    snr: Tensor

    @property
    def centre(self) -> Tensor:
        return self.parameters[:, 0]

    @property
    def width(self) -> Tensor:
        return self.parameters[:, 1].exp()

    @property
    def ingress(self) -> Tensor:
        return self.parameters[:, 2].exp()

    @property
    def duration(self) -> Tensor:
        return self.width * (1 + self.ingress)

    @property
    def at_centre(self) -> Tensor:
        """The shape at mid-transit, which falls below 1 as it becomes a V."""
        zero = torch.zeros_like(self.depth)
        return dip(zero, self.width, self.ingress, self.parameters[:, 3], exposure=0)

    def errors(self) -> tuple[Tensor, Tensor, Tensor]:
        """Of centre, duration and depth."""
        variance = self.covariance.diagonal(dim1=1, dim2=2)
        share = self.ingress / (1 + self.ingress)
        of_log = variance[:, 1] + 2 * share * self.covariance[:, 1, 2] + share**2 * variance[:, 2]
        return variance[:, 0].sqrt(), self.duration * of_log.sqrt(), variance[:, 4].sqrt()


def transit_shapes(time: Tensor, parameters: Tensor) -> Tensor:
    """Dips of unit depth, negative, as [events, shapes, cells]."""
    centre, log_width, log_ingress, curvature = parameters[..., None].unbind(2)
    return dip(time[:, None] - centre, log_width.exp(), log_ingress.exp(), curvature).neg_()


def fit_transits(windows: Windows, widths: Tensor) -> Fit:
    """`widths` are those of the templates that found the peaks."""
    usual = math.log(USUAL_HOURS * windows.per_hour), math.log(USUAL_INGRESS), USUAL_CURVATURE
    prior = widths.new_tensor([0, *usual])
    stiffness = widths.new_tensor(PRIOR_WIDTHS) ** -2
    within_bounds = _bounds(windows)
    nudges = pad(NUDGE * torch.eye(4, dtype=widths.dtype, device=widths.device), (0, 0, 0, 1))
    # From the four nudged shapes and the plain one, to four derivatives and the plain one.
    differences = torch.eye(5, dtype=widths.dtype, device=widths.device)
    differences[:4] = (differences[:4] - differences[4]) / NUDGE

    def merit(parameters: Tensor, signal: Tensor, norm: Tensor) -> Tensor:
        gain = signal * signal.abs() / norm.clamp(min=1e-30)
        return gain - (parameters - prior) ** 2 @ stiffness

    def examine(parameters: Tensor) -> Tensor:
        """Each event's merit, parameters, five signals and their Gram matrix, in one row."""
        shapes = differences @ transit_shapes(windows.time, parameters[:, None] + nudges)
        signal, gram = windows.test(shapes)
        value = merit(parameters, signal[:, 4], gram[:, 4, 4])
        return torch.cat([value[:, None], parameters, signal, gram.flatten(1)], dim=1)

    def linearise(state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The depth, and the gradient and curvature of the log posterior."""
        parameters, signal, gram = state[:, 1:5], state[:, 5:10], state[:, 10:].view(-1, 5, 5)
        depth = signal[:, 4:] / gram[:, 4, 4:].clamp(min=1e-30)
        scale = pad(depth.expand(-1, 4), (0, 1), value=1.0)
        pull = pad((prior - parameters) * stiffness, (0, 1))
        curvature = gram * scale[:, None] * scale[..., None]
        curvature += pad(stiffness, (0, 1), value=1e-14).diag()
        return depth[:, 0], scale * (signal - depth * gram[:, 4]) + pull, curvature

    starts = within_bounds(_starts(windows, widths))
    signal, gram = windows.test(transit_shapes(windows.time, starts))
    chosen = merit(starts, signal, gram.diagonal(dim1=1, dim2=2)).argmax(1)
    best = examine(starts.take_along_dim(chosen[:, None, None], dim=1)[:, 0])
    damping = torch.full_like(best[:, :1], 0.03)
    going = torch.ones_like(damping, dtype=torch.bool)
    for _ in range(MOST_STEPS):
        _, gradient, curvature = linearise(best)
        curvature.diagonal(dim1=1, dim2=2).mul_(1 + damping)
        step = torch.linalg.solve_ex(curvature, gradient).result[:, :4].nan_to_num_()
        step[:, 1:].clamp_(-0.8, 0.8)
        moved = within_bounds((best[:, 1:5] + step)[:, None])[:, 0]
        going &= ((moved - best[:, 1:5]) * gradient[:, :4]).sum(1, keepdim=True).abs() > SETTLED / 3
        if not going.any():
            break
        trial = examine(moved)
        gain = trial[:, :1] - best[:, :1]
        better = going & (gain > 0)
        best = torch.where(better, trial, best)
        going &= torch.where(better, gain > SETTLED, damping < 1)
        damping = torch.where(better, damping / 4, damping * 8 + 0.5)
    depth, _, curvature = linearise(best)
    snr = depth * best[:, -1].clamp(min=0).sqrt()
    return Fit(best[:, 1:5], torch.linalg.inv_ex(curvature).inverse, depth, snr)


def _bounds(windows: Windows) -> Callable[[Tensor], Tensor]:
    """For [events, shapes, parameters].

    Nothing in the data says where a dip ends within a long gap. Left free, the fit drifts into the
    gap, and reports a time at which nothing was observed.
    """
    low = windows.time.new_tensor([-windows.size / 6, 0.0, math.log(0.008), 0.0])
    high = windows.time.new_tensor([windows.size / 6, math.log(windows.size / 2), 0.0, 0.9])
    nearest = torch.where(windows.observed, windows.offset.abs(), windows.size).argmin(1)
    edges = windows.gap_edges(windows.offset[nearest], LONG_GAP_HOURS)
    first, last = edges[0][:, None] - 0.5, edges[1][:, None] + 0.5
    if not ((first > -windows.size / 3) | (last < windows.size / 3)).any():
        return lambda parameters: parameters.clamp(low, high)

    def within_bounds(parameters: Tensor) -> Tensor:
        centre, log_width, *shape = parameters.unbind(2)
        half = log_width.clamp(low[1], high[1]).exp() / 2
        start, end = (centre - half).minimum(last - 1), (centre + half).maximum(first + 1)
        overhang = OVERHANG * (end.minimum(last) - start.maximum(first))
        start, end = start.maximum(first - overhang), end.minimum(last + overhang)
        return torch.stack([(start + end) / 2, (end - start).log(), *shape], 2).clamp(low, high)

    return within_bounds


def _starts(windows: Windows, widths: Tensor) -> Tensor:
    """Sharp to V-shaped, about the template that found the peak and about the best box."""
    centre, width = windows.best_box()
    peak = torch.stack([centre_offset(widths), widths.log()], dim=1)
    box = torch.stack([centre, (1.05 * width).log()], dim=1)
    places = torch.stack([peak, peak, box, box, box], dim=1)
    ingress = widths.new_tensor([USUAL_INGRESS, 0.4, 0.025, 0.1, 0.6]).log()
    starts = torch.cat([places, ingress[:, None].expand(len(widths), -1, 1)], dim=2)
    return pad(starts, (0, 1), value=USUAL_CURVATURE)
