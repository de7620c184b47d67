"""edgesig's own JSON, which loses nothing. Stored references are kept in it, hence the version."""

import msgspec
import numpy as np

from edgesig.errors import InputError
from edgesig.formats.image import read_image, write_image
from edgesig.formats.points import check_count, from_strokes
from edgesig.signature import HOVER, MAX_MAGNITUDE, Motion, Sample, Scan, Signature

VERSION = 1


class _Header(msgspec.Struct):
    edgesig: int  # The format's version.


class _Motion(msgspec.Struct):
    t: list[float]
    values: list[list[float]]


class _Pen(_Header, tag_field="kind", tag="pen", omit_defaults=True):
    t: list[float]
    x: list[float]
    y: list[float]
    stroke: list[int]
    pressure: list[float] | None = None
    tilt: list[tuple[float, float]] | None = None
    motion: _Motion | None = None


class _Drawing(_Header, tag_field="kind", tag="drawing"):
    strokes: list[list[tuple[float, float]]]


class _Picture(_Header, tag_field="kind", tag="picture"):
    png: bytes


_DECODER = msgspec.json.Decoder(_Pen | _Drawing | _Picture)


def read_native(text: str) -> Sample:
    if (version := msgspec.json.decode(text, type=_Header).edgesig) != VERSION:
        raise InputError(f"the file is in version {version} of the format; update edgesig")
    document = _DECODER.decode(text)
    if isinstance(document, _Picture):
        return read_image(document.png)
    if isinstance(document, _Drawing):
        check_count(sum(map(len, document.strokes)))
        return from_strokes([np.array(stroke) for stroke in document.strokes if stroke])
    if not all(HOVER <= number < 2**31 for number in document.stroke):
        raise InputError(f"a stroke number must be 0 or more, or {HOVER} in the air")
    return Signature(
        np.array(document.t),
        np.array(document.x),
        np.array(document.y),
        np.array(document.stroke, np.int32),
        None if document.pressure is None else np.array(document.pressure),
        None if document.tilt is None else np.array(document.tilt).reshape(-1, 2),
        None if document.motion is None else _read_motion(document.motion),
    )


def write_native(sample: Sample) -> bytes:
    document: _Header
    if not isinstance(sample, Scan):
        motion = sample.motion
        document = _Pen(
            VERSION,
            sample.t.tolist(),
            sample.x.tolist(),
            sample.y.tolist(),
            sample.stroke.tolist(),
            None if sample.pressure is None else sample.pressure.tolist(),
            None if sample.tilt is None else sample.tilt.tolist(),
            None if motion is None else _Motion(motion.t.tolist(), motion.values.tolist()),
        )
    elif sample.strokes is None:
        document = _Picture(VERSION, write_image(sample.pixels))
    else:
        document = _Drawing(VERSION, [stroke.tolist() for stroke in sample.strokes])
    return msgspec.json.encode(document) + b"\n"


def _read_motion(motion: _Motion) -> Motion:
    t, widths = np.array(motion.t), {len(row) for row in motion.values}
    if len(t) != len(motion.values) or len(widths) != 1 or min(widths) < 3:
        raise InputError("motion needs one row for each time, all of the same 3 or more channels")
    if (np.diff(t) < 0).any():
        raise InputError("the motion's time runs backwards")
    values = np.array(motion.values)
    if max(np.abs(t).max(), np.abs(values).max()) >= MAX_MAGNITUDE:
        raise InputError("the motion holds an absurdly large value")
    return Motion(t, values)
