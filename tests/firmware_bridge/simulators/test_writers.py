import itertools

import pytest

from firmware_bridge.simulators.writers import ASPECT, SyntheticWriter
from tests.firmware_bridge.bench import strokes


@pytest.mark.parametrize("seed", range(20))
def test_a_signature_is_a_few_quick_strokes_on_the_pad_and_a_forgery_is_slower(seed):
    writer = SyntheticWriter(seed)
    genuine, forged = writer.sign(seed), writer.forge(seed)
    assert 2 <= genuine[-1].t <= 4
    assert forged[-1].t > 1.2 * genuine[-1].t
    for samples in (genuine, forged):
        written = strokes(samples)
        assert 2 <= len(written) <= 6
        assert all(b[0].t - a[-1].t < 0.4 for a, b in itertools.pairwise(written))
        assert all(0 < s.x < 1 and 0 < s.y < ASPECT for s in samples)
        assert all(0 < s.pressure <= 1 if s.contact else s.pressure == 0 for s in samples)
        assert samples[0].contact and not samples[-1].contact


def test_only_the_same_seed_and_attempt_repeat():
    first = SyntheticWriter(1).sign(0)
    assert first == SyntheticWriter(1).sign(0)
    assert first not in (SyntheticWriter(1).sign(1), SyntheticWriter(2).sign(0))


@pytest.mark.parametrize("seconds", [1, 7, 30])
def test_the_length_can_be_chosen(seconds):
    assert SyntheticWriter(3, seconds).sign(0)[-1].t == pytest.approx(seconds, rel=0.12)
    with pytest.raises(ValueError, match="seconds"):
        SyntheticWriter(3, seconds + 30)
