"""Draw a signature on the 180x300 canvas: level, centred, at one size and with one pen."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgesig.matching.lines import Dots, trace
from edgesig.matching.scattering import HEIGHT, WIDTH, Image
from edgesig.signature import Floats, Sample, Scan

SPREAD = np.array([[68.0], [20.0]])  # The ink's standard deviation in pixels, across and down.
LIMIT = np.array([[144.0], [47.4]])  # Pixels from the centre. Far flourishes are squeezed inside.
CENTRE = np.array([[WIDTH - 1], [HEIGHT - 1]]) / 2
MAX_STRETCH = 2.0  # How far filling the canvas may change the signature's proportions.
FULL_INK = 0.625  # The density at which ink stops adding up: about that of a crossing.


def render(sample: Sample) -> Image:
    """Ink from 0 (none) to 1. Raises UnusableInkError where there is none."""
    return _draw(trace(sample), level=True)


def views(sample: Sample) -> list[Image]:
    """What `render` gives and, for a scan, also the ink as it lies on the page.

    Levelling undoes a tilted page or camera, but a stray flourish tips it. So both are tried.
    """
    dots = trace(sample)
    return [
        _draw(dots, level) for level in ((True, False) if isinstance(sample, Scan) else (True,))
    ]


def _draw(dots: Dots, level: bool) -> Image:
    points = dots.points - dots.points.mean(axis=1, keepdims=True)
    if level:
        points = _levelled(points)
    # Moments set the size, because one stray tail would move a bounding box.
    spread = points.std(axis=1, keepdims=True)
    scale = SPREAD / np.maximum(spread, spread.max() / 100)
    scale = np.minimum(scale, MAX_STRETCH * scale.min())
    points *= scale
    ratio = np.square(points / LIMIT)
    points = points / np.cbrt(np.sqrt(1 + ratio * ratio * ratio)) + CENTRE

    corners = points.astype(np.intp)
    right, down = points - corners
    pixels = corners[1] * WIDTH + corners[0] + np.array([[0], [1], [WIDTH], [WIDTH + 1]])
    shares = (np.array([1 - down, down])[:, None] * [1 - right, right]).reshape(4, -1)
    shares *= dots.length * np.sqrt(scale).prod()
    density, shade = (
        _blur(np.bincount(pixels.ravel(), weights.ravel(), HEIGHT * WIDTH))
        for weights in (shares, shares * dots.shades)
    )
    shade /= np.maximum(density, FULL_INK)
    return shade


def _levelled(points: Floats) -> Floats:
    moments = points @ points.T
    # The slope of the fitted line, unlike the longest axis, is steady for round signatures too.
    angle = np.arctan2(moments[0, 1], moments.diagonal().max())
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) @ points


def _blur(flat: NDArray[Any]) -> Image:
    """Weights of 1, 2, 1 along each axis. The margins are blank, so nothing wraps."""
    image = flat.astype(np.float32)
    image /= 16
    for step in (1, WIDTH):
        pairs = image[step:] + image[:-step]
        image[step:-step] = pairs[step:] + pairs[:-step]
    return image.reshape(HEIGHT, WIDTH)
