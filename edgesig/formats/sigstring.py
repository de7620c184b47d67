"""Topaz's SigString: hexadecimal text that holds strokes, but no time and no pressure."""

import re
from itertools import pairwise

import numpy as np

from edgesig.errors import InputError
from edgesig.formats.points import check_count, from_strokes
from edgesig.signature import Floats, Scan

_UNREADABLE = (
    "the SigString is truncated, encrypted or lossily compressed; "
    "export it with encryption mode 0 and compression mode 0 or 1"
)


def read_sigstring(digits: str) -> Scan:
    if len(digits) % 2:
        raise InputError("the SigString is truncated: it ends in half a byte")
    data = bytes.fromhex(digits)
    return from_strokes(_plain(data) if re.match(rb"\d+\r?\n", data) else _compressed(data))


def _plain(data: bytes) -> list[Floats]:
    """Decimal lines: the counts of points and strokes, each `x y`, each stroke's first index."""
    text = data.rstrip(b"\0")
    check_count(text.count(b" "))
    try:
        points, strokes, *numbers = (int(word[:12]) for word in text.split())
    except ValueError:
        raise InputError(_UNREADABLE) from None
    if points < 0 or len(numbers) != 2 * points + strokes:
        raise InputError(_UNREADABLE)
    edges = [*numbers[2 * points :], points]
    if edges[0] != 0 or edges != sorted(edges):
        raise InputError(_UNREADABLE)
    positions = np.array(numbers[: 2 * points], float).reshape(-1, 2)
    return [positions[start:end] for start, end in pairwise(edges) if end > start]


def _compressed(data: bytes) -> list[Floats]:
    """A stroke count; for each stroke its point count, its first point, and signed-byte steps."""
    strokes, at, total = [], 2, 0
    for _ in range(int.from_bytes(data[:2], "little")):
        points = int.from_bytes(data[at : at + 2], "little")
        end = at + 4 + 2 * points
        if not points or end > len(data):
            raise InputError(_UNREADABLE)
        check_count(total := total + points)
        first = np.frombuffer(data[at + 2 : at + 6], "<i2")
        steps = np.frombuffer(data[at + 6 : end], np.int8).reshape(-1, 2)
        strokes.append(np.vstack([first, steps]).cumsum(axis=0, dtype=float))
        at = end
    if data[at:].strip(b"\0"):
        raise InputError(_UNREADABLE)
    return strokes
