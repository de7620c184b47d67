"""Turn a pad's reports into a signature: the one path for live pads, browsers and recordings."""

from collections.abc import Sequence

import numpy as np

from edgesig.formats.points import number_strokes
from edgesig.signature import Floats, Motion, Signature
from firmware_bridge.devices import ImuSample, PenSample


def from_pen_samples(samples: Sequence[PenSample], imu: Sequence[ImuSample] = ()) -> Signature:
    """The reports from the first contact to the last, and the motion between them, from time 0."""
    touched = [n for n, sample in enumerate(samples) if sample.contact]
    if not touched:
        return Signature(np.empty(0), np.empty(0), np.empty(0), np.empty(0, np.int32))
    t, x, y, contact, pressure, tilt = zip(*samples[touched[0] : touched[-1] + 1], strict=True)
    times, down = np.maximum.accumulate(t) - t[0], np.array(contact, bool)
    forces = _held(pressure)
    return Signature(
        times,
        np.array(x),
        np.array(y),
        number_strokes(down),
        forces * down if forces is not None and np.ptp(forces[down]) else None,
        _held(tilt),
        _motion(imu, t[0], times[-1]),
    )


def _held(readings: Sequence[object]) -> Floats | None:
    """A channel with each missing reading replaced by the one before it."""
    last = next((reading for reading in readings if reading is not None), None)
    if last is None:
        return None
    return np.array([last := last if reading is None else reading for reading in readings], float)


def _motion(imu: Sequence[ImuSample], start: float, duration: float) -> Motion | None:
    during = [sample for sample in imu if 0 <= sample.t - start <= duration]
    if not during:
        return None
    channels = min(len(sample.values) for sample in during)
    return Motion(
        np.maximum.accumulate([sample.t - start for sample in during]),
        np.array([sample.values[:channels] for sample in during], float),
    )
