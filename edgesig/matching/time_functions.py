"""Pen data on an even clock, and the functions of time that describe how the pen moved."""

import numpy as np

from edgesig.errors import UnusableInkError
from edgesig.matching.dtw import Frames
from edgesig.signature import Signature


def time_functions(signature: Signature, with_pressure: bool) -> Frames:
    """Standardised velocity, curvature and pressure, a row for every 20 ms."""
    touched = signature.contact
    if not touched.any():
        raise UnusableInkError("blank", "the pen never touched the pad")
    t = np.cumsum(np.clip(np.diff(signature.t[touched], prepend=0), 1e-3, 1))
    clock = np.linspace(t[0], t[-1], int(np.clip((t[-1] - t[0]) * 50, 4, 1500)))
    velocity = np.gradient(np.interp(clock, t, (signature.x + 1j * signature.y)[touched]))
    velocity /= np.abs(velocity).mean() + 1e-12
    speed = np.abs(velocity)
    heading = velocity / (speed + 0.02)
    turn = np.abs(np.gradient(heading))
    pressure = 1 - np.abs(np.gradient(np.floor(np.interp(clock, t, signature.stroke[touched]))))
    if with_pressure and signature.pressure is not None:
        pressure = np.interp(clock, t, signature.pressure[touched])
    columns = [velocity.real, velocity.imag, speed, heading.real, heading.imag, turn, pressure]
    frames = np.column_stack([*columns, np.gradient(speed), speed * turn])
    return ((frames - frames.mean(0)) / (frames.std(0) + 1e-3)).astype(np.float32)
