"""Charts as bare SVG, which scales to any projector and costs a phone no script.

Marks carry classes, and the page's style sheet gives them colours and motion.
"""

from html import escape

import numpy as np

LEFT, RIGHT, TOP, BOTTOM = 5.4, 0.6, 0.4, 2.9  # margins, in heights of the type
GAP_IN_CADENCES = 6


class Chart:
    """`size` and `type_size` are in the drawing's own units. It spans `x`, and `y` with room."""

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        *,
        x_label: str,
        y_label: str,
        size: tuple[int, int],
        type_size: int = 26,
    ) -> None:
        self.labels, self.size, self.type_size = (x_label, y_label), size, type_size
        self.width = size[0] - (LEFT + RIGHT) * type_size
        self.height = size[1] - (TOP + (BOTTOM if x_label else TOP)) * type_size
        self.x_range = float(x.min()), float(x.max())
        self.y_range = float(y.min() - 0.08 * np.ptp(y)), float(y.max() + 0.08 * np.ptp(y))
        self.marks: list[str] = []

    def across(self, x: np.ndarray | float) -> np.ndarray:
        return self.width * (np.asarray(x) - self.x_range[0]) / np.ptp(self.x_range)

    def down(self, y: np.ndarray | float) -> np.ndarray:
        return self.height * (self.y_range[1] - np.asarray(y)) / np.ptp(self.y_range)

    def dots(self, x: np.ndarray, y: np.ndarray) -> None:
        width = self.type_size * np.clip(7 / np.sqrt(x.size), 0.14, 0.36)
        path = "".join(f"M{point}h0" for point in self._points(x, y))
        self.marks.append(f'<path class="dots" stroke-width="{width:.1f}" d="{path}"/>')

    def line(self, x: np.ndarray, y: np.ndarray, kind: str, style: str = "") -> None:
        path = "".join(f"M{' '.join(self._points(x[run], y[run]))}" for run in _runs(x))
        self.marks.append(f'<path class="line {kind}" style="{style}" d="{path}"/>')

    def band(self, x: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> None:
        for run in _runs(x):
            above, below = (self._points(x[run], (centre + s)[run]) for s in (spread, -spread))
            self.marks.append(f'<path class="band" d="M{" ".join(above + below[::-1])}z"/>')

    def shade(self, middle: float, length: float, kind: str) -> None:
        left, right = self.across(middle + np.array([-length, length]) / 2)
        place = f'x="{left:.1f}" width="{right - left:.1f}" height="{self.height:.0f}"'
        self.marks.append(f'<rect class="shade {kind}" {place}/>')

    def note(self, x: float, y: float, text: str, kind: str) -> None:
        place = f'x="{self.across(x):.0f}" y="{self.down(y):.0f}" dx="-0.4em" dy="0.7em"'
        self.marks.append(f'<text class="note {kind}" {place}>{escape(text)}</text>')

    def svg(self, description: str) -> str:
        (x_label, y_label), em = map(escape, self.labels), self.type_size
        axes = [
            f'<path class="grid" d="M0 {self.down(tick):.0f}H{self.width:.0f}"/>'
            f'<text x="-0.4em" y="{self.down(tick):.0f}" dy="0.35em" text-anchor="end">'
            f"{_number(tick)}</text>"
            for tick in _ticks(*self.y_range, most=self.height / em / 2.4)
        ]
        axes += [
            f'<text x="{self.across(tick):.0f}" y="{self.height + 1.2 * em:.0f}">'
            f"{_number(tick)}</text>"
            for tick in _ticks(*self.x_range, most=self.width / em / 4)
            if x_label
        ]
        return (
            f'<svg class="chart" viewBox="0 0 {self.size[0]} {self.size[1]}" font-size="{em}" '
            f'text-anchor="middle" role="img" aria-label="{escape(description)}">'
            f'<g transform="translate({LEFT * em:.0f} {TOP * em:.0f})">{"".join(axes)}'
            f'<text x="{self.width / 2:.0f}" y="{self.height + 2.55 * em:.0f}">{x_label}</text>'
            f'<text transform="rotate(-90)" x="{-self.height / 2:.0f}" y="-4.5em">{y_label}</text>'
            f'<svg width="{self.width:.0f}" height="{self.height:.0f}">{"".join(self.marks)}</svg>'
            "</g></svg>"
        )

    def _points(self, x: np.ndarray, y: np.ndarray) -> list[str]:
        places = zip(self.across(x).tolist(), self.down(y).tolist(), strict=True)
        return [f"{across:.1f},{down:.1f}" for across, down in places]


def _runs(x: np.ndarray) -> list[np.ndarray]:
    """The rows between gaps."""
    steps = np.diff(x)
    usual = np.median(steps) if steps.size else 0
    return np.split(np.arange(x.size), np.flatnonzero(steps > GAP_IN_CADENCES * usual) + 1)


def _ticks(low: float, high: float, most: float) -> list[float]:
    least = (high - low) / most
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
    step = steps[steps >= least][0]
    return (step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)).tolist()


def _number(tick: float) -> str:
    return f"{tick:z,g}".replace("-", "−")
