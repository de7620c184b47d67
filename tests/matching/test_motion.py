from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from edgesig.matching import motion
from edgesig.signature import Motion
from tests.formats.inks import signed

LIMITS = motion.MotionLimits("pen", with_turn_rates=0.9, acceleration_only=0.95)


def felt(pen, change=lambda values: values, every=1):
    changed = Motion(pen.motion.t[::every], change(pen.motion.values)[::every])
    return motion.describe(replace(pen, motion=changed))


@pytest.fixture(scope="module")
def template():
    return motion.enroll([felt(signed(attempt=n)) for n in range(5)])


def test_the_signer_passes_and_a_pen_that_lay_still_is_vetoed(template):
    assert motion.mismatch(template, felt(signed(attempt=5)), LIMITS) < 0.8
    assert motion.mismatch(template, felt(signed(attempt=5), np.ones_like), LIMITS) > 1


def test_the_same_movements_in_another_order_are_vetoed(template):
    assert motion.mismatch(template, felt(signed(attempt=5), np.flipud), LIMITS) > 1


@pytest.mark.parametrize("degrees", [45, 120, 180])
def test_rolling_the_pen_in_the_hand_changes_little(template, degrees):
    roll = Rotation.from_euler("z", degrees, degrees=True)
    rolled = felt(signed(attempt=5), lambda v: roll.apply(v.reshape(-1, 3)).reshape(-1, 6))
    usual = motion.measure(felt(signed(attempt=5)), template.references)
    assert motion.measure(rolled, template.references) == pytest.approx(usual, abs=0.08)


def test_a_slower_sensor_without_turn_rates_has_its_own_limit(template):
    basic = felt(signed(attempt=5), lambda values: values[:, :3], every=2)
    measure = motion.measure(basic, template.references)
    assert motion.mismatch(template, basic, LIMITS) == pytest.approx(measure / 0.95)
    assert measure < 0.95


def test_motion_counts_only_where_the_references_repeat_it():
    rng = np.random.default_rng(0)
    noise = [felt(signed(attempt=n), lambda v: rng.normal(size=v.shape)) for n in range(5)]
    assert motion.enroll(noise) is None
    assert motion.enroll([felt(signed(), np.ones_like)] * 5) is None
    assert motion.enroll([felt(signed()), felt(signed(attempt=1)), None, None, None]) is None


def test_motion_does_not_count_without_a_sensor_a_template_or_limits(template):
    movement = felt(signed(attempt=5))
    assert motion.describe(replace(signed(), motion=None)) is None
    assert motion.mismatch(template, None, LIMITS) is None
    assert motion.mismatch(None, movement, LIMITS) is None
    assert motion.mismatch(template, movement, None) is None
