"""Line charts as inline SVG, so that a report needs no plotting library and no script."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from edgesig.signature import Floats

WIDTH, HEIGHT = 440, 300
LEFT, RIGHT, TOP, BOTTOM = 52, 426, 10, 256


@dataclass(frozen=True)
class Axis:
    """It runs from its first tick to its last."""

    title: str
    ticks: Sequence[float]
    warp: Callable[[Floats], Floats] = lambda values: values

    def place(self, values: ArrayLike, start: float, end: float) -> Floats:
        ends = np.array([self.ticks[0], self.ticks[-1]], float)
        return np.interp(self.warp(np.clip(values, *ends)), self.warp(ends), [start, end])


@dataclass(frozen=True, eq=False)
class Line:
    label: str
    style: str  # A class in the page's style sheet.
    x: Floats
    y: Floats


def linear_axis(title: str, low: float, high: float) -> Axis:
    """Round ticks that cover the range."""
    rough = (high - low) / 6 or 1
    unit = 10 ** np.floor(np.log10(rough))
    step = unit * next(factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = np.floor(low / step)
    return Axis(title, list(step * np.arange(first, max(np.ceil(high / step), first + 1) + 1)))


def deviate_axis(title: str) -> Axis:
    """Percentages as normal deviates, which spreads out the small rates."""
    return Axis(title, [0.1, 0.5, 1, 2, 5, 10, 20, 40, 60], lambda rates: ndtri(rates / 100))


def chart(title: str, caption: str, x: Axis, y: Axis, lines: Sequence[Line]) -> str:
    parts = []
    for tick, at in zip(x.ticks, x.place(x.ticks, LEFT, RIGHT), strict=True):
        parts.append(f'<path class="grid" d="M{at:.1f} {TOP}V{BOTTOM}"/>')
        parts.append(f'<text x="{at:.1f}" y="{BOTTOM + 16}">{tick + 0:g}</text>')
    for tick, at in zip(y.ticks, y.place(y.ticks, BOTTOM, TOP), strict=True):
        parts.append(f'<path class="grid" d="M{LEFT} {at:.1f}H{RIGHT}"/>')
        parts.append(f'<text class="end" x="{LEFT - 6}" y="{at + 4:.1f}">{tick + 0:g}</text>')
    parts.append(f'<text x="{(LEFT + RIGHT) / 2}" y="{HEIGHT - 6}">{escape(x.title)}</text>')
    upright = f"translate(14 {(TOP + BOTTOM) / 2}) rotate(-90)"
    parts.append(f'<text transform="{upright}">{escape(y.title)}</text>')
    for line in lines:
        pixels = np.column_stack([x.place(line.x, LEFT, RIGHT), y.place(line.y, BOTTOM, TOP)])
        pixels = np.round(2 * pixels) / 2  # Thousands of scores share each half pixel.
        moved = np.diff(pixels, axis=0, prepend=np.nan).any(axis=1)
        points = " ".join(f"{across:g},{down:g}" for across, down in pixels[moved])
        parts.append(f'<polyline class="{line.style}" points="{points}"/>')
    legend = "".join(
        f'<span><svg viewBox="0 0 24 8"><polyline class="{line.style}" points="0,4 24,4"/></svg>'
        f"{escape(line.label)}</span>"
        for line in lines
    )
    return (
        f"<figure><h3>{escape(title)}</h3>"
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(title)}">'
        f'{"".join(parts)}</svg><p class="legend">{legend}</p>'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )
