from dataclasses import replace

import numpy as np
import pytest

from edgesig import Scan, Signature
from edgesig.errors import UnusableInkError
from edgesig.formats.points import from_strokes
from edgesig.lab import datasets, tampering
from edgesig.lab.screening import refusal
from edgesig.matching.quality import check_usable
from tests.formats.inks import signed

NOISE = np.random.default_rng(0).normal(size=(2, 100))


def ink(x, y, stroke=0, rate=100):
    return Signature(np.arange(len(x)) / rate, x, y, np.zeros(len(x), int) + stroke)


@pytest.mark.parametrize(
    ("sample", "reason"),
    [
        (ink([1, 2], [1, 2]), "tap"),
        (ink(np.ones(100), np.ones(100)), "tap"),
        (ink(*(500 + NOISE).round()), "tap"),
        (ink(*(0.5 + NOISE.cumsum(axis=1) / 5000)), "tap"),
        (ink(*(NOISE + np.arange(100) // 50 * 5000), np.arange(100) // 50), "tap"),
        (ink(*NOISE, stroke=-1), "blank"),
        (ink([], []), "blank"),
        (Scan(np.full((200, 400), 230, np.uint8)), "blank"),
        (replace(signed(), t=signed().t * 61 / signed().duration), "too_long"),
        (ink(np.arange(30_001), np.arange(30_001), rate=1000), "too_long"),
    ],
)
def test_unusable_ink(sample, reason):
    with pytest.raises(UnusableInkError) as caught:
        check_usable(sample)
    assert caught.value.reason == reason == refusal(sample)


def test_a_trembling_pen_does_not_enrol():
    assert refusal(ink(*NOISE * 30)) == "tap"


@pytest.mark.parametrize("name", tampering.PLAIN_MARKS)
def test_a_plain_mark_is_judged_but_not_enrolled(name):
    mark = tampering.plain_mark(name, np.random.default_rng(1))
    check_usable(mark)
    expected = "line" if name.startswith("line") else "too_simple"
    assert refusal(mark) == refusal(from_strokes(mark.strokes)) == expected


@pytest.mark.parametrize("seconds", [1, None, 30])
def test_signatures_of_any_length_enrol_on_any_pad(seconds):
    pen = signed(seconds=seconds)
    screen = tampering.resampled(pen, np.random.default_rng(0), rate=40)
    assert [refusal(sample) for sample in (pen, screen, from_strokes(pen.strokes))] == [None] * 3


@pytest.mark.parametrize(("name", "writers"), [("sigcomp2009_nfi", 25), ("cedar_scans", 1)])
def test_real_signatures_enrol(shared, name, writers):
    found = datasets.load(shared / f"data/signatures/{name}.zip", limit=writers)
    assert {refusal(sample) for writer in found for sample in writer.genuine} == {None}
