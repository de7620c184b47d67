"""Fit the motion check's limits, and measure it on writers that they were not fitted to.

python -m edgesig.lab.motion DATA
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgesig.lab import datasets, metrics
from edgesig.lab.datasets import Writer
from edgesig.lab.parallel import parallel_map
from edgesig.matching import motion
from edgesig.matching.motion import MotionLimits, Mount, Movement
from edgesig.signature import Floats, Sample, Signature

REFERENCES = 5
# Half of the 1% of genuine samples that motion may cost: new writers lose more than fitted ones.
COST = 0.005
MIN_TRIALS = 200  # Fewer cannot show so small a share.


@dataclass(frozen=True, eq=False)
class Trials:
    """One writer's measures. They are 0 where the references are not repeatable."""

    genuine: Floats
    others: Floats
    repeatable: bool


def fit_limits(writers: Sequence[Writer[Sample]], mount: Mount) -> MotionLimits | None:
    """None if too few signatures carry repeatable motion."""
    full, basic = (run_trials(writers, turn_rates, others=0) for turn_rates in (True, False))
    if sum(len(trial.genuine) for trial in full if trial.repeatable) < MIN_TRIALS:
        return None
    return MotionLimits(mount, limit_for(full), limit_for(basic))


def limit_for(trials: Sequence[Trials]) -> float:
    """Never stricter than the references had to be among themselves."""
    counted = [trial.genuine for trial in trials if trial.repeatable] or [np.ones(1)]
    limit = np.quantile(np.concatenate(counted), 1 - COST, method="higher")
    return round(max(float(limit) + 5e-4, motion.REPEATABLE), 3)


def run_trials(writers: Sequence[Writer[Sample]], turn_rates: bool, others: int) -> list[Trials]:
    """Enrol each writer's first five; try the rest, and `others` of every other writer's."""
    described = ([_movement(sample, turn_rates) for sample in w.genuine] for w in writers)
    movements = [[movement for movement in own if movement] for own in described]
    movements = [own for own in movements if len(own) > REFERENCES]

    def try_writer(own: list[Movement]) -> Trials:
        template = motion.enroll(own[:REFERENCES])
        strangers = [m for theirs in movements if theirs is not own for m in theirs[::-1][:others]]
        genuine, stranger = (
            np.array([motion.measure(m, template.references) if template else 0 for m in tried])
            for tried in (own[REFERENCES:], strangers)
        )
        return Trials(genuine, stranger, template is not None)

    return parallel_map(try_writer, movements, "Motion")


def held_out(trials: Sequence[Trials]) -> list[tuple[Floats, Floats]]:
    """Whether each genuine and each other sample is vetoed, at a limit fitted to other writers."""
    limits = [limit_for([other for other in trials if other is not trial]) for trial in trials]
    return [
        ((trial.genuine > limit).astype(float), (trial.others > limit).astype(float))
        for trial, limit in zip(trials, limits, strict=True)
    ]


def _movement(sample: Sample, turn_rates: bool) -> Movement | None:
    if not isinstance(sample, Signature) or sample.motion is None:
        return None
    values = sample.motion.values if turn_rates else sample.motion.values[:, :3]
    return motion.describe(replace(sample, motion=replace(sample.motion, values=values)))


def _percent(writers: list[Floats]) -> str:
    def share(chosen: list[Floats]) -> float:
        return 100 * float(np.concatenate(chosen).mean())

    low, high = metrics.interval(writers, share)
    return f"{share(writers):.1f}% ({low:.1f}-{high:.1f}) of {sum(map(len, writers))}"


def main(path: Path) -> None:
    writers = datasets.load(path)
    for sensor, turn_rates in (("with turn rates", True), ("acceleration only", False)):
        trials = run_trials(writers, turn_rates, others=3)
        vetoes = held_out(trials)
        print(f"{sensor}: limit {limit_for(trials)}")
        # The filters and the measure were chosen on the first, third, fifth... writer.
        for which, chosen in (("all", slice(None)), ("every second", slice(1, None, 2))):
            counted = f"{sum(t.repeatable for t in trials[chosen])} of {len(trials[chosen])}"
            lost, stopped = (_percent(list(kind)) for kind in zip(*vetoes[chosen], strict=True))
            print(f"  {which}: repeatable {counted}; genuine lost {lost}; others stopped {stopped}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
