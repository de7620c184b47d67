"""The bare tables of numbers that research tablets wrote: SVC2004 and SigComp's HWR."""

import re

import numpy as np

from edgesig.errors import InputError
from edgesig.formats.points import (
    MAX_HEADING_LINES,
    check_ungrouped,
    from_points,
    lean,
    number_strokes,
    seconds,
)
from edgesig.signature import Floats, Sample

HWR_RATE = 200.0
_NUMBER = r"[-+]?(?:\d++(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d+)?"
_ROW = re.compile(rf"\s*{_NUMBER}(?:\s+{_NUMBER}){{2,}}\s*", re.ASCII)
_SEPARATORS = str.maketrans(',;|"', "    ")
_DECIMAL_COMMAS = str.maketrans(',;|"', ".   ")


def read_tablet(text: str, suffix: str) -> Sample:
    """Tell the two formats apart by their columns, since both turn up as `.txt`."""
    heading, rows = _split(text)
    columns = rows.shape[1]
    if columns in (4, 7) and np.isin(rows[:, 3], range(8)).all():
        _check_declared(heading, r"(\d+)", len(rows))
        return _svc(rows)
    has_clock = len(rows) > 1 and (np.diff(rows, axis=0) > 0).all(axis=0).any()
    if columns in (3, 5) and (suffix == ".hwr" or not has_clock):
        if columns == 5:
            _check_declared(heading[-1:], r"\S+ (\d+)", len(rows))
        return _hwr(rows)
    raise InputError(
        f"these {columns} columns are neither SVC nor HWR; "
        "name them in a first line, such as x,y,t,pressure"
    )


def _svc(rows: Floats) -> Sample:
    """`x y t button [azimuth altitude pressure]`: contact only; button 0 starts a stroke."""
    stroke = number_strokes(np.ones(len(rows), bool), starts=rows[:, 3] == 0)
    t = seconds(rows[:, 2], finest=1e3)
    pressure, tilt = (rows[:, 6], _tilt(rows[:, 4:6])) if rows.shape[1] == 7 else (None, None)
    return from_points(t, rows[:, 0], 0 - rows[:, 1], stroke, pressure, tilt)


def _hwr(rows: Floats) -> Sample:
    """`x y pressure [azimuth altitude]` at a fixed rate; no pressure is the pen in the air."""
    stroke = number_strokes(rows[:, 2] > 0)
    # Out of the tablet's range the pen reads 0, 0: time passes, but its position is unknown.
    seen = np.flatnonzero((rows[:, 2] > 0) | rows[:, :2].any(axis=1))
    rows = rows[seen]
    tilt = _tilt(rows[:, 3:]) if rows.shape[1] == 5 else None
    return from_points(seen / HWR_RATE, rows[:, 0], 0 - rows[:, 1], stroke[seen], rows[:, 2], tilt)


def _tilt(angles: Floats) -> Floats | None:
    """Wintab's azimuth, clockwise from the top, and altitude, both in tenths of a degree."""
    return lean(angles[:, 0] / 10 - 90, angles[:, 1] / 10)


def _split(text: str) -> tuple[list[str], Floats]:
    """The lines above the first row of numbers, and the numbers."""
    # Where something else separates the last row's numbers, a comma is a decimal mark.
    last = text.rstrip()[-200:].splitlines()[-1]
    decimal_commas = re.search(r'[;|]|[\d"][ \t]+[-+\d"]', last)
    lines = text.translate(_DECIMAL_COMMAS if decimal_commas else _SEPARATORS).splitlines()
    top = enumerate(lines[:MAX_HEADING_LINES])
    first = next((n for n, line in top if _ROW.fullmatch(line)), None)
    if first is None:
        _check_declared([line.strip() for line in lines[:1]], r"(\d{1,6})", 0)
        raise InputError(
            "no signature found: expected SVC, HWR, CSV with columns x and y, JSON, InkML, "
            "a SigString, an evemu recording, or a PNG, JPEG or TIFF picture"
        )
    try:
        rows = np.loadtxt(lines[first:], ndmin=2, comments=None)
    except ValueError:
        raise InputError(_fault(lines, first)) from None
    if not np.isfinite(rows).all():
        raise InputError(_fault(lines, first))
    for column in np.flatnonzero((rows % 1).any(axis=0)):
        numbered = enumerate(map(str.split, lines[first:]), first + 1)
        check_ungrouped({n: row[column] for n, row in numbered if row}, f"column {column + 1}")
    return [" ".join(line.split()) for line in lines[:first] if line.strip()], rows


def _fault(lines: list[str], first: int) -> str:
    """Say which line kept the table from loading."""
    columns = len(lines[first].split())
    for number, line in enumerate(lines[first:], first + 1):
        cells = line.split()
        if 0 < len(cells) < columns and not "".join(lines[number:]).strip():
            return f"the file is truncated: line {number} has {len(cells)} of {columns} values"
        for cell in cells:
            if not re.fullmatch(_NUMBER, cell, re.ASCII):
                return f"line {number}: {cell[:20]!r} is not a number"
        if cells and len(cells) != columns:
            return f"line {number} has {len(cells)} values where the first row has {columns}"
    return "a number is too large"


def _check_declared(heading: list[str], pattern: str, found: int) -> None:
    counts = [match[1] for line in heading if (match := re.fullmatch(pattern, line[:200]))]
    if counts and (declared := int(counts[-1])) != found:
        problem = "the file is truncated" if found < declared else "the file has extra rows"
        raise InputError(f"{problem}: it declares {declared:,} points and holds {found:,}")
