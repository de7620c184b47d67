"""The pictures that the papers' image methods start from."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from skimage.filters import threshold_otsu

from edgesig.errors import InputError
from edgesig.formats.drawing import draw, fit
from edgesig.lab.methods.method import touching
from edgesig.signature import Sample, Scan

Picture = NDArray[np.uint8]  # 0 is paper and 255 the heaviest ink.

PEN = 12  # Pixels, in the box of `drawing.fit`.


def grey(sample: Sample) -> NDArray[np.uint8]:
    """A scan as it is, or pen data as a scanner would have seen it."""
    return sample.pixels if isinstance(sample, Scan) else draw(sample.strokes)


def binary(sample: Sample) -> Picture:
    """The ink by Otsu's threshold, cropped so that the paper's size gives nothing away."""
    pixels = grey(sample)
    ink = pixels <= threshold_otsu(pixels)  # type: ignore[no-untyped-call]
    if ink.all():
        raise InputError("there is no ink")
    return crop(ink * np.uint8(255))


def by_pressure(sample: Sample) -> Picture:
    """Ink as heavy as the pen's pressure. Pads report it from 0 to 1, and tablets in ten bits."""
    if isinstance(sample, Scan) or sample.pressure is None:
        return binary(sample)
    pen = touching(sample, "rendering")
    assert pen.pressure is not None
    hardest = pen.pressure.max()
    full_scale = 1 if hardest <= 1 else max(1023, hardest)
    weights = np.clip(255 * pen.pressure / full_scale, 1, 255).astype(int)
    strokes, size = fit(pen.strokes)
    image = Image.new("L", size)
    brush = ImageDraw.Draw(image)
    for stroke, indices in zip(strokes, pen.stroke_indices(), strict=True):
        points = [(x, y) for x, y in stroke.tolist()]
        for start, end, weight in zip(points[:1] + points, points, weights[indices], strict=False):
            brush.line([start, end], int(weight), PEN)
            brush.circle(end, PEN / 2, int(weight))
    return np.asarray(image)


def crop(picture: Picture) -> Picture:
    image = Image.fromarray(picture)
    return np.asarray(image.crop(image.getbbox()))


def resize(picture: Picture, height: int, width: int) -> Picture:
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BILINEAR))


def jog(picture: Picture, chance: np.random.Generator, pixels: float, degrees: float) -> Picture:
    """A copy that is shifted and rotated at random, by up to so much either way."""
    angle, x, y = chance.uniform(-1, 1, 3) * (degrees, pixels, pixels)
    image = Image.fromarray(picture)
    return np.asarray(image.rotate(angle, Image.Resampling.BILINEAR, translate=(x, y)))
