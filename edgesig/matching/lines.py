"""Pen data and scanned ink as one thing: dots of ink along the signature's lines."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgesig.matching.scans import Mask, binarise, no_ink
from edgesig.signature import Floats, Sample, Signature

DOTS_ACROSS = 700  # Pen dots that would span the signature: enough to leave no gaps when drawn.
MAX_DOTS = 100_000  # Bounds the work on an endless scribble.
PIXELS_ACROSS = 400  # The same for a scan's pixels, which have neighbours on all sides.
SCAN_SHADE = 0.7
TINY = 1e-100  # A shorter length would vanish when squared.
MIN_LENGTH = 20  # In stroke widths. A blot or a dash is shorter, and any signature is longer.
MAX_THINNING = 40  # Pixels taken from each side of a stroke.
RING = [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)]  # Clockwise from up.


@dataclass(frozen=True, eq=False, repr=False)
class Dots:
    points: Floats  # (2, dots): x right and y down, in any unit.
    shades: Floats  # From 0 to 1: darker where the pen was slow.
    length: float  # Of line, that each dot stands for. So every pen lays down the same ink.


def trace(sample: Sample) -> Dots:
    """Raises UnusableInkError where there is no ink, or only a blot on a scan."""
    return _pen_dots(sample) if isinstance(sample, Signature) else _scan_dots(binarise(sample))


def _pen_dots(signature: Signature) -> Dots:
    drawn = np.flatnonzero(signature.contact[1:] & (np.diff(signature.stroke) == 0))
    points = np.array([signature.x, signature.y])
    starts, ends = points[:, drawn], points[:, drawn + 1]
    steps = np.hypot(*(ends - starts))
    travelled = np.cumsum(np.r_[0, steps])
    if not travelled[-1] > TINY:
        return _taps(points[:, signature.contact])
    extent = np.ptp(np.hstack([starts, ends]), axis=1).max()
    count = int(np.clip(DOTS_ACROSS * travelled[-1] / extent, DOTS_ACROSS, MAX_DOTS))
    along = (np.arange(count) + 0.5) * travelled[-1] / count
    line = np.searchsorted(travelled, along, side="right") - 1
    dots = starts[:, line] + (ends - starts)[:, line] * ((along - travelled[line]) / steps[line])

    # Speed over 40 ms of contact, which evens out the pad's rate, jitter and repeated times.
    clock = np.cumsum(np.r_[0, np.diff(signature.t)[drawn] + 1e-6])
    moments = np.interp(along, travelled, clock)
    window = np.clip(moments + np.array([[-0.02], [0.02]]), 0, clock[-1])
    speed = (np.diff(np.interp(window, clock, travelled), axis=0) / np.diff(window, axis=0))[0]
    return Dots(dots, 0.25 + 0.75 / (1 + (speed / speed.mean()) ** 2), travelled[-1] / count)


def _taps(points: Floats) -> Dots:
    """A pen that never moved on the surface still gets a score, which is low."""
    if not points.size:
        raise no_ink()
    extent = np.ptp(points, axis=1).max()
    if not extent > TINY:
        points, extent = np.eye(2), 1  # The canvas needs a size to scale by.
    return Dots(points, np.ones(points.shape[1]), extent / 100)


def _scan_dots(ink: Mask) -> Dots:
    area, length = ink.sum(), _centre_line_length(ink)
    if length * length < MIN_LENGTH * area or length < max(ink.shape) / 2:
        raise no_ink()
    zoom = -(-PIXELS_ACROSS // max(ink.shape))
    points = np.array(np.nonzero(ink.repeat(zoom, axis=0).repeat(zoom, axis=1))[::-1]) / zoom
    return Dots(points, np.full(points.shape[1], SCAN_SHADE), length / points.shape[1])


def _removable() -> NDArray[np.bool_]:
    """Guo and Hall's thinning rule, for each of its two passes and each ring of neighbours."""
    ring = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)
    sides, corners = ring[:, ::2], ring[:, 1::2]
    next_sides = np.roll(sides, -1, axis=1)
    crossings = (~sides & (corners | next_sides)).sum(axis=1)
    neighbours = np.minimum((sides | corners).sum(axis=1), (corners | next_sides).sum(axis=1))
    simple = (crossings == 1) & (neighbours >= 2) & (neighbours <= 3)
    turns = ring.T, np.roll(ring, 4, axis=1).T
    return np.array([simple & ~((p[0] | p[1] | ~p[3]) & p[2]) for p in turns])


_REMOVABLE = _removable()


def _centre_line_length(ink: Mask) -> int:
    """The pixels that are left when the strokes have been thinned to one pixel's width."""
    ink = np.pad(ink, 1)
    offsets = [down * ink.shape[1] + right for down, right in RING]
    left = ink.ravel().astype(np.uint8)
    pixels = np.flatnonzero(ink)
    for _ in range(MAX_THINNING):
        count = len(pixels)
        for removable in _REMOVABLE:
            ring = np.zeros(len(pixels), np.uint8)
            for bit, offset in enumerate(offsets):
                ring += left.take(pixels + offset) * np.uint8(1 << bit)
            gone = removable.take(ring)
            left[pixels[gone]] = 0
            pixels = pixels[~gone]
        if len(pixels) == count:
            break
    return len(pixels)
