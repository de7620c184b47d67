"""Steps that the readers share on the way from a file's numbers to a sample."""

import re
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgesig.errors import InputError
from edgesig.formats.drawing import draw
from edgesig.signature import HOVER, MAX_MAGNITUDE, MAX_POINTS, Floats, Sample, Scan, Signature

Flags: TypeAlias = NDArray[np.bool_]

# Tablet drivers stamp some reports a few tens of milliseconds early.
MAX_STEP_BACK = 0.1
MAX_HEADING_LINES = 50  # Titles and notes above a table.


def check_count(points: int) -> None:
    if points > MAX_POINTS:
        raise InputError(f"the file is over the limit of {MAX_POINTS:,} points")


def check_ungrouped(cells: dict[int, str], where: str) -> None:
    """Stop at 998, 999, "1,001": read as decimals, these would jump a thousandfold."""
    marked = {line: cell for line, cell in cells.items() if "," in cell or "." in cell}
    plain = [abs(float(cell)) for cell in cells.values() if re.fullmatch(r"-?\d{3}", cell)]
    if plain and marked and all(re.fullmatch(r"-?[1-9]\d?[.,]\d{3}", c) for c in marked.values()):
        line, cell = next(iter(marked.items()))
        raise InputError(
            f"line {line}, {where}: {cell!r} seems to have a thousands separator; "
            "save the numbers without one"
        )


def number_strokes(contact: Flags, starts: Flags | bool = False) -> NDArray[np.int32]:
    """Number the runs of contact. `starts` marks points that begin a stroke without a lift."""
    landing = contact & (np.diff(contact, prepend=False) | starts)
    return np.where(contact, np.cumsum(landing) - 1, HOVER).astype(np.int32)


def seconds(times: Floats, finest: float = 1e9) -> Floats:
    """Times in an unknown unit. Pads report 2 to 2,000 times a second, which leaves one choice.

    `finest` is the most units to a second that the format can mean.
    """
    steps = np.diff(times)
    step = np.median(steps[steps > 0]) if (steps > 0).any() else 0
    unit = next((unit for unit in (1, 1e3, 1e6) if step < unit / 2), 1e9)
    return (times - times[:1]) / min(unit, finest)


def lean(azimuth: Floats, altitude: Floats) -> Floats | None:
    """Tilt from degrees clockwise from +x and degrees above the pad.

    Tablets report nonsense at the edge of their range; there the last real reading holds.
    """
    real = (altitude > 0) & (altitude <= 90)
    if not real.any():
        return None
    held = np.maximum.accumulate(np.where(real, np.arange(len(real)), real.argmax()))
    around, up = np.radians(azimuth[held]), np.radians(altitude[held])
    reach = np.column_stack([np.cos(around), np.sin(around)]) * np.cos(up)[:, None]
    height = np.sin(up)[:, None]
    angles = np.arctan2(reach, height)
    return np.degrees(angles)


def from_points(
    t: Floats | None,
    x: Floats,
    y: Floats,
    stroke: NDArray[np.int32],
    pressure: Floats | None = None,
    tilt: Floats | None = None,
) -> Sample:
    """A signature that starts at time 0, or a scan if the points have no running clock."""
    if t is not None and not np.isfinite(t).all():
        raise InputError("a time is not a number")
    if t is None or (len(t) > 1 and (t == t[0]).all()):
        return from_strokes(Signature(np.zeros(len(x)), x, y, stroke).strokes)
    steady = np.maximum.accumulate(t)
    if (behind := steady - t > MAX_STEP_BACK).any():
        raise InputError(
            f"time runs backwards at point {behind.argmax() + 1}; "
            "points must be in writing order, on one clock"
        )
    if pressure is not None:
        # Mice and fingers report a constant, which says nothing about the signer.
        pressed = pressure[stroke != HOVER]
        pressure = np.maximum(pressure, 0) if (pressed != pressed[:1]).any() else None
    return Signature(steady - steady[:1], x, y, stroke, pressure, tilt)


def from_strokes(strokes: list[Floats]) -> Scan:
    """Ink without timing. It is judged as a picture, and keeps its strokes for export."""
    if not all((np.abs(stroke) < MAX_MAGNITUDE).all() for stroke in strokes):
        raise InputError("a position is absurdly large")
    return Scan(draw(strokes), strokes)
