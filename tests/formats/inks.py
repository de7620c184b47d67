"""Synthetic ink for the tests of readers, writers and checks."""

from functools import cache
from io import BytesIO

from edgesig.formats.pen_samples import from_pen_samples
from edgesig.formats.read import parse_signature
from firmware_bridge.simulators.imu import pen_motion
from firmware_bridge.simulators.writers import SyntheticWriter


@cache
def signed(writer=0, attempt=0, seconds=None):
    """With pressure, tilt, hover and motion."""
    samples = SyntheticWriter(writer, seconds=seconds).sign(attempt)
    return from_pen_samples(samples, pen_motion(samples))


def parse(text, name="sample.txt"):
    return parse_signature(text.encode(), name)


def saved(image, kind="PNG", **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def points(sample):
    return [stroke.tolist() for stroke in sample.strokes]
