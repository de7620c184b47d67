"""The IMU's check: does the pen move as it did in the references? It can only veto.

The measure is the DTW distance to the references over the distance with time reversed. Reversed
motion has the same strength and tremor but not the same order, so 1 is chance on any sensor.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgesig.matching import dtw
from edgesig.signature import Floats, Signature

Mount: TypeAlias = Literal["pen", "pad"]

RATE = 100  # Hz while filtering; DTW gets every second frame.
MIN_SECONDS = 0.3
MAX_FRAMES = 300
MIN_REFERENCES = 3
REPEATABLE = 0.9  # References that are nearer to chance than this against each other do not count.
SAME_GRIP = np.cos(np.radians(15))


class MotionLimits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The measure above which motion vetoes, for a sensor fixed to `mount`."""

    mount: Mount
    with_turn_rates: float
    acceleration_only: float


@dataclass(frozen=True, eq=False, repr=False)
class Movement:
    frames: Floats  # Acceleration, then any turn rates; each sensor has unit strength.
    down: Floats  # The direction of gravity, which tells how the pen was held.


@dataclass(frozen=True, eq=False, repr=False)
class MotionTemplate:
    references: list[Movement]


def _blurred(values: Floats, width: int) -> Floats:
    """A Gaussian filter over time. Importing SciPy's would slow the daemon's start."""
    kernel = np.exp(-0.5 * (np.arange(-4 * width, 4 * width + 1) / width) ** 2)
    padded = np.pad(values, ((4 * width, 4 * width), (0, 0)), "symmetric")
    return np.apply_along_axis(np.convolve, 0, padded, kernel / kernel.sum(), "valid")


def describe(signature: Signature) -> Movement | None:
    """None if there is too little motion to judge."""
    motion = signature.motion
    if motion is None or len(motion.t) < 10 or np.ptp(motion.t) < MIN_SECONDS:
        return None
    # The tip's knocks on the pad are large, brief and different every time.
    values = np.median(
        sliding_window_view(np.pad(motion.values, ((1, 1), (0, 0)), "reflect"), 3, 0), 2
    )
    ticks = np.linspace(motion.t[0], motion.t[-1], min(round(np.ptp(motion.t) * RATE), 60 * RATE))
    even = np.column_stack([np.interp(ticks, motion.t, channel) for channel in values.T])
    stride = max(2, -(-len(even) // MAX_FRAMES))
    smooth = _blurred(even, stride)
    frames = (smooth - _blurred(smooth, 15 * stride))[::stride]
    for sensor in (frames[:, :3], frames[:, 3:]):
        if sensor.size:
            sensor /= np.sqrt(np.square(sensor).mean()) + 1e-6
    frames /= np.sqrt(0.5 + np.square(frames).mean(axis=1, keepdims=True))  # Tame the peaks.
    gravity = even[:, :3].mean(axis=0)
    return Movement(frames, gravity / (np.linalg.norm(gravity) + 1e-9))


def enroll(movements: Sequence[Movement | None]) -> MotionTemplate | None:
    """None unless the references show a repeatable signal."""
    known = [movement for movement in movements if movement is not None]
    if len(known) < MIN_REFERENCES:
        return None
    # Each against the next few, which bounds the work however many references there are.
    among = [measure(one, (known[n + 1 :] + known[:n])[:2]) for n, one in enumerate(known)]
    return MotionTemplate(known) if np.mean(among) < REPEATABLE else None


def mismatch(
    template: MotionTemplate | None, movement: Movement | None, limits: MotionLimits | None
) -> float | None:
    """The measure as a multiple of its limit, so over 1 is a veto. None if it does not count."""
    if template is None or movement is None or limits is None:
        return None
    turns = _shared_channels([movement, *template.references]) > 3
    limit = limits.with_turn_rates if turns else limits.acceleration_only
    return measure(movement, template.references) / limit


def measure(movement: Movement, references: Sequence[Movement]) -> float:
    """0 for the same motion, and about 1 for unrelated motion."""
    channels = _shared_channels([movement, *references])
    grips = [_as_held(reference, movement.down, channels) for reference in references]
    firsts = np.cumsum([0, *map(len, grips[:-1])])
    others = [frames for grip in grips for frames in grip]
    query = movement.frames[:, :channels].astype(np.float32)
    forwards, backwards = (
        np.minimum.reduceat(dtw.distances(frames, others), firsts)
        for frames in (query, query[::-1].copy())
    )
    return float((forwards.min() + forwards.mean() + 2e-6) / (2 * backwards.mean() + 2e-6))


def _shared_channels(movements: Sequence[Movement]) -> int:
    return min(movement.frames.shape[1] for movement in movements)


def _as_held(reference: Movement, down: Floats, channels: int) -> list[dtw.Frames]:
    """The reference, and what it would have been in the grip that `down` shows.

    A round pen rolls about one of its sensor's axes, and gravity along that axis stays as it was.
    """
    frames = reference.frames[:, :channels].astype(np.float32)
    grips: list[dtw.Frames] = [frames]
    if reference.down @ down > SAME_GRIP:
        return grips
    for axis in np.flatnonzero(np.abs(reference.down - down) < 0.25):
        a, b = (axis + 1) % 3, (axis + 2) % 3
        roll = np.arctan2(down[b], down[a]) - np.arctan2(reference.down[b], reference.down[a])
        rolled = frames.copy()
        for sensor in range(0, channels - 2, 3):
            turned = (frames[:, sensor + a] + 1j * frames[:, sensor + b]) * np.exp(1j * roll)
            rolled[:, sensor + a], rolled[:, sensor + b] = turned.real, turned.imag
        grips.append(rolled)
    return grips
