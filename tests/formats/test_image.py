import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from edgesig import InputError
from edgesig.formats.drawing import draw
from edgesig.formats.read import parse_signature
from tests.formats.inks import saved, signed

PAGE = draw(signed().strokes)
IMAGE = Image.fromarray(PAGE)


def read(data):
    return parse_signature(data, "scan").pixels


def ink_on_nothing(colour):
    image = Image.new("RGBA", IMAGE.size, colour)
    image.putalpha(Image.fromarray(~PAGE))
    return image


def cut_out():
    image = IMAGE.convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, image.width, 10))
    return image


def sideways(kind):
    exif = Image.Exif()
    exif[0x0112] = 6  # Turn clockwise to view.
    return saved(IMAGE.transpose(Image.Transpose.ROTATE_90), kind, exif=exif)


FORMS = {
    "palette": lambda: saved(IMAGE.convert("P")),
    "bilevel fax": lambda: saved(Image.fromarray(PAGE > 127), "TIFF", compression="group4"),
    "16-bit PNG": lambda: saved(Image.fromarray(PAGE.astype(np.uint16) * 257)),
    "12 bits in a big-endian TIFF": lambda: saved(
        Image.fromarray((PAGE * 16.0).astype(">u2")), "TIFF"
    ),
    "float TIFF": lambda: saved(Image.fromarray(PAGE / np.float32(255)), "TIFF"),
    "CMYK JPEG": lambda: saved(IMAGE.convert("CMYK"), "JPEG"),
    "CMYK TIFF": lambda: saved(IMAGE.convert("CMYK"), "TIFF"),
    "black on transparent": lambda: saved(ink_on_nothing("black")),
    "white on transparent": lambda: saved(ink_on_nothing("white")),
    "yellow on transparent": lambda: saved(ink_on_nothing("yellow"), "TIFF"),
    "white as the transparent colour": lambda: saved(IMAGE, transparency=255),
    "paper with a transparent margin": lambda: saved(cut_out()),
    "sideways JPEG": lambda: sideways("JPEG"),
    "sideways PNG": lambda: sideways("PNG"),
    "sideways TIFF": lambda: sideways("TIFF"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_dark_ink_on_white_the_right_way_up(form):
    pixels = read(FORMS[form]())
    assert (pixels.shape, pixels.dtype) == (PAGE.shape, np.uint8)
    assert pixels[PAGE == 0].mean() < 20
    assert pixels[PAGE == 255].mean() > 250


def test_a_picture_of_nothing_is_white():
    assert read(saved(Image.new("RGBA", (9, 9)))).min() == 255


def test_a_twelve_megapixel_photo_is_reduced():
    assert read(saved(Image.new("L", (4000, 3000), 200), "JPEG")).shape == (1500, 2000)


@pytest.mark.parametrize("side", [8001, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    data = saved(IMAGE)
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(InputError, match="over the limit of 64 megapixels"):
        read(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.9])
def test_a_truncated_picture_is_named(kind, share):
    data = saved(IMAGE, kind)
    with pytest.raises(InputError, match="truncated"):
        read(data[: int(len(data) * share)])
