"""Pen data and scanned ink as one thing: short straight lines, each with a shade."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgesig.matching.scans import Mask, binarise, no_ink
from edgesig.signature import Floats, Sample, Signature

MIN_LENGTH = 25  # In stroke widths. A blot or a dash is shorter, and any signature is longer.
MAX_WIDTH = 40  # Pixels that thinning takes from each side of a stroke, at most.
RING = [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)]  # Clockwise from up.


@dataclass(frozen=True, eq=False, repr=False)
class Lines:
    starts: Floats  # (lines, 2): x right and y down, in any unit.
    ends: Floats
    shades: Floats  # From 0 to 1: darker where the pen was slow or pressed hard.
    width: float = 0

    @property
    def lengths(self) -> Floats:
        return np.hypot(*(self.ends - self.starts).T)


def trace(sample: Sample) -> Lines:
    """The path that the pen took on the surface."""
    lines = _pen_lines(sample) if isinstance(sample, Signature) else _ink_lines(binarise(sample))
    if not lines.lengths.sum() > 0:
        raise no_ink()
    return lines


def _shades(weight: Floats) -> Floats:
    """From how much ink a line gets, 1 being usual for its signature."""
    return 0.25 + 0.75 * weight / (1 + weight)


def _pen_lines(signature: Signature) -> Lines:
    drawn = np.flatnonzero(signature.contact[1:] & (np.diff(signature.stroke) == 0))
    if not len(drawn):
        raise no_ink()
    points = np.column_stack([signature.x, signature.y])
    steps = np.hypot(*(points[drawn + 1] - points[drawn]).T)
    # Speed over 40 ms of contact, which evens out the pad's rate, jitter and repeated times.
    clock = np.cumsum(np.r_[0, np.diff(signature.t)[drawn] + 1e-6])
    travelled, middles = np.cumsum(np.r_[0, steps]), (clock[1:] + clock[:-1]) / 2
    before, after = np.maximum(middles - 0.02, 0), np.minimum(middles + 0.02, clock[-1])
    speed = (np.interp(after, clock, travelled) - np.interp(before, clock, travelled)) / (
        after - before
    )
    usual = (speed @ steps + 1e-12) / (travelled[-1] + 1e-12)
    weight = (usual / np.maximum(speed, usual / 100)) ** 2
    return Lines(points[drawn], points[drawn + 1], _shades(weight))


def _ink_lines(ink: Mask) -> Lines:
    """Join the neighbouring pixels of the strokes' centre lines, so the pen's width is gone."""
    ink = np.pad(ink, 1)
    columns = ink.shape[1]
    centre, pixels = _thin(ink)
    width = ink.sum() / max(1, len(pixels))
    if len(pixels) < MIN_LENGTH * width:
        raise no_ink()
    steps = np.array([1, columns - 1, columns, columns + 1])
    first, direction = np.nonzero(centre[pixels[:, None] + steps])
    starts, ends = pixels[first], pixels[first] + steps[direction]
    return Lines(
        np.column_stack([starts % columns, starts // columns]).astype(float),
        np.column_stack([ends % columns, ends // columns]).astype(float),
        _shades(np.ones(len(starts))),
        width,
    )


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


def _thin(ink: Mask) -> tuple[Mask, NDArray[np.intp]]:
    """The flattened image of lines one pixel wide, and the positions of their pixels."""
    offsets = [down * ink.shape[1] + right for down, right in RING]
    left = ink.ravel().astype(np.uint8)
    pixels = np.flatnonzero(ink)
    for _ in range(MAX_WIDTH):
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
    return left.view(bool), pixels
