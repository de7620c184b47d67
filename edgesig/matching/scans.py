"""Find the ink in a scan or photo, whatever the paper, the light and the pen's colour."""

from typing import TypeAlias

import numpy as np
import scipy  # It loads ndimage at first use, which a daemon that only sees pen data never does.
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from edgesig.errors import UnusableInkError
from edgesig.signature import Scan

Mask: TypeAlias = NDArray[np.bool_]
Grey: TypeAlias = NDArray[np.uint8]

LONGEST_SIDE = 1200  # Pixels. More shows nothing that survives on a 300-pixel canvas.
SMALLEST_SIDE = 400  # Smaller images are enlarged, which keeps their strokes apart.
FAINTEST_INK = 32  # Out of 255: how much darker than the paper the darkest ink must be.
TOUCHING = np.ones((3, 3), bool)


def binarise(scan: Scan) -> Mask:
    """The signature's ink, cropped. Nothing of the paper or of the ink's darkness is left."""
    image = Image.fromarray(scan.pixels)
    ink = _find_ink(_working_size(image))
    top, bottom, left, right = _bounds(ink)
    extent, zoom = max(bottom - top, right - left), image.width / ink.shape[1]
    if extent < min(SMALLEST_SIDE, max(ink.shape) / 2):
        # The signature is a small part of the picture: look again, closer.
        box = np.array([left, top, right, bottom]) + np.array([-1, -1, 1, 1]) * extent / 8
        x0, y0, x1, y1 = np.clip(box * zoom, 0, image.size * 2).round()
        ink = _find_ink(_working_size(image.crop((x0, y0, x1, y1))))
        top, bottom, left, right = _bounds(ink)
    return ink[top:bottom, left:right]


def no_ink() -> UnusableInkError:
    return UnusableInkError("blank", "no signature found: the image is blank, or nearly so")


