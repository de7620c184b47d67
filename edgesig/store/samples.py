"""A sample as the store keeps it: every value exactly as it was captured."""

import zlib
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from edgesig.signature import Motion, Sample, Scan, Signature

VERSION = 1


class _Array(msgspec.Struct, array_like=True):
    dtype: str
    shape: tuple[int, ...]
    planes: bytes  # Every value's first byte, then every second byte...: it compresses better.


class _Stored(msgspec.Struct, array_like=True):
    version: int
    arrays: dict[str, _Array]
    strokes: list[_Array] | None = None


def _pack(values: NDArray[Any]) -> _Array:
    flat = np.ascontiguousarray(values).reshape(-1)
    planes = flat.view(np.uint8).reshape(-1, flat.itemsize).T
    return _Array(values.dtype.str, values.shape, planes.tobytes())


def _unpack(array: _Array) -> NDArray[Any]:
    dtype = np.dtype(array.dtype)
    planes = np.frombuffer(array.planes, np.uint8).reshape(dtype.itemsize, -1)
    return planes.T.copy().view(dtype).reshape(array.shape)


def encode_sample(sample: Sample) -> bytes:
    strokes = None
    if isinstance(sample, Scan):
        arrays: dict[str, Any] = {"pixels": sample.pixels}
        if sample.strokes is not None:
            strokes = [_pack(stroke) for stroke in sample.strokes]
    else:
        names = ("t", "x", "y", "stroke", "pressure", "tilt")
        arrays = {name: getattr(sample, name) for name in names}
        if sample.motion:
            arrays |= {"motion_t": sample.motion.t, "motion_values": sample.motion.values}
    packed = {name: _pack(values) for name, values in arrays.items() if values is not None}
    return zlib.compress(msgspec.msgpack.encode(_Stored(VERSION, packed, strokes)), 3)


def encode_receipt(sample: Sample) -> bytes:
    """Only what a picture of the ink and its speed needs, in a third of the room."""
    if isinstance(sample, Scan):
        return encode_sample(sample)
    ink = sample.contact
    t, x, y = (
        (each[ink] - each[ink].min()).astype("f4") for each in (sample.t, sample.x, sample.y)
    )
    return encode_sample(Signature(t, x, y, sample.stroke[ink]))


def decode_sample(data: bytes) -> Sample:
    """Only for bytes that `encode_sample` made, as their seal proves."""
    stored = msgspec.msgpack.decode(zlib.decompress(data), type=_Stored)
    arrays = {name: _unpack(array) for name, array in stored.arrays.items()}
    if "pixels" in arrays:
        strokes = None if stored.strokes is None else [_unpack(each) for each in stored.strokes]
        return Scan(arrays["pixels"], strokes)
    motion = None
    if "motion_t" in arrays:
        motion = Motion(arrays.pop("motion_t"), arrays.pop("motion_values"))
    return Signature(**arrays, motion=motion)
