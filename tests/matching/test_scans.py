import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from edgesig.errors import UnusableInkError
from edgesig.formats.drawing import draw
from edgesig.lab.photos import photograph
from edgesig.matching.render import render
from edgesig.matching.scans import binarise
from edgesig.signature import Scan
from tests.formats.inks import signed

PAGE = draw(signed().strokes)
WHITE = np.full((400, 600), 255, np.uint8)
RNG = np.random.default_rng(0)


def likeness(pixels):
    """The correlation of a picture's canvas with the clean page's."""
    return np.corrcoef(render(Scan(pixels)).ravel(), render(Scan(PAGE)).ravel())[0, 1]


def resized(factor):
    image = Image.fromarray(PAGE)
    size = round(image.width * factor), round(image.height * factor)
    return np.asarray(image.resize(size, Image.Resampling.LANCZOS))


def marked(pixels, *circles):
    image = Image.fromarray(pixels.copy())
    for x, y, radius in circles:
        ImageDraw.Draw(image).circle((x, y), radius, fill=0)
    return np.asarray(image)


@pytest.mark.parametrize(("ink", "paper"), [(0, 200), (170, 255), (90, 150), (255, 0), (200, 40)])
def test_the_colours_of_ink_and_paper_leave_no_trace(ink, paper):
    assert likeness(np.uint8(ink + (paper - ink) * (PAGE / 255))) > 0.95


@pytest.mark.parametrize("margins", [(0, 300), ((0, 0), (200, 0)), ((900, 1200), (1500, 1000))])
def test_the_size_of_the_page_leaves_no_trace(margins):
    assert likeness(np.pad(PAGE, margins, constant_values=255)) > 0.95


@pytest.mark.parametrize("factor", [0.3, 4])
def test_thumbnails_and_large_scans_work(factor):
    assert likeness(resized(factor)) > 0.9


def test_dust_and_a_distant_mark_are_left_out():
    page = np.pad(PAGE, 120, constant_values=255)
    assert binarise(Scan(marked(page, (9, 9, 4), (500, 30, 1)))).shape == binarise(Scan(page)).shape


def test_a_hard_shadow_is_not_ink():
    shaded = PAGE * np.where(np.indices(PAGE.shape).sum(axis=0) > 500, 0.4, 1)
    assert likeness(shaded.astype(np.uint8)) > 0.97


@pytest.mark.parametrize(
    "pixels",
    [
        WHITE,
        0 * WHITE,
        WHITE[:1, :1],
        WHITE[:2],
        marked(WHITE, (300, 200, 3)),
        marked(WHITE, (300, 200, 90)),
        marked(WHITE, *[(x, y, 1) for x, y in RNG.integers(0, 400, (300, 2))]),
        RNG.normal(200, 6, WHITE.shape).astype(np.uint8),
        RNG.integers(0, 256, WHITE.shape, np.uint8),
        np.linspace(60, 250, 600).astype(np.uint8) + 0 * WHITE,
    ],
    ids=["white", "black", "pixel", "sliver", "dot", "blot", "dust", "grain", "static", "gradient"],
)
def test_a_page_without_a_signature_is_bad_input(pixels):
    with pytest.raises(UnusableInkError) as refused:
        render(Scan(pixels))
    assert refused.value.reason == "blank"


@pytest.mark.parametrize("seed", range(6))
def test_a_photo_of_an_empty_sheet_is_bad_input(seed):
    with pytest.raises(UnusableInkError):
        render(photograph(Scan(WHITE), np.random.default_rng(seed)))


@given(st.integers(1, 1500), st.integers(1, 60), st.booleans(), st.integers(0, 99))
def test_any_picture_is_drawn_or_refused(long, short, upright, seed):
    rng = np.random.default_rng(seed)
    pixels = np.uint8(255 * (rng.random((short, long)) > rng.random() ** 4))
    try:
        image = render(Scan(pixels.T if upright else pixels))
    except UnusableInkError:
        return
    assert 0 < image.max() <= 1