def _working_size(image: Image.Image) -> Image.Image:
    if min(image.size) < 4:
        raise no_ink()
    longest = max(image.size)
    if longest < SMALLEST_SIDE:
        factor = -(-SMALLEST_SIDE // longest)
        return image.resize((image.width * factor, image.height * factor), Image.Resampling.BICUBIC)
    return image.reduce(-(-longest // LONGEST_SIDE))


def _bounds(ink: Mask) -> tuple[int, int, int, int]:
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    return int(rows[0]), int(rows[-1]) + 1, int(columns[0]), int(columns[-1]) + 1


def _find_ink(image: Image.Image) -> Mask:
    contrast, doubtful = _contrast(image)
    trusted = contrast * ~doubtful
    darkest = int(np.sort(trusted[::2, ::2], axis=None, kind="stable")[-30:][0])
    if darkest < FAINTEST_INK:
        raise no_ink()
    typical = np.median(trusted[trusted > darkest // 3])
    # A stroke ends at half its own darkness, so light and dark ink give the same outline.
    half = _brightest(np.pad(contrast, 3), 3) // 2
    ink = (contrast > half) & (contrast > int(0.25 * typical))
    # Faint parts count where they join firm ink, so a light stroke stays whole and dust does not.
    labels, count = scipy.ndimage.label(ink, TOUCHING)
    marks = labels[ink]
    firm = np.bincount(marks[trusted[ink] > int(0.5 * typical)], minlength=count + 1)
    ink[ink] = _signature_parts(labels, firm)[marks]
    return ink


def _contrast(image: Image.Image) -> tuple[Grey, Mask]:
    """How much darker than the paper around it each pixel is, and where that may be the desk."""
    grey = np.asarray(image.filter(ImageFilter.BoxBlur(0.5)))
    reach = max(image.size) // 50
    if _is_light_on_dark(grey, reach):
        grey = ~grey
    paper = _closed(grey, reach)
    floor = np.uint8(max(1, int(paper.max()) // 3))  # In the dark, noise would pass for ink.
    contrast = ((paper - grey) * np.float32(255) / np.maximum(paper, floor)).astype(np.uint8)

    coarse = paper[:: reach // 4, :: reach // 4]
    light = scipy.ndimage.minimum_filter(coarse, 3) / (
        _brightest(np.pad(coarse, 32), 32) + np.float32(1)
    )
    # A strip of desk along the frame is too narrow to have its grain measured.
    doubtful = light <= 0.6
    doubtful[16:-16, 16:-16] = False
    cleaned = contrast - np.minimum(contrast, _roughness(contrast, light < 0.8, 4 * reach))
    return cleaned, _resized(doubtful.view(np.uint8), contrast.shape) > 0


def _is_light_on_dark(grey: Grey, reach: int) -> bool:
    """Strokes skew the differences from the local mean their way. Only thin things count."""
    sparse = grey[::3, ::3].copy()
    values = sparse.astype(np.float32)
    darker, lighter = (_closed(side, reach // 3) - side for side in (sparse, ~sparse))
    detail = np.clip(values - scipy.ndimage.uniform_filter(values, reach), -1.0 * darker, lighter)
    return bool((detail * detail * detail).sum() > 0)


def _closed(grey: Grey, reach: int) -> Grey:
    """Without dark strokes, but with shadows and the desk, whose edges stay where they are."""
    return ~_brightest(~_brightest(np.pad(grey, 2 * reach, mode="edge"), reach), reach)


def _brightest(grey: Grey, reach: int) -> Grey:
    """The maximum within `reach`, for the pixels that far from the edge. Windows double."""
    size = 1
    while step := min(size, 2 * reach + 1 - size):
        grey = np.maximum(grey[step:], grey[:-step])
        grey, size = np.maximum(grey[:, step:], grey[:, :-step]), size + step
    return grey


def _roughness(contrast: Grey, dark_side: Mask, block: int) -> Grey:
    """The contrast that noise or the grain of a desk reaches near each pixel."""
    rows, columns = (max(1, side // block) for side in contrast.shape)
    samples = Image.fromarray(contrast).resize((columns * 16, rows * 16), Image.Resampling.NEAREST)
    blocks = np.asarray(samples).reshape(rows, 16, columns, 16).swapaxes(1, 2)
    usual = np.sort(blocks.reshape(rows, columns, -1), kind="stable")[..., 64]  # The lower quarter.
    rough = np.minimum(usual, 63) * np.uint8(4)
    # Beside the sheet's edge a block holds both. Its dark side is desk, as rough as any nearby.
    sheet, desk = (
        _resized(r, dark_side.shape) for r in (rough, scipy.ndimage.maximum_filter(rough, 5))
    )
    return _resized(np.where(dark_side, desk, sheet), contrast.shape)


def _resized(grey: Grey, shape: tuple[int, ...]) -> Grey:
    return np.asarray(Image.fromarray(grey).resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def _signature_parts(labels: NDArray[np.int32], firm: NDArray[np.intp]) -> Mask:
    """Which labelled marks belong to the signature: not specks, nor small marks far from it."""
    kept = firm >= max(3, int(firm.sum()) // 1000)
    if not kept.any():
        raise no_ink()
    parts = np.flatnonzero(kept)
    found = scipy.ndimage.find_objects(labels)
    boxes = np.array([[(axis.start, axis.stop) for axis in found[part - 1]] for part in parts])
    starts, stops = boxes[..., 0], boxes[..., 1]
    near = firm[parts] >= firm[parts].max() / 4
    while True:
        low, high = starts[near].min(axis=0), stops[near].max(axis=0)
        gaps = np.maximum(low - stops, starts - high).max(axis=1)
        # The smaller the mark, the nearer it must be: a word may stand apart, a dot may not.
        within = gaps <= (high - low).max() * np.clip(10 * firm[parts] / firm.sum(), 0.06, 0.5)
        if within.sum() == near.sum():
            break
        near = within
    if (stops - starts)[near].max() < (high - low).max() / 25:  # Nothing but scattered dust.
        raise no_ink()
    kept[parts] = near
    return kept
