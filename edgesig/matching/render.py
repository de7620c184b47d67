"""Draw a signature on the 180x300 canvas: level, centred, at one size and with one pen."""

import numpy as np

from edgesig.matching.lines import Lines, trace
from edgesig.matching.scattering import HEIGHT, WIDTH, Image
from edgesig.signature import Floats, Sample

SPREAD = np.array([68.0, 19.0])  # The ink's standard deviation in pixels, across and down.
LIMIT = np.array([144.0, 47.5])  # Pixels from the centre. Far flourishes are squeezed inside.
MAX_STRETCH = 2.0  # How far filling the canvas may change the signature's proportions.
MAX_DOTS = 100_000  # Bounds the work on an endless scribble.
FULL_INK = 0.42  # The blurred density on a line's centre.


def render(sample: Sample) -> Image:
    """Ink from 0 (none) to 1. Raises UnusableInkError where there is none."""
    return draw(level(trace(sample)))


def level(lines: Lines) -> Lines:
    """Centre the ink and turn it level, which undoes a tilted page, camera or pad."""
    middles, weights = (lines.starts + lines.ends) / 2, lines.lengths
    centre = np.average(middles, axis=0, weights=weights)
    moments = _moments(lines, centre)
    # The slope of the fitted line, unlike the longest axis, is steady for round signatures too.
    angle = np.arctan2(moments[0, 1], moments.diagonal().max())
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return Lines((lines.starts - centre) @ turn, (lines.ends - centre) @ turn, lines.shades)


def spread(lines: Lines) -> Floats:
    """The standard deviation of levelled ink across and down; neither is zero."""
    deviations = np.sqrt(_moments(lines, np.zeros(2)).diagonal())
    return np.maximum(deviations, deviations.max() / 100)


def draw(lines: Lines) -> Image:
    """Draw levelled lines. Moments set the size, because one stray tail would move a box."""
    scale = SPREAD / spread(lines)
    scale = np.minimum(scale, MAX_STRETCH * scale.min())
    starts, ends = _place(lines.starts * scale), _place(lines.ends * scale)
    lengths = np.hypot(*(ends - starts).T)
    travelled = np.cumsum(lengths)
    spacing = max(0.5, travelled[-1] / MAX_DOTS)
    along = np.arange(0, travelled[-1], spacing)
    line = np.searchsorted(travelled, along, side="right")
    share = (travelled[line] - along) / lengths[line]
    dots = ends[line] + (starts[line] - ends[line]) * share[:, None]

    corners = dots.astype(np.intp)
    right, down = (dots - corners).T
    pixels = (corners[:, 1] * WIDTH + corners[:, 0]) + np.array([[0], [1], [WIDTH], [WIDTH + 1]])
    shares = spacing * (np.array([1 - down, down])[:, None] * [1 - right, right]).reshape(4, -1)
    density, shade = (
        _blur(np.bincount(pixels.ravel(), weights.ravel(), HEIGHT * WIDTH))
        for weights in (shares, shares * lines.shades[line])
    )
    # Crossing strokes do not add up.
    return shade / np.maximum(density, np.float32(FULL_INK))


def _moments(lines: Lines, centre: Floats) -> Floats:
    offsets = np.concatenate([lines.starts, lines.ends]) - centre
    weights = np.tile(lines.lengths, 2)
    return (offsets.T * weights) @ offsets / weights.sum()


def _place(points: Floats) -> Floats:
    ratio = np.square(points / LIMIT)
    squeezed = points / (1 + ratio * ratio * ratio) ** (1 / 6)
    return squeezed + np.array([WIDTH - 1, HEIGHT - 1]) / 2


def _blur(flat: Floats) -> Image:
    """Weights of 1, 2, 1 along each axis. The margins are blank, so nothing wraps."""
    image = flat.astype(np.float32) / 16
    for step in (1, WIDTH):
        pairs = image[step:] + image[:-step]
        image[step:-step] = pairs[step:] + pairs[:-step]
    return image.reshape(HEIGHT, WIDTH)
