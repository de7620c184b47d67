from dataclasses import replace

import numpy as np
import pytest

from edgesig.matching.kinematics import TRAITS, Kinematics
from edgesig.matching.trace import resample
from edgesig.signature import HOVER, Signature


def loops(t, stamps=None):
    x, y = 3 * t + np.cos(25 * t), np.sin(25 * t) + np.sin(9 * t)
    return Signature(t if stamps is None else stamps, x, y, np.zeros(len(t)), 2 + np.sin(5 * t))


def functions(signature):
    return Kinematics(resample(signature)).time_functions(True)[5:90]


EVEN = np.arange(401) / 200


@pytest.mark.parametrize(
    "signature",
    [
        loops(EVEN[::5]),
        loops(np.arange(2001) / 1000),
        loops(EVEN, np.sort(EVEN + np.random.default_rng(0).uniform(0, 0.003, 401))),
        loops(EVEN, np.floor(EVEN * 60) / 60),
        loops(np.delete(EVEN, np.random.default_rng(0).integers(1, 400, 120))),
        replace(loops(EVEN), t=EVEN + 1.7e9, x=loops(EVEN).x * 1e-6, y=loops(EVEN).y * 1e-6),
    ],
    ids=["40 Hz", "1 kHz", "late stamps", "bursts", "lost samples", "other units"],
)
def test_the_pad_hardly_changes_the_time_functions(signature):
    assert np.abs(functions(signature) - functions(loops(EVEN))).mean() < 0.15


def test_a_resting_pen_counts_whether_or_not_the_pad_reports_it():
    t = np.arange(251) / 100
    reported = loops(np.where(t < 1, t, np.maximum(1, t - 0.5)), t)
    moving = (t <= 1) | (t >= 1.5)
    silent = loops(np.where(t < 1, t, np.maximum(1, t - 0.5))[moving], t[moving])
    a, b = resample(reported), resample(silent)
    assert len(a.position) == pytest.approx(len(b.position), abs=1)
    assert b.contact.min() == 1
    assert np.abs(np.diff(a.position[:240]) - np.diff(b.position[:240])).max() < 0.01


def test_time_in_the_air_is_kept_and_hover_is_not():
    stroke = np.select([EVEN < 0.8, EVEN > 1.2], [0, 1], HOVER)
    signature = replace(loops(EVEN), stroke=stroke)
    wild = replace(signature, x=np.where(stroke == HOVER, 1e4, signature.x))
    assert (1 - resample(signature).contact).sum() == pytest.approx(41, abs=1)
    assert np.array_equal(resample(wild).position, resample(signature).position)


def test_constant_pressure_is_no_pressure():
    assert resample(replace(loops(EVEN), pressure=np.full(401, 0.5))).pressure is None


def test_a_slower_hand_is_longer_and_less_brisk():
    usual, slow = (Kinematics(resample(loops(EVEN, EVEN * k))).traits() for k in (1, 2))
    change = dict(zip(TRAITS, slow - usual, strict=True))
    assert change["duration"] == pytest.approx(np.log(2), abs=0.02)
    assert change["briskness"] < -0.3
    assert change["aspect"] == pytest.approx(0, abs=0.02)
