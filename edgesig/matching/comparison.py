"""A picture of two signatures as the network saw them, coloured by where they differ."""

import io
from collections.abc import Sequence

import numpy as np
import PIL.Image
from PIL import ImageDraw

from edgesig.matching.patches import Patches, mismatch
from edgesig.matching.scattering import Image

ZOOM = 3
ROWS = slice(36, 144)  # The canvas without its blank margins.
CAPTION = 44  # Pixels.
MATCHED, UNMATCHED = 0.25, 0.6  # The mismatch that is drawn fully blue, and fully red.
BLUE, RED = np.array([20, 70, 160]), np.array([230, 40, 20])


def comparison_png(images: Sequence[Image], patches: Sequence[Patches]) -> bytes:
    """The first signature above the second."""
    panels = [_panel(*parts) for parts in zip(images, patches, mismatch(*patches), strict=True)]
    width, height = panels[0].size
    sheet = PIL.Image.new("RGB", (width, 2 * height + CAPTION), "white")
    pen = ImageDraw.Draw(sheet)
    for row, (name, panel) in enumerate(zip("AB", panels, strict=True)):
        sheet.paste(panel, (0, row * height))
        pen.text((12, row * height + 8), name, fill="black", font_size=28)
    caption = "Blue ink has a match in the other signature. Red ink has none."
    pen.text((12, 2 * height + 10), caption, fill="black", font_size=20)
    file = io.BytesIO()
    sheet.save(file, "PNG")
    return file.getvalue()


def _panel(image: Image, patches: Patches, unlike: Image) -> PIL.Image.Image:
    rows, columns = np.nonzero(image)
    across, down = columns[:, None] - patches.points[:, 0], rows[:, None] - patches.points[:, 1]
    near = 1 / (across * across + down * down + 9) ** 3
    redness = np.interp(near @ unlike / near.sum(axis=1), [MATCHED, UNMATCHED], [0, 1])[:, None]
    cover = image[rows, columns, None] / image.max()
    pixels = np.full((*image.shape, 3), 255, np.uint8)
    pixels[rows, columns] = 255 + (BLUE + (RED - BLUE) * redness - 255) * cover
    panel = PIL.Image.fromarray(pixels[ROWS])
    return panel.resize((panel.width * ZOOM, panel.height * ZOOM), PIL.Image.Resampling.BICUBIC)
