"""Small convolutional networks, all the members of an ensemble in one set of tensors.

A convolution is written as a product with each window of bins, batched over members: on a CPU that
is several times faster than grouped `conv1d` at these sizes.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from exoveil_core.folded.summary import OPTIONAL
from exoveil_core.folded.views import Folds

MEMBERS = 5
CHANNELS, HIDDEN = 12, 48
# A view's first kernel and stride, the second layer's (which are equal), and the places left.
LAYOUTS = {"orbit": (9, 4, 7, 7), "transit": (7, 2, 4, 7), "secondary": (9, 4, 2, 7)}
VIEWS = tuple(LAYOUTS)


class Dense(nn.Module):
    """A linear layer for each member, on [members, rows, inputs]."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(MEMBERS, inputs, outputs) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(MEMBERS, 1, outputs))

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, values.expand(MEMBERS, -1, -1), self.weight)


class Encoder(nn.Module):
    """Views to feature maps, [members, signals, places, channels].

    The orbit and secondary views reach the shipped networks through the summary numbers alone:
    convolving them too gains nothing that `benchmarks.folded` can measure.
    """

    def __init__(self, views: tuple[str, ...] = ("transit",)) -> None:
        super().__init__()
        self.first = nn.ModuleDict({v: Dense(LAYOUTS[v][0], CHANNELS) for v in views})
        self.second = nn.ModuleDict({v: Dense(LAYOUTS[v][2] * CHANNELS, CHANNELS) for v in views})
        self.places = sum(LAYOUTS[view][3] for view in views)

    def forward(self, views: dict[str, Tensor]) -> Tensor:
        maps = []
        for name, first in self.first.items():
            kernel, stride, second_kernel, places = LAYOUTS[name]
            windows = (3 * views[name].clamp(max=2)).unfold(1, kernel, stride).reshape(-1, kernel)
            hidden = relu(first(windows)).view(MEMBERS, -1, second_kernel * CHANNELS)
            maps.append(relu(self.second[name](hidden)).view(MEMBERS, -1, places, CHANNELS))
        return torch.cat(maps, dim=2)


class Networks(nn.Module):
    """Logits of planet, binary and junk, [members, signals, 3]."""

    centre: Tensor
    scale: Tensor

    def __init__(self, numbers: int, encoder: Encoder | None = None) -> None:
        super().__init__()
        self.encoder = encoder or Encoder()
        self.from_maps = Dense(self.encoder.places * CHANNELS, HIDDEN)
        self.from_numbers = Dense(numbers + 4, HIDDEN)
        self.head = nn.Sequential(nn.ReLU(), Dense(HIDDEN, HIDDEN), nn.ReLU(), Dense(HIDDEN, 3))
        self.register_buffer("centre", torch.zeros(numbers))
        self.register_buffer("scale", torch.ones(numbers))

    def forward(self, views: dict[str, Tensor], numbers: Tensor) -> Tensor:
        standard = torch.asinh((numbers - self.centre) / self.scale)
        standard = torch.cat([standard.nan_to_num(), standard[:, OPTIONAL].isnan()], dim=1)
        maps = self.encoder(views).flatten(2)
        return self.head(self.from_maps(maps) + self.from_numbers(standard))

    @torch.inference_mode()
    def log_odds(self, folds: Folds, numbers: np.ndarray) -> np.ndarray:
        """Of a planet, [members, signals]: the mean of reading forwards and backwards in time."""
        views, given = tensors(folds), torch.tensor(numbers)
        logits = (self(views, given) + self(reversed_in_time(views), given)) / 2
        return (logits[..., 0] - logits[..., 1:].logsumexp(-1)).numpy()


def tensors(folds: Folds) -> dict[str, Tensor]:
    return {name: torch.tensor(getattr(folds, name)) for name in VIEWS}


def reversed_in_time(views: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: view.flip(1) for name, view in views.items()}
