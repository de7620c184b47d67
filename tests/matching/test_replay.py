from dataclasses import replace

import numpy as np
import pytest

from edgesig import Signature
from edgesig.formats.points import from_strokes
from edgesig.lab import datasets
from edgesig.lab.tampering import PEN_COPIES, SCAN_COPIES, jittered
from edgesig.matching.replay import fingerprint, is_replay
from tests.formats.inks import signed


def scanned(attempt):
    return from_strokes(signed(attempt=attempt).strokes)


@pytest.fixture(scope="module")
def earlier():
    samples = [signed(attempt=n) for n in range(12)] + [scanned(n) for n in range(4)]
    return [fingerprint(sample) for sample in samples]


@pytest.mark.parametrize("way", PEN_COPIES)
def test_a_copy_of_pen_data_is_caught(earlier, way):
    copy = PEN_COPIES[way](signed(attempt=7), np.random.default_rng(0))
    assert is_replay(fingerprint(copy), earlier)
    assert not is_replay(fingerprint(copy), earlier[:7] + earlier[8:])


@pytest.mark.parametrize("way", SCAN_COPIES)
def test_a_copy_of_a_scan_is_caught(earlier, way):
    copy = SCAN_COPIES[way](scanned(3), np.random.default_rng(0))
    assert is_replay(fingerprint(copy), earlier)
    assert not is_replay(fingerprint(copy), earlier[:-1])


def test_an_added_dot_hides_no_copy(earlier):
    pen = signed(attempt=7)
    stroke = np.r_[pen.stroke, pen.stroke.max() + 1]
    dotted = Signature(np.r_[pen.t, pen.t[-1] + 1], np.r_[pen.x, 0], np.r_[pen.y, 0], stroke)
    assert is_replay(fingerprint(dotted), earlier)


@pytest.mark.parametrize("seconds", [1, 30])
def test_short_and_long_signatures(seconds):
    pens = [signed(attempt=n, seconds=seconds) for n in range(4)]
    marks = [fingerprint(pen) for pen in pens]
    assert not any(is_replay(marks[n], marks[:n]) for n in range(4))
    assert is_replay(fingerprint(jittered(pens[2], np.random.default_rng(0), 0.005)), marks)


def test_a_long_word_is_no_copy_of_a_line_refused_at_enrolment():
    t = np.linspace(0, 3, 300)
    line = Signature(t, t, np.sin(2 * t) / 500, np.zeros(300, int))
    word = replace(line, x=t + np.sin(40 * t) / 50, y=np.cos(40 * t) / 5)
    assert not is_replay(fingerprint(word), [fingerprint(line)])


def test_fingerprints_of_another_version_are_passed_over(earlier):
    assert not is_replay(earlier[0], [b"P9 of some later release"])


@pytest.mark.filterwarnings("error")
def test_ink_without_extent_has_a_fingerprint(earlier):
    pen = signed()
    dot = Signature([0], [1], [1], [0])
    odd = [dot, replace(pen, x=0 * pen.x), replace(pen, x=0 * pen.x, y=0 * pen.y)]
    marks = [fingerprint(sample) for sample in odd]
    assert not any(is_replay(mark, earlier) for mark in marks)
    assert not is_replay(earlier[0], marks)


def test_real_copies_are_caught_and_real_repeats_are_not(shared):
    rng, caught = np.random.default_rng(0), []
    for writer in datasets.load(shared / "data/signatures/svc2004_task1.zip", limit=12):
        marks = [fingerprint(pen) for pen in writer.genuine]
        assert not any(is_replay(marks[n], marks[:n]) for n in range(len(marks)))
        copies = (tamper(writer.genuine[1], rng) for tamper in PEN_COPIES.values())
        caught += [is_replay(fingerprint(copy), marks) for copy in copies]
    assert np.mean(caught) > 0.97
