"""Scans and photos: PNG, JPEG and TIFF, as upright grey levels."""

import math
import warnings
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from edgesig.errors import InputError
from edgesig.signature import Scan

MAX_PIXELS = 64_000_000
MAX_SIDE = 2400  # Larger pictures are reduced: the models see 300 pixels across.
MAGIC = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_TOO_LARGE = f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels"


def read_image(data: bytes) -> Scan:
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's, about odd metadata.
            return Scan(_decode(data))
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(_TOO_LARGE) from None
    except Exception as error:  # Pillow's decoders raise many types on damaged input.
        raise InputError("the picture is truncated or damaged") from error


def write_image(pixels: NDArray[np.uint8]) -> bytes:
    output = BytesIO()
    Image.fromarray(pixels).save(output, "PNG")
    return output.getvalue()


def _decode(data: bytes) -> NDArray[np.uint8]:
    image: Image.Image = Image.open(BytesIO(data), formats=("PNG", "JPEG", "TIFF"))
    if image.width * image.height > MAX_PIXELS:
        raise InputError(_TOO_LARGE)
    factor = _reduction(image)
    # A JPEG decoder can skip the colour, and the detail that would be thrown away.
    image.draft("L", (max(image.width // factor, 1), max(image.height // factor, 1)))
    ImageOps.exif_transpose(image, in_place=True)
    factor = _reduction(image)
    if image.mode[0] in "IF":
        return _from_deep(image.convert("F").reduce(factor))
    if image.has_transparency_data:
        return _flatten(image.convert("LA").reduce(factor))
    grey = image.getchannel("L") if image.mode == "LAB" else image.convert("L")
    return np.asarray(grey.reduce(factor))


def _reduction(image: Image.Image) -> int:
    return math.ceil(max(image.size) / MAX_SIDE)


def _from_deep(image: Image.Image) -> NDArray[np.uint8]:
    """Scanners use anything from 10 to 32 bits of a deep file, so its brightest level is white."""
    levels = np.nan_to_num(np.asarray(image), posinf=0).clip(0)
    return np.rint(levels / (levels.max() or 1) * 255).astype(np.uint8)


def _flatten(image: Image.Image) -> NDArray[np.uint8]:
    """Put a ground under a picture with transparency, so that ink of any colour stands out."""
    grey, alpha = (np.asarray(band) for band in image.split())
    solid = grey[alpha > alpha.max() // 2]
    if not solid.size:
        return np.full_like(grey, 255)
    darkest, usual, lightest = np.percentile(solid, [0.2, 50, 99.8])
    is_paper = solid.size > grey.size / 2
    if not is_paper and (lightest - darkest < 64 or darkest > 128):
        return 255 - alpha  # Nothing but ink, which may be white.
    ground = Image.new("L", image.size, int(usual) if is_paper else 255)
    ground.paste(image.getchannel("L"), mask=image.getchannel("A"))
    return np.asarray(ground)
