import numpy as np

from edgesig.lab import datasets, motion
from edgesig.lab.datasets import Writer
from tests.formats.inks import signed


def test_unseen_writers_lose_at_most_one_percent_and_half_of_the_others_are_stopped(shared):
    writers = datasets.load(shared / "data/signatures/peterpen_imu.zip")
    vetoes = motion.held_out(motion.run_trials(writers, turn_rates=True, others=1))
    lost, stopped = (np.concatenate(kind).mean() for kind in zip(*vetoes, strict=True))
    assert lost <= 0.01
    assert stopped >= 0.5


def test_limits_are_fitted_only_on_enough_signatures(monkeypatch):
    writers = [Writer("synthetic", "ada", [signed(attempt=n) for n in range(8)], [])]
    assert motion.fit_limits(writers, "pad") is None
    monkeypatch.setattr(motion, "MIN_TRIALS", 3)
    limits = motion.fit_limits(writers, "pad")
    assert (limits.mount, limits.with_turn_rates) == ("pad", 0.9)
