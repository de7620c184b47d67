"""Draw strokes as black ink on white, as a scanner would see them."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from edgesig.signature import Floats

WIDTH, HEIGHT = 900, 450  # The box that ink is fitted into.
MARGIN = 20
PEN = 4
OVERSAMPLE = 2  # Pillow's lines have no anti-aliasing of their own.


def fit(strokes: list[Floats]) -> tuple[list[Floats], tuple[int, int]]:
    """The strokes in the pixels of a picture with a margin, and its width and height."""
    points = np.concatenate(strokes) if strokes else np.zeros((1, 2))
    corner, size = points.min(axis=0), np.ptp(points, axis=0)
    unit = max(size[0] / WIDTH, size[1] / HEIGHT) or 1.0
    width, height = np.rint(size / unit).astype(int) + 2 * MARGIN
    return [(stroke - corner) / unit + MARGIN for stroke in strokes], (int(width), int(height))


def draw(strokes: list[Floats]) -> NDArray[np.uint8]:
    fitted, (width, height) = fit(strokes)
    image = Image.new("L", (width * OVERSAMPLE, height * OVERSAMPLE), 255)
    pen, thickness = ImageDraw.Draw(image), PEN * OVERSAMPLE
    for stroke in fitted:
        points = (stroke * OVERSAMPLE).tolist()
        pen.line([tuple(point) for point in points], fill=0, width=thickness)
        for point in points:  # Round joints and ends, and dots.
            pen.circle(point, (thickness - 1) / 2, fill=0)
    return np.asarray(image.reduce(OVERSAMPLE))
