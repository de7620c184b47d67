import numpy as np
import pytest

from edgesig.service.quiet import quiet_time
from edgesig.signature import Signature


def two_strokes(pause):
    t = np.array([0, 1, 1 + pause, 3])
    return Signature(t, t, t, np.array([0, 0, 1, 1]))


def test_it_shortens_only_once_the_ink_is_as_long_as_the_references():
    quiet = quiet_time(2.0, [two_strokes(0.2), two_strokes(0.4)])
    assert (quiet(1.0), quiet(2.9)) == (2.0, pytest.approx(0.9))


def test_it_grows_for_a_signer_who_pauses_long():
    assert quiet_time(2.0, [two_strokes(1.8)])(0.5) == pytest.approx(3.0)


def test_without_references_it_is_the_default():
    assert quiet_time(2.0, [])(10) == 2.0
