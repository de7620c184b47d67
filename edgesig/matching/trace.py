"""Pen data from any pad, brought to one clock, one size and one orientation."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgesig.errors import UnusableInkError
from edgesig.signature import Floats, Signature

Points: TypeAlias = NDArray[np.complex128]  # x + iy

RATE = 100  # Hz
LONGEST_PAUSE = 1.0  # Seconds. A longer one says nothing more about the hand.
MIN_SAMPLES = 16
MIN_POINTS = 6

# The eight ways to lay a pad's axes; the first changes nothing.
ORIENTATIONS = np.array(
    [np.diag([x, y])[::order] for order in (1, -1) for y in (1, -1) for x in (1, -1)], np.float32
)


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """The pen at RATE, from first contact to last. In the air it flies straight.

    Hover is left out: many pads lack it, and it did not lower the errors.
    """

    position: Points  # The ink's longer side is 1.
    contact: Floats  # From 0 to 1.
    pressure: Floats | None  # 0 in the air.
    lean: complex | None  # Mean tilt, in degrees.
    substantial: bool  # False for a dot, a straight line, or points without times.


def resample(signature: Signature) -> Trace:
    """Raises UnusableInkError if the pen never touched."""
    touched = np.flatnonzero(signature.contact)
    if not len(touched):
        raise UnusableInkError("blank", "the pen never touched the pad")
    touched = np.resize(touched, max(len(touched), 2))
    points = signature.x[touched] + 1j * signature.y[touched]
    points -= points.mean()
    points /= max(np.ptp(points.real), np.ptp(points.imag), 1e-100)
    drawn = np.diff(signature.stroke[touched]) == 0
    steps = _time_steps(signature.t[touched], points, drawn)
    t = np.concatenate([[0], np.cumsum(steps)])

    # Twice the rate at first, so that faster pads are averaged and not just picked from.
    ticks = np.arange(max(int(t[-1] * RATE) + 1, MIN_SAMPLES) * 2) / (2 * RATE)
    place = np.interp(ticks, t, np.arange(len(t)))
    segment = np.minimum(place.astype(np.intp), len(steps) - 1)
    contact = drawn[segment] * 1.0
    pressure = None
    if signature.pressure is not None and np.ptp(force := signature.pressure[touched].clip(0)):
        pressure = _halve(np.interp(ticks, t, force / force.max()) * contact)
    lean = None if signature.tilt is None else complex(*signature.tilt[touched].mean(axis=0))
    breadth = np.abs(points * points).mean() - np.abs((points * points).mean())  # 0 on a line.
    timed = np.count_nonzero(np.diff(signature.t[touched])[drawn])
    return Trace(
        _halve(_curve(points, steps, drawn, segment, place - segment)),
        _halve(contact),
        pressure,
        lean,
        bool(timed >= MIN_POINTS and t[-1] * RATE >= MIN_SAMPLES and breadth > 1e-8),
    )


def turned(signature: Signature, orientation: int) -> Signature:
    """The signature as a pad with its axes in one of the ORIENTATIONS would report it."""
    matrix = ORIENTATIONS[orientation]
    x, y = matrix @ np.array([signature.x, signature.y])
    tilt = None if signature.tilt is None else signature.tilt @ matrix.T
    return replace(signature, x=x, y=y, tilt=tilt)


def smooth(values: NDArray[Any], kernel: Floats) -> NDArray[Any]:
    """Filter without delay, holding the first and last values beyond the ends."""
    half = len(kernel) // 2
    padded = np.concatenate([values[:1].repeat(half), values, values[-1:].repeat(half)])
    return np.convolve(padded, kernel, "valid")


def _time_steps(t: Floats, points: Points, drawn: NDArray[np.bool_]) -> Floats:
    """The seconds from each point to the next.

    Most pads sample evenly and are stamped unevenly, in bursts or with jitter; some really skip
    samples. So the steps are evened out if, and only if, that makes the movement smoother.
    """
    given = np.diff(t).clip(1e-4, LONGEST_PAUSE)
    steady = drawn & (given < 0.06)  # Longer steps are rests, during which pads send nothing.
    window = np.hanning(13)
    local = smooth(given * steady, window) / (smooth(steady * 1.0, window) + 1e-9)
    even = np.where(steady, local, given)
    moves, inside = np.diff(points), steady[1:] & steady[:-1]
    return min(given, even, key=lambda steps: np.abs(np.diff(moves / steps)) @ inside)


def _curve(
    points: Points, steps: Floats, drawn: NDArray[np.bool_], segment: NDArray[np.intp], part: Floats
) -> Points:
    """Cubic interpolation within strokes, so that a slow pad's curves keep their roundness."""
    moves = np.diff(points)
    # The velocity at each point comes from the drawn segments on both sides of it.
    velocity = np.convolve(moves * drawn, [1, 1]) / (np.convolve(steps * drawn, [1, 1]) + 1e-12)
    leaving = ((velocity[:-1] * steps - moves) * drawn)[segment]
    arriving = ((velocity[1:] * steps - moves) * drawn)[segment]
    bend = part * (1 - part) * (leaving * (1 - part) - arriving * part)
    return points[segment] + part * moves[segment] + bend


def _halve(values: NDArray[Any]) -> NDArray[Any]:
    return smooth(values, np.array([0.25, 0.5, 0.25]))[::2]
