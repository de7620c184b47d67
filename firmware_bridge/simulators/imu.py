"""The IMU on a simulated pen."""

from collections.abc import Sequence

import numpy as np

from firmware_bridge.devices import ImuSample, Online, PenSample
from firmware_bridge.simulators.device import SimulatedDevice

RATE = 100
PAD_METRES = 0.16
GRAVITY = 9.80665
NOISE = (0.004, 0.004, 0.004, 0.3, 0.3, 0.3)  # About an MPU-6050's, in g and degrees/s.


def pen_motion(samples: Sequence[PenSample]) -> list[ImuSample]:
    """What a sensor on the barrel would feel while the pen wrote this."""
    times = np.array([sample.t for sample in samples])
    t = np.arange(times[0] - 2 / RATE, times[-1] + 2 / RATE, 1 / RATE)
    rows = [(s.x, s.y, 0.0 if s.contact else 0.01, *(s.tilt or (0, 0))) for s in samples]
    track = np.column_stack([np.interp(t, times, column) for column in np.transpose(rows)])
    speed = np.gradient(track, t, axis=0)
    acceleration = np.gradient(speed[:, :3], t, axis=0) * PAD_METRES / GRAVITY
    lean = np.sin(np.radians(track[:, 3:]))
    gravity = np.column_stack([lean, np.sqrt(np.maximum(1 - (lean**2).sum(axis=1), 0))])
    # The fingers rock the barrel as they move the tip, and the wrist swings it across the page.
    turn = np.column_stack([speed[:, 4], -speed[:, 3], 0 * t]) + speed[:, [1, 0, 0]] * (90, -50, 25)
    noise = np.random.default_rng(len(samples)).normal(0, NOISE, (len(t), len(NOISE)))
    values = np.column_stack([acceleration + gravity, turn]) + noise
    return list(map(ImuSample, t.tolist(), map(tuple, values.tolist())))


class SimulatedImu(SimulatedDevice[ImuSample]):
    """Give it to a SimulatedPad, which moves it with the pen."""

    def __init__(self) -> None:
        super().__init__(Online("simulated IMU"))
