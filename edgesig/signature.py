"""What a signer leaves behind: timed pen data, or a picture of ink."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgesig.errors import InputError

Floats: TypeAlias = NDArray[np.float64]

MAX_SECONDS = 600.0
MAX_POINTS = 200_000
MAX_MAGNITUDE = 1e13
HOVER = -1


@dataclass(frozen=True, eq=False, repr=False)
class Motion:
    """IMU samples taken while signing."""

    t: Floats  # Seconds, on the clock of the signature that holds them.
    values: Floats  # (samples, channels): acceleration in g, then any turn rates in degrees/s.


@dataclass(frozen=True, eq=False, repr=False)
class Signature:
    """Pen data, one array element a point.

    Times are seconds and never fall. x runs right and y down, both in one unit of any size.
    """

    t: Floats
    x: Floats
    y: Floats
    stroke: NDArray[np.int32]  # 0, 1, 2... while in contact; HOVER in the air.
    pressure: Floats | None = None  # Any unit; 0 is none.
    tilt: Floats | None = None  # (points, 2): the pen's lean towards +x and +y, in degrees.
    motion: Motion | None = None

    def __post_init__(self) -> None:
        for name in ("t", "x", "y", "stroke", "pressure", "tilt"):
            if (given := getattr(self, name)) is None:
                continue
            values = np.asarray(given, np.int32 if name == "stroke" else np.float64)
            if values.shape != ((len(self.t), 2) if name == "tilt" else (len(self.t),)):
                raise InputError(f"{name} needs one value for each of the {len(self.t)} points")
            if not (np.abs(values) < MAX_MAGNITUDE).all():
                raise InputError(f"{name} holds a value that is not a number, or absurdly large")
            object.__setattr__(self, name, values)
        if len(self.t) > MAX_POINTS:
            raise InputError(f"{len(self.t):,} points is over the limit of {MAX_POINTS:,}")
        if (np.diff(self.t) < 0).any():
            raise InputError("time runs backwards")
        if self.duration > MAX_SECONDS:
            raise InputError(f"{self.duration:,.0f} s is over the limit of {MAX_SECONDS:.0f} s")

    @property
    def contact(self) -> NDArray[np.bool_]:
        return self.stroke != HOVER

    @property
    def duration(self) -> float:
        """Seconds from the first contact to the last."""
        touched = self.t[self.contact]
        return float(touched[-1] - touched[0]) if len(touched) else 0.0

    def stroke_indices(self) -> list[NDArray[np.intp]]:
        """The positions of each stroke's points, in writing order."""
        touched = np.flatnonzero(self.contact)
        starts = np.flatnonzero(np.diff(self.stroke[touched])) + 1
        return np.split(touched, starts) if len(touched) else []

    @property
    def strokes(self) -> list[Floats]:
        """Each stroke as (points, 2) positions."""
        positions = np.column_stack([self.x, self.y])
        return [positions[indices] for indices in self.stroke_indices()]


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """Ink without timing: a scan, a photo, or a drawing of strokes that have no times."""

    pixels: NDArray[np.uint8]  # (height, width) grey levels, upright.
    strokes: list[Floats] | None = None  # What was drawn, if the pixels came from strokes.


Sample: TypeAlias = Signature | Scan
