"""Recognise a copy of an earlier sample, however it has been moved about or resampled.

Nobody signs twice alike. A sample that can be laid on an earlier one more closely than a hand
repeats itself is a copy. A fingerprint shows the ink's outline, so it is kept encrypted.
"""

from collections.abc import Sequence

import numpy as np

from edgesig.matching import pen_copies, scan_copies
from edgesig.signature import Sample, Scan

# A fingerprint starts with its kind and version, and is compared only with its like.
_PEN, _SCAN = b"P1", b"S1"


def fingerprint(sample: Sample) -> bytes:
    if isinstance(sample, Scan):
        return _SCAN + scan_copies.outline(sample).tobytes()
    return _PEN + pen_copies.outline(sample).tobytes()


def is_replay(fingerprint: bytes, earlier: Sequence[bytes]) -> bool:
    """Whether the sample behind `fingerprint` is a copy of one behind any of `earlier`."""
    return fingerprint in earlier or distance(fingerprint, earlier) < 1


def distance(fingerprint: bytes, earlier: Sequence[bytes]) -> float:
    """How far the closest earlier sample is; under 1 it is a copy."""
    kind = fingerprint[:2]
    copies = scan_copies if kind == _SCAN else pen_copies
    alike = b"".join(memoryview(one)[2:] for one in [fingerprint, *earlier] if one[:2] == kind)
    outlines = np.frombuffer(alike, copies.OUTLINE)
    return copies.distance(outlines[0], outlines[1:]) if len(outlines) > 1 else np.inf
