"""PeterPen's recordings: an IMU and a force sensor in a pen, with no position."""

import numpy as np

from edgesig.errors import InputError
from edgesig.signature import MAX_MAGNITUDE, Motion, Signature

HEADER = b"ax,ay,az,force,gx,gy"
RATE = 100  # Hz; the files have no timestamps.
FORCE = 3


def read_peterpen(data: bytes, name: str) -> Signature:
    """A signature that never leaves the origin, with the pen's motion."""
    try:
        rows = np.array([line.split(b",") for line in data.split()[1:]], float)
    except ValueError:
        rows = np.empty(0)
    if rows.shape[1:] != (6,) or not (np.abs(rows) < MAX_MAGNITUDE).all():
        raise InputError(f"{name}: each row under {HEADER.decode()} needs six numbers")
    t, origin = np.arange(len(rows)) / RATE, np.zeros(len(rows))
    motion = Motion(t, np.delete(rows, FORCE, axis=1))
    return Signature(t, origin, origin, origin.astype(np.int32), rows[:, FORCE], motion=motion)
