"""Simulated phone photos of scans, to measure how much a camera costs."""

import io

import numpy as np
from PIL import Image, ImageFilter

from edgesig.signature import Scan

MAX_TILT = 10  # Degrees.


def photograph(scan: Scan, rng: np.random.Generator, width: int = 1200) -> Scan:
    """The scan's sheet on a grained desk: tilted, in perspective, half in shadow, noisy, JPEG."""
    size = width, width * 3 // 4
    sheet = Image.fromarray(scan.pixels)
    centre = np.array(sheet.size) / 2
    frame = np.array([[-4, -3], [-4, 3], [4, 3], [4, -3]]) / 4 * max(centre * (1, 4 / 3))
    frame = frame * rng.uniform(1.3, 2) * rng.uniform(0.95, 1.05, (4, 1))
    angle = np.radians(rng.uniform(-MAX_TILT, MAX_TILT))
    frame = frame @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    def seen(image: Image.Image, corners: np.ndarray, fill: int) -> np.ndarray:
        quad, smooth = Image.Transform.QUAD, Image.Resampling.BILINEAR
        view = image.transform(size, quad, tuple(corners.ravel()), smooth, fillcolor=fill)
        return np.asarray(view, np.float32)

    paper = seen(sheet, frame + centre, int(np.median(scan.pixels)))
    margin = np.ceil(centre + 0.3 * centre.max()).astype(int)
    on_paper = seen(Image.new("L", tuple(2 * margin), 1), frame + margin, 0)
    grain = Image.fromarray(rng.integers(0, 30, (150, 12), np.uint8))
    desk = np.asarray(grain.resize(size, Image.Resampling.BICUBIC)) + rng.uniform(30, 130)

    y, x = np.ogrid[-0.75 : 0.75 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    towards = rng.uniform(0, 2 * np.pi)
    shadow = np.tanh((x * np.cos(towards) + y * np.sin(towards)) / rng.uniform(0.02, 0.3))
    light = (0.75 + 0.2 * shadow) * (1 - 0.1 * (x * x + y * y))
    lit = np.where(on_paper, paper, desk) * light + 4 * rng.standard_normal(paper.shape, np.float32)

    photo, file = Image.fromarray(lit.clip(0, 255).astype(np.uint8)), io.BytesIO()
    photo.filter(ImageFilter.BoxBlur(width / 3000)).save(file, "JPEG", quality=80)
    return Scan(np.asarray(Image.open(file)))
