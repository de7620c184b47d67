"""Fit the fusion and its thresholds. Everything here is given out-of-fold cues and scores."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from edgesig.lab.cross_validation import CHEAP, USUAL, Measured, collection
from edgesig.lab.metrics import Forgery, Scores, pool
from edgesig.matching.dynamics import MEASURES
from edgesig.matching.fusion import CUES, VETO, Fusion, Odds, Term
from edgesig.signature import Floats

RIDGE = 5e-4
STRANGER_ODDS = 10  # A stranger let in costs this many refused customers.
WEIGHED = [cue for cue in CUES if cue != VETO]
STEADINESS = [cue for cue in CUES if "steadiness" in cue]
# What fluent writing cannot fake.
AGAINST_STRANGERS = [*MEASURES, *STEADINESS, "reference count", "shape"]
# The share of skilled and of random forgeries that each strictness may accept.
FALSE_ACCEPTS = {"lenient": (0.08, 0.002), "standard": (0.04, 0.001), "strict": (0.01, 0.0001)}


def calibrate_out_of_fold(
    by_fold: Sequence[Sequence[Measured]],
) -> tuple[Fusion, dict[str, float], list[tuple[Measured, Fusion]]]:
    """The fusion of all folds, thresholds, and each template with a fusion that never saw it."""
    scored = []
    for fold in by_fold:
        fusion = fit_fusion([m for other in by_fold if other is not fold for m in other])
        scored += [(m, fusion) for m in fold]
    # Forgers' skill differs between data sets, so the hardest set decides, on each kind of pad.
    groups: dict[tuple[str, str], list[Scores]] = {}
    for m, fusion in scored:
        if not m.draw and m.condition in (USUAL, CHEAP):
            groups.setdefault((collection(m.dataset), m.condition), []).append(
                m.scores(fusion.score)
            )
    pooled = [pool(group) for group in groups.values()]
    strangers = np.concatenate([group.random for group in pooled])  # Too rare to count by set.
    thresholds = fit_thresholds([group.skilled for group in pooled], strangers)
    return fit_fusion([m for fold in by_fold for m in fold]), thresholds, scored


def fit_fusion(measured: Sequence[Measured]) -> Fusion:
    return Fusion(
        skilled=fit_odds(measured, "skilled", WEIGHED),
        random=fit_odds(measured, "random", AGAINST_STRANGERS, STRANGER_ODDS),
        dynamics=fit_odds(measured, "skilled", [cue for cue in WEIGHED if cue != "shape"]),
    )


def fit_odds(
    measured: Sequence[Measured], forgery: Forgery, names: Sequence[str], cost: float = 1
) -> Odds:
    """Logistic regression with no negative weight. Every template counts the same."""
    columns = [CUES.index(name) for name in names]
    genuine, genuine_shares = _rows(measured, "genuine")
    forged, forged_shares = _rows(measured, forgery)
    low, high = (bound[columns] for bound in _ranges(genuine, forged))
    cues = np.concatenate([genuine, forged])[:, columns].clip(low, high)
    shares = np.concatenate([genuine_shares, cost * forged_shares]) / 2
    centre, spread = cues.mean(axis=0), cues.std(axis=0) + 1e-6
    signs = np.repeat([1, -1], [len(genuine), len(forged)])
    signed = np.column_stack([(centre - cues) / spread, np.ones(len(cues))]) * signs[:, None]

    def loss(weights: Floats) -> tuple[float, Floats]:
        margins, shrunk = signed @ weights, np.append(weights[:-1], 0)
        value = shares @ np.logaddexp(0, -margins) + RIDGE * shrunk @ shrunk
        return value, 2 * RIDGE * shrunk - (shares * expit(-margins)) @ signed

    bounds = [(0, None)] * len(names) + [(None, None)]
    fitted = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    weights = fitted[:-1] / spread
    rows = np.column_stack([weights, low, high]).round(4).tolist()
    terms = {name: Term(*row) for name, row in zip(names, rows, strict=True)}
    return Odds(round(float(fitted[-1] + weights @ centre), 4), terms)


def fit_thresholds(skilled: Sequence[Floats], random: Floats) -> dict[str, float]:
    """The lowest thresholds within FALSE_ACCEPTS, for each group of skilled forgeries' scores."""
    return {
        level: max(
            round(float(np.quantile(scores, 1 - rate, method="higher")) + 1e-3, 3)
            for scores, rate in [*((group, forgers) for group in skilled), (random, strangers)]
            if len(scores)
        )
        for level, (forgers, strangers) in FALSE_ACCEPTS.items()
    }


def _rows(measured: Sequence[Measured], kind: str) -> tuple[Floats, Floats]:
    """Cues, and shares that sum to 1. Drawn references, and writers never forged, count less."""
    tables = [getattr(m, kind) for m in measured]
    counts = np.array([len(table) for table in tables])
    worth = np.array([(0.3 if m.draw else 1) * (1 if len(m.skilled) else 0.25) for m in measured])
    shares = np.repeat(worth / np.maximum(counts, 1), counts)
    return np.concatenate(tables), shares / shares.sum()


def _ranges(genuine: Floats, forged: Floats) -> tuple[Floats, Floats]:
    """Each cue counts over the range that was seen, or less where more would be unsafe."""
    everything = np.concatenate([genuine, forged])
    low, high = everything.min(axis=0), everything.max(axis=0)
    percentiles = {
        **dict.fromkeys(STEADINESS, (3, 99.5)),  # Sloppier references earn no more tolerance.
        "sluggishness": (25, 99.5),  # A pad's jitter looks brisk, and some writers are slow.
        "lean": (0, 99),  # Another pad, or standing up, changes it.
    }
    for name, ends in percentiles.items():
        column = CUES.index(name)
        low[column], high[column] = np.percentile(genuine[:, column], ends)
    high[CUES.index("reference count")] = np.log(1000)  # Every further one brings matches nearer.
    return low, high
