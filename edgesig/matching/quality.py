"""Refuse ink that cannot be judged, and ink too plain to be enrolled."""

import numpy as np

from edgesig.errors import UnusableInkError
from edgesig.signature import Sample, Scan, Signature

MAX_SECONDS = 60.0
MAX_POINTS = 30_000


def check_usable(sample: Sample) -> None:
    if isinstance(sample, Scan):
        if np.ptp(sample.pixels) < 16:
            raise UnusableInkError("blank", "there is no ink")
        return
    if not sample.contact.any():
        raise UnusableInkError("blank", "there is no ink")
    if sample.duration > MAX_SECONDS or len(sample.t) > MAX_POINTS:
        raise UnusableInkError("too_long", "too long")
    if sample.contact.sum() < 8:
        raise UnusableInkError("tap", "that is a tap, not a signature")


def check_enrollable(sample: Sample) -> None:
    check_usable(sample)
    if isinstance(sample, Signature):
        spread = np.linalg.eigvalsh(np.cov(np.concatenate(sample.strokes).T))
        if spread[0] < 0.001 * spread[1]:
            raise UnusableInkError("line", "that is a plain line, not a signature")
