"""How the pen moved: as functions of time for the network, and as whole-signature traits."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgesig.matching.dtw import Frames
from edgesig.matching.trace import RATE, Trace, smooth
from edgesig.signature import Floats

# Columns of `time_functions`. The first eight are (x, y) pairs, which turn with the pad's axes.
CHANNELS = 21
VECTORS = slice(0, 8)
OUTLINE = slice(0, 4)  # Position and heading.
FORWARDS = [2, 3, 4, 5, 8, 9, 10, 11]  # These change sign when time runs backwards.
CLOCKWISE = 8  # And this one in a mirror.
CONTACT = 20

# How much each trait varies among one writer's signatures: the median standard deviation.
TRAITS = {
    "duration": 0.06,
    "time in the air": 0.15,
    "aspect": 0.09,
    "length": 0.06,
    "sideways travel": 0.09,
    "speed changes": 0.05,
    "landing speed": 0.2,
    "briskness": 0.033,
}

_LOW_PASS = np.sinc(2 * 15 / RATE * np.arange(-6, 7)) * np.hanning(15)[1:-1]  # At 15 Hz.
_LOW_PASS /= _LOW_PASS.sum()


class Kinematics:
    """A trace's derivatives, in units of its own typical speed."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.position = smooth(trace.position, _LOW_PASS)
        self.inked = (trace.contact + 1e-6) / (trace.contact + 1e-6).sum()  # Weights for means.
        velocity = _slope(self.position)
        self.unit = np.sqrt(np.abs(velocity) ** 2 @ self.inked) + 1e-9
        self.velocity = velocity / self.unit
        self.speed = np.abs(self.velocity)
        self.speeding = _slope(self.speed)
        self.acceleration = _slope(self.velocity)
        self.jerk = np.abs(_slope(self.acceleration))

    def time_functions(self, with_pressure: bool) -> Frames:
        """(frames, CHANNELS) at half of RATE. Without pressure, contact stands in for it."""
        velocity, speed, contact = self.velocity, self.speed, self.trace.contact
        force = self.trace.pressure if with_pressure else None
        force = contact if force is None else force
        force = force / (force @ self.inked + 1e-9)
        heading = velocity / (speed + 0.02)
        turn = np.zeros(len(speed))
        turn[1:-1] = np.angle(velocity[2:] * velocity[:-2].conj()) / 2
        bend = np.abs(turn)
        inwards = speed * bend
        rows = np.array(
            [
                *(self.position.real, self.position.imag, heading.real, heading.imag),
                *(velocity.real, velocity.imag, self.acceleration.real, self.acceleration.imag),
                *(speed * turn, self.speeding, self.speeding, _slope(force)),
                *(speed, np.log((speed + 0.05) / (bend + 0.05)), np.hypot(self.speeding, inwards)),
                *(inwards, bend, force, inwards, self.jerk, 2 * contact - 1),
            ],
            np.float32,
        )
        # Standardising hides how brisk the hand is, so a few rows keep a fixed scale.
        kept = [6, 7, 10, 18, 19]
        fixed = np.arcsinh(rows[kept] * [[10], [10], [10], [10], [30]])
        fixed[3:] = 1.5 * fixed[3:] - 1.2
        rows[:CONTACT] -= rows[:CONTACT].mean(axis=1, keepdims=True)
        rows[:CONTACT] /= np.sqrt(np.square(rows[:CONTACT]).mean(axis=1, keepdims=True)) + 1e-3
        rows[kept] = fixed
        return halved(rows.T)

    def traits(self) -> Floats:
        """The logarithm of each of TRAITS. None depends on the pad's units."""
        contact, inked, speed = self.trace.contact, self.inked, self.speed
        # The middles of strokes, where the guessed flight through the air has no effect.
        middle = smooth(contact, np.full(5, 0.2)) ** 8 + 1e-3
        landing = np.roll(np.diff(contact, append=0).clip(0), 2) + 1e-4
        centred = self.position - self.position @ inked
        width, height = (np.sqrt(axis**2 @ inked) + 1e-3 for axis in (centred.real, centred.imag))
        pace = speed @ middle / middle.sum()
        ratios: Mapping[str, tuple[Any, Any]] = {
            "duration": (len(contact), RATE),
            "time in the air": ((1 - contact).sum() + RATE / 10, RATE),
            "aspect": (width, height),
            "length": (speed @ contact * self.unit, np.hypot(width, height)),
            "sideways travel": (abs(self.velocity.real) @ inked, abs(self.velocity.imag) @ inked),
            "speed changes": (np.abs(self.speeding) @ middle, speed @ middle),
            "landing speed": (speed @ landing / landing.sum(), pace),
            "briskness": (self.jerk @ middle, np.abs(self.acceleration) @ middle),
        }
        above, below = np.log(np.array([ratios[name] for name in TRAITS]).T + 1e-6)
        return above - below


def halved(frames: Frames) -> Frames:
    """The mean of each two frames; an odd last frame stays."""
    result = frames[::2].copy()
    result[: len(frames) // 2] += frames[1::2]
    result[: len(frames) // 2] /= 2
    return result


def _slope(values: NDArray[np.inexact]) -> NDArray[Any]:
    slope = np.empty_like(values)
    slope[1:-1] = (values[2:] - values[:-2]) / 2
    slope[0], slope[-1] = slope[1], slope[-2]
    return slope
