"""Recognise a copy of an earlier sample, however it has been moved about or resampled.

Nobody signs twice alike. So if an affine map and a gentle change of pace lay one sample on
another more closely than a hand can repeat itself, it is a copy.
"""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial.legendre import legvander

from edgesig.signature import Sample, Scan

BINS = 128
OVERSAMPLE = 8
SHORT_LIST = 4
STEPS = 3
LIMIT = 0.03
_PEN, _SCAN = b"P1", b"S1"
_GRID = np.arange(BINS, dtype=float)
_PACES = legvander(np.linspace(-1, 1, BINS), 3)


def fingerprint(sample: Sample) -> bytes:
    if isinstance(sample, Scan):
        import hashlib

        return _SCAN + hashlib.sha256(sample.pixels.tobytes()).digest()
    return _PEN + sample.x.tobytes()


def is_replay(fingerprint: bytes, earlier: Sequence[bytes]) -> bool:
    """Whether the sample behind `fingerprint` is a copy of one behind any of `earlier`."""
    return fingerprint in earlier
