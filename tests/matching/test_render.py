from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesig.errors import UnusableInkError
from edgesig.matching.render import render
from edgesig.signature import HOVER, Signature
from tests.formats.inks import signed


def pen(x, y, t=None, stroke=None):
    t = np.arange(len(x)) / 100 if t is None else t
    return Signature(t, x, y, np.zeros(len(x)) if stroke is None else stroke)


def test_size_place_and_tempo_make_no_difference():
    ink = signed()
    moved = replace(ink, x=ink.x * 731 - 5e4, y=ink.y * 731 + 9, t=ink.t + 100)
    assert np.allclose(render(moved), render(ink), atol=1e-3)


def test_a_tilted_line_is_levelled():
    along = np.linspace(0, 1, 50)
    rows = np.flatnonzero(render(pen(along, 0.3 * along)).any(axis=1))
    assert rows.tolist() == [88, 89, 90, 91]


def test_slow_ink_is_darker():
    x = np.r_[np.linspace(0, 1, 100), np.linspace(1, 2, 20)]
    image = render(pen(x, 0 * x))
    assert image[:, 100].max() > 2 * image[:, 200].max()


def test_moves_in_the_air_leave_no_ink():
    x = np.arange(30.0)
    image = render(pen(x, 0 * x, stroke=np.repeat([0, HOVER, 1], 10)))
    assert image[:, 80].any()
    assert not image[:, 130:170].any()


@pytest.mark.parametrize(
    "ink", [pen([1], [1]), pen([1, 1], [2, 2]), pen([1, 2], [1, 2], stroke=[0, 1])]
)
def test_taps_are_drawn_as_dots(ink):
    assert 0 < np.count_nonzero(render(ink)) < 50


@pytest.mark.parametrize("ink", [pen([], []), pen([1, 2], [1, 2], stroke=[HOVER, HOVER])])
def test_no_contact_is_bad_input(ink):
    with pytest.raises(UnusableInkError) as refused:
        render(ink)
    assert refused.value.reason == "blank"


coordinates = st.floats(-1e12, 1e12)


@given(st.lists(st.tuples(coordinates, coordinates, st.floats(0, 5), st.booleans()), max_size=30))
def test_any_pen_data_stays_inside_the_band_or_is_refused(rows):
    x, y, waits, lifts = np.reshape(rows, (-1, 4)).T
    try:
        image = render(pen(x, y, np.cumsum(waits), np.cumsum(lifts)))
    except UnusableInkError:
        return
    assert 0 < image.max() <= 1.001
    assert not image[:40].any() and not image[140:].any()
