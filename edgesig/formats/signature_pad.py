"""The JSON of the signature_pad library's `toData()`, versions 2 to 5."""

import msgspec
import numpy as np

from edgesig.errors import InputError
from edgesig.formats.points import check_count, from_points, seconds
from edgesig.signature import Floats, Sample


class _Point(msgspec.Struct):
    x: float
    y: float
    time: float | None = None  # Milliseconds.
    pressure: float | None = None


class _Group(msgspec.Struct):
    points: list[_Point]
    composite: str = msgspec.field(default="source-over", name="compositeoperation")


# Version 2's stroke is a bare list. Lax, as numbers that passed through a form come back quoted.
_DECODER = msgspec.json.Decoder(list[_Group | list[_Point]], strict=False)


def read_signature_pad(text: str) -> Sample:
    text = text.lower()  # .NET's serializers capitalise the names.
    check_count(text.count('"x"'))
    groups = _DECODER.decode(text)
    if any(isinstance(group, _Group) and group.composite == "destination-out" for group in groups):
        raise InputError("part of the ink was rubbed out; export it as a picture, or sign again")
    strokes = [group.points if isinstance(group, _Group) else group for group in groups]
    lengths = [len(stroke) for stroke in strokes if stroke]
    points = [point for stroke in strokes for point in stroke]
    times = _channel([point.time for point in points], "time")
    return from_points(
        None if times is None else seconds(times, finest=1e3),
        np.array([point.x for point in points]),
        np.array([point.y for point in points]),
        np.repeat(np.arange(len(lengths), dtype=np.int32), lengths),
        _channel([point.pressure for point in points], "pressure"),
    )


def _channel(values: list[float | None], name: str) -> Floats | None:
    if all(value is None for value in values):
        return None
    if None in values:
        raise InputError(f"point {values.index(None) + 1} has no {name}, though others have")
    return np.array(values)
