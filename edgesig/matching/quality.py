"""Refuse ink that cannot be judged, and ink too plain to protect anyone."""

import numpy as np
from numpy.typing import NDArray

from edgesig.errors import UnusableInkError
from edgesig.matching.lines import trace
from edgesig.matching.scans import Mask, binarise
from edgesig.signature import Sample, Scan, Signature

MAX_SECONDS = 60.0
MAX_POINTS = 30_000

MIN_POINTS = 8
MIN_INK_SECONDS = 0.12
MIN_SIZE = 0.01  # Of a live pad's width. No file's unit is so large that this is a signature.
MIN_STEPS = 12  # Of the pad's own grid: a resting pen wanders over fewer.

# Flatness is the ink's spread across its main direction over its spread along it.
LINE = 0.04  # Flatter ink is a line, however often the pen went over it.
NEARLY_A_LINE = 0.1
# Strokes plus half turns: an X has 2, a circle 3, a W 3.4, the plainest real signature 4.
MIN_MOVES = 3.8
# Strokes met going across a scan plus going down it: 4 for an X or a circle, 5 for a W.
MIN_CROSSINGS = 6


def check_usable(sample: Sample) -> None:
    """Raise UnusableInkError for ink that deserves no verdict, so that it costs no attempt."""
    if isinstance(sample, Scan):
        trace(sample)  # Refuses blank paper and blots.
        return
    if len(sample.t) > MAX_POINTS or sample.duration > MAX_SECONDS:
        raise UnusableInkError(
            "too_long",
            f"the signature takes {sample.duration:.1f} s and {len(sample.t):,} points; "
            f"the limits are {MAX_SECONDS:.0f} s and {MAX_POINTS:,}",
        )
    if not sample.contact.any():
        raise UnusableInkError("blank", "no signature found: the pen never touched the pad")
    if _is_tap(sample):
        raise _tap()


def check_enrollable(sample: Sample) -> None:
    """Raise UnusableInkError also for a mark that anyone could copy at a glance."""
    check_usable(sample)
    if isinstance(sample, Scan):
        ink = binarise(sample)
        points, plain = np.argwhere(ink).astype(float), _crossings(ink) < MIN_CROSSINGS
    else:
        points = np.concatenate(sample.strokes)
        # A pen that only trembles jumps as far between reports as it ever gets.
        if np.square(np.diff(points, axis=0)).mean() > points.var(axis=0).mean():
            raise _tap()
        plain = _moves(sample) < MIN_MOVES
    across, along = np.linalg.eigvalsh(np.cov(points.T))
    if across < (NEARLY_A_LINE if plain else LINE) ** 2 * along:
        raise UnusableInkError("line", "that is a plain line, not a signature")
    if plain:
        raise UnusableInkError(
            "too_simple", "that mark is too simple to protect anyone; sign with the full name"
        )


def _tap() -> UnusableInkError:
    return UnusableInkError("tap", "that is a tap, not a signature")


def _is_tap(signature: Signature) -> bool:
    down = signature.contact
    points = np.column_stack([signature.x[down], signature.y[down]])
    drawn = np.diff(signature.stroke[down]) == 0
    steps, size = np.abs(np.diff(points, axis=0)), np.ptp(points, axis=0).max()
    return bool(
        len(points) < MIN_POINTS
        or np.diff(signature.t[down])[drawn].sum() < MIN_INK_SECONDS
        or size < MIN_SIZE
        or size < MIN_STEPS * steps[steps > 0].min()
        or steps[drawn].sum() < size / 4  # Dots, far apart.
    )


def _moves(signature: Signature) -> float:
    """Strokes plus half turns of the pen, leaving out dots and the wobble of hand and pad."""
    strokes = signature.strokes
    tolerance = 0.02 * np.hypot(*np.ptp(np.concatenate(strokes), axis=0))
    moves = 0.0
    for stroke, indices in zip(strokes, signature.stroke_indices(), strict=True):
        t, path = signature.t[indices], stroke[:, 0] + 1j * stroke[:, 1]
        smooth = np.mean([np.interp(t + lag, t, path) for lag in (-0.01, 0, 0.01)], axis=0)
        sides = np.diff(smooth[_corners(smooth, tolerance)])
        if np.abs(sides).sum() > 2 * tolerance:
            moves += 1 + np.abs(np.angle(sides[1:] * sides[:-1].conj())).sum() / np.pi
        if moves >= MIN_MOVES:
            break
    return moves


def _corners(path: NDArray[np.complex128], tolerance: float) -> list[int]:
    """Douglas and Peucker's polygon, which stays within `tolerance` of the path."""
    last = len(path) - 1
    corners, spans = [0, last], [(0, last)]
    while spans:
        start, end = spans.pop()
        offsets, side = path[start : end + 1] - path[start], path[end] - path[start]
        nearest = (offsets / side).real.clip(0, 1) * side if side else 0
        strays = np.abs(offsets - nearest)
        if strays.max() > tolerance:
            corner = start + int(strays.argmax())
            corners.append(corner)
            spans += [(start, corner), (corner, end)]
    return sorted(corners)


def _crossings(ink: Mask) -> float:
    """The strokes that a busy row meets plus those that a busy column meets."""
    entries = (np.diff(lines, prepend=False) & lines for lines in (ink, ink.T))
    counts = (entry.sum(axis=1) for entry in entries)
    across, down = (float(np.percentile(count[count > 0], 85)) for count in counts)
    return across + down
