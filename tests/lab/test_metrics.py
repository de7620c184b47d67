import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesig.lab.metrics import Scores, eer, fnmr_at, interval, mean_eer

some_scores = st.lists(st.integers(-5, 5), min_size=1, max_size=20)


def scores(genuine, skilled):
    return Scores(np.array(genuine, float), np.array(skilled, float), np.empty(0))


@pytest.mark.parametrize(
    ("genuine", "forged", "expected"),
    [
        ([2, 3], [0, 1], 0),
        ([0, 1], [2, 3], 100),
        ([1, 1], [1, 1, 1], 50),
        ([1, 5, 6, 7], [0, 2, 3, 5.5], 25),
        ([1, 2], [-np.inf, -np.inf], 0),
    ],
)
def test_eer_of_known_cases(genuine, forged, expected):
    assert eer(genuine, forged) == pytest.approx(expected)


def test_eer_of_normal_scores_two_deviations_apart():
    genuine, forged = np.random.default_rng(0).normal([[2], [0]], 1, (2, 50_000))
    assert eer(genuine, forged) == pytest.approx(15.87, abs=0.3)


@given(some_scores, some_scores)
def test_eer_treats_both_errors_alike(genuine, forged):
    assert eer(genuine, forged) == pytest.approx(eer(-np.array(forged), -np.array(genuine)))


def test_fnmr_at_a_false_match_rate():
    genuine, forged = [85.5, 95.5, 200, 300], range(100)
    assert [fnmr_at(genuine, forged, rate) for rate in (0, 4, 14)] == [50, 25, 0]


def test_one_threshold_serves_all_writers():
    assert mean_eer([[scores([1], [0])], [scores([11], [10])]]) == 50


def test_draws_are_averaged_and_a_missing_kind_has_no_rate():
    writers = [[scores([1], [0]), scores([0], [1])]]
    assert mean_eer(writers) == 50
    assert np.isnan(mean_eer(writers, "random"))


def test_the_interval_shows_that_one_writer_makes_all_the_errors():
    writers = [[scores([1] * 100, [0] * 100)]] * 9 + [[scores([0] * 100, [1] * 100)]]
    assert interval(writers, mean_eer) == pytest.approx((0, 30))
