"""Fit the shape score and the scan thresholds, on writers that the network never saw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from edgesig.lab.datasets import Writer
from edgesig.lab.parallel import progress
from edgesig.lab.protocol import REFERENCES, trials
from edgesig.matching.shape import Shape, ShapeCalibration, Spreads, distances, evidence
from edgesig.signature import Floats

MAX_REFERENCES = 10
# The share of skilled and of random forgeries that each strictness may accept.
FALSE_ACCEPTS = {"lenient": (0.10, 0.005), "standard": (0.04, 0.001), "strict": (0.01, 0.0001)}
GENUINE, SKILLED, RANDOM = range(3)


@dataclass(frozen=True, eq=False)
class _Trial:
    dataset: str
    apart: Floats  # (pairs of references, 2)
    found: Floats  # (samples, references, 2)
    kinds: NDArray[np.intp]


def calibrate_shape(writers: Sequence[Writer[Shape]]) -> ShapeCalibration:
    """Each data set counts equally, so that the largest does not decide for every script."""
    by_count = _measure(writers)
    typical = by_count[min(REFERENCES, max(by_count))]
    usual, widest = np.percentile([trial.apart.mean(axis=0) for trial in typical], [50, 95], axis=0)
    spreads = Spreads(tuple(usual.round(4).tolist()), tuple(widest.round(4).tolist()))

    inputs, kinds, shares = _table(typical, spreads)
    known = kinds != RANDOM
    fitted = LogisticRegression(C=1000, max_iter=1000)
    fitted.fit(inputs[known], kinds[known] == GENUINE, shares[known])
    weights, bias = fitted.coef_[0].round(4), round(float(fitted.intercept_[0]), 4)

    thresholds: dict[str, list[float]] = {name: [] for name in FALSE_ACCEPTS}
    for counted in by_count.values():
        inputs, kinds, shares = _table(counted, spreads)
        scores = inputs @ weights + bias
        for name, rates in FALSE_ACCEPTS.items():
            needed = [
                np.quantile(scores[rows], 1 - rate, weights=shares[rows], method="inverted_cdf")
                for kind, rate in zip((SKILLED, RANDOM), rates, strict=True)
                if (rows := kinds == kind).any()
            ]
            thresholds[name].append(round(float(max(needed)), 3))
    return ShapeCalibration(1, spreads, tuple(weights.tolist()), bias, thresholds)


def _measure(writers: Sequence[Writer[Shape]]) -> dict[int, list[_Trial]]:
    """The protocol's trials with each number of references."""
    by_count: dict[int, list[_Trial]] = {}
    between = cache(distances)
    for writer in progress(writers, "Calibrating shape"):
        peers = [other for other in writers if other.dataset == writer.dataset]
        # The same strangers in every trial, so that each distance is computed once.
        strangers = trials(writer, peers, 1, draws=0)[0].random
        for count in range(1, min(MAX_REFERENCES + 1, len(writer.genuine))):
            for trial in trials(writer, [], count, draws=2):
                groups = trial.genuine, trial.skilled, strangers
                found = [[between(s, r) for r in trial.references] for g in groups for s in g]
                apart = [between(b, a) for a, b in combinations(trial.references, 2)]
                kinds = np.repeat([GENUINE, SKILLED, RANDOM], [len(group) for group in groups])
                by_count.setdefault(count, []).append(
                    _Trial(writer.dataset, np.reshape(apart, (-1, 2)), np.array(found), kinds)
                )
    return by_count


def _table(measured: Sequence[_Trial], spreads: Spreads) -> tuple[Floats, NDArray[np.intp], Floats]:
    """Every sample's evidence, kind and weight. The weights of each kind add up to one."""
    sizes = Counter(trial.dataset for trial in measured)
    shares = [
        1 / (np.bincount(trial.kinds)[trial.kinds] * sizes[trial.dataset] * len(sizes))
        for trial in measured
    ]
    inputs = [evidence(trial.found, trial.apart, spreads) for trial in measured]
    kinds = [trial.kinds for trial in measured]
    return np.concatenate(inputs), np.concatenate(kinds), np.concatenate(shares)
