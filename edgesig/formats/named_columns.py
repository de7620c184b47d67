"""CSV with named columns in any order, as programs and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from edgesig.errors import InputError
from edgesig.formats.points import (
    MAX_HEADING_LINES,
    Flags,
    check_count,
    check_ungrouped,
    from_points,
    lean,
    number_strokes,
    seconds,
)
from edgesig.signature import HOVER, Floats, Sample, Scan

# What each column may be called, in lower case and without spaces or punctuation.
_NAMES = {
    "x": "x posx xpos positionx xposition xcoord xcoordinate",
    "y": "y posy ypos positiony yposition ycoord ycoordinate",
    "time": "t time timestamp ts elapsed",
    "pressure": "p pressure force f",
    "stroke": "stroke strokeid strokeindex strokenumber strokeno",
    "contact": "contact pendown down touch pen penstatus penstate tip",
    "lifted": "penup hover",
    "button": "button buttonstatus",
    "tilt_x": "tiltx xtilt",
    "tilt_y": "tilty ytilt",
    "azimuth": "azimuth",
    "altitude": "altitude elevation",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_PER_SECOND = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e3, "msec": 1e3, "millis": 1e3}
_PER_SECOND |= {"milliseconds": 1e3, "us": 1e6, "μs": 1e6, "microseconds": 1e6, "ns": 1e9}
_UNITS = {*_PER_SECOND, "px", "pixels", "mm", "cm", "in", "deg", "degrees", "raw"}
_FLAGS = {"true": 1, "yes": 1, "down": 1, "false": 0, "no": 0, "up": 0}


@dataclass(frozen=True)
class Header:
    line: int  # From 0.
    separator: str
    width: int
    columns: dict[str, int]
    time_unit: str | None


def find_header(lines: list[str]) -> Header | None:
    """The first line that names an x and a y column."""
    for number, line in enumerate(lines[:MAX_HEADING_LINES]):
        if not re.search("[xX]", line):
            continue
        for separator in ";\t,| ":
            named = [_role(cell) for cell in next(_rows([line], separator))]
            roles = [role for role, _ in named]
            if "x" in roles and "y" in roles:
                if twice := next((role for role in _NAMES if roles.count(role) > 1), None):
                    raise InputError(f"line {number + 1} has two columns for {twice}; remove one")
                columns = {role: n for n, role in enumerate(roles) if role}
                return Header(number, separator, len(roles), columns, dict(named).get("time"))
    return None


def read_csv(lines: list[str], header: Header) -> Sample:
    columns = _columns(lines, header)
    t = columns.get("time")
    if t is not None:
        t = (t - t[:1]) / _PER_SECOND[header.time_unit] if header.time_unit else seconds(t)
    tilt = None
    if {"tilt_x", "tilt_y"} <= columns.keys():
        tilt = np.column_stack([columns["tilt_x"], columns["tilt_y"]])
    elif {"azimuth", "altitude"} <= columns.keys():
        scale = 10 if (columns["altitude"] > 90).any() else 1  # Wintab counts tenths of a degree.
        tilt = lean(columns["azimuth"] / scale - 90, columns["altitude"] / scale)
    stroke = number_strokes(*_contact_and_starts(columns, t))
    return from_points(t, columns["x"], columns["y"], stroke, columns.get("pressure"), tilt)


def write_csv(sample: Sample) -> bytes:
    if not isinstance(sample, Scan):
        columns: dict[str, np.ndarray] = {"t_s": sample.t, "x": sample.x, "y": sample.y}
        columns["stroke"] = sample.stroke
        if sample.pressure is not None:
            columns["pressure"] = sample.pressure
        if sample.tilt is not None:
            columns["tilt_x"], columns["tilt_y"] = sample.tilt.T
        rows = [list(columns), *zip(*(c.tolist() for c in columns.values()), strict=True)]
    elif sample.strokes is not None:
        rows = [["x", "y", "stroke"]]
        rows += [[*xy, n] for n, stroke in enumerate(sample.strokes) for xy in stroke.tolist()]
    else:
        raise InputError("a picture has no points to put in CSV; write it as PNG, SVG or JSON")
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def _role(title: str) -> tuple[str | None, str | None]:
    """What a column holds, and its unit of time if it names one, as in `Time (ms)`."""
    title = re.sub(r"[(\[][^a-zA-Z]*[)\]]", "", title)  # A range or a sign, as in `(0-1)`.
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", title).casefold())
    unit = words.pop() if len(words) > 1 and words[-1] in _UNITS else None
    return _ROLES.get("".join(words)), unit if unit in _PER_SECOND else None


def _rows(lines: list[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        return (line.lstrip("# ").split() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _columns(lines: list[str], header: Header) -> dict[str, Floats]:
    first = header.line + 1
    body = ["" if line.startswith("# ") else line for line in lines[first:]]
    try:
        numbered = enumerate(_rows(body, header.separator), first + 1)
        rows = {number: row for number, row in numbered if "".join(row).strip()}
    except csv.Error as error:
        raise InputError(f"the CSV is damaged: {error}") from None
    if rows and not re.search(r"\d", "".join(rows[min(rows)])):
        del rows[min(rows)]  # A row of units.
    if not rows:
        raise InputError("there are no points under the columns' names")
    check_count(len(rows))
    needed = max(header.columns.values()) + 1
    for number, row in rows.items():
        if len(row) < needed and number == max(rows):
            raise InputError(f"the file is truncated: line {number} has too few values")
        if len(row) < needed or "".join(row[header.width :]).strip():
            raise InputError(f"line {number} has {len(row)} values under {header.width} names")
    columns = {}
    for role, position in header.columns.items():
        cells = {number: row[position].strip() for number, row in rows.items()}
        if role in ("x", "y") or any(cells.values()):
            columns[role] = _numbers(cells, role)
    return columns


def _numbers(cells: dict[int, str], role: str) -> Floats:
    values = np.empty(len(cells))
    for n, (line, cell) in enumerate(cells.items()):
        try:
            values[n] = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            values[n] = _spelt_out(cell, role)
        if not np.isfinite(values[n]):
            found = f"{cell[:30]!r} is not a number" if cell else "the value is missing"
            raise InputError(f"line {line}, column {role}: {found}")
    check_ungrouped(cells, f"column {role}")
    return values


def _spelt_out(cell: str, role: str) -> float:
    """A cell that holds a date and time, or a word such as `true`."""
    if role in ("contact", "lifted", "button"):
        return _FLAGS.get(cell.lower(), np.nan)
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if role == "time" else np.nan


def _contact_and_starts(columns: dict[str, Floats], t: Floats | None) -> tuple[Flags, Flags | bool]:
    stroke, button = columns.get("stroke"), columns.get("button")
    starts: Flags | bool = False if stroke is None else np.diff(stroke, prepend=np.nan) != 0
    contact = np.ones(len(columns["x"]), bool)
    if "contact" in columns:
        contact = columns["contact"] != 0
    elif "lifted" in columns:
        contact = columns["lifted"] == 0
    elif stroke is not None:
        contact = stroke != HOVER
    elif button is not None:
        lifted = button == 0
        if (lifted[2:] & lifted[1:-1] & lifted[:-2]).any():
            contact = ~lifted
        else:  # As in SVC files, where a lone 0 is the first point of a stroke.
            starts = lifted
    elif (pressure := columns.get("pressure")) is not None and 0 < (pressure > 0).sum() < len(
        pressure
    ):
        contact = pressure > 0
    elif t is not None and len(t) > 1:  # Only contact was logged, so a pause is a lift.
        pauses = np.diff(t, prepend=t[0])
        starts = pauses > max(0.05, 4 * np.median(pauses[1:]))
    return contact, starts
