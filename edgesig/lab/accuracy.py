"""The tables of docs/accuracy.md, from out-of-fold and held-out scores."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np

from edgesig.lab.cross_validation import CONDITIONS, USUAL, Measured, collection
from edgesig.lab.fusion_fitting import fit_fusion
from edgesig.lab.metrics import Scores, interval, mean_eer, pool
from edgesig.lab.summary import cell, rates
from edgesig.matching.calibration import Calibration
from edgesig.matching.fusion import CUES, Fusion

Scored: TypeAlias = tuple[Measured, Fusion]  # A template's cues, and a fusion that never saw them.
MIN_WRITERS = 8  # Smaller data sets count only in pooled figures.
LENGTHS = {"under 1.5 s": (0, 1.5), "1.5 to 5 s": (1.5, 5), "over 5 s": (5, np.inf)}
RATES = ["Genuine", "Skilled", "Random", "In 5 tries"]


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


def tables(
    scored: Sequence[Scored], by_collection: Mapping[str, list[Measured]], calibration: Calibration
) -> Iterator[Table]:
    usual = [(m, fusion) for m, fusion in scored if m.condition == USUAL]
    first = [(m, fusion) for m, fusion in usual if not m.draw]
    named = [m.dataset for m, _ in first]
    sets = sorted(name for name in set(named) if named.count(name) >= MIN_WRITERS)
    standard = calibration.thresholds["standard"]

    yield _errors(usual, sets)
    rows = [
        [name, *row]
        for name in ["all", *sets]
        for row in level_rows(_scores(first, name), calibration.thresholds)
    ]
    yield Table("Accepted, first five, %", ["Set", "Strictness", "Threshold", *RATES], rows)

    cases = {
        name: [s for s in scored if s[0].condition == name and not s[0].draw] for name in CONDITIONS
    }
    if by_collection:
        cases["collection left out of training"] = []
    for name, measured in by_collection.items():
        learned = [m for m, _ in scored if m.dataset in calibration.fitted_on]
        fusion = fit_fusion([m for m in learned if collection(m.dataset) != name])
        cases["collection left out of training"] += [(m, fusion) for m in measured]
    for name, (least, most) in LENGTHS.items():
        cases[name] = [(m, fusion) for m, fusion in first if least <= m.seconds < most]
    rows = [
        [name, str(len(case)), *(_eer(_scores(case, s)) for s in [*sets, "all"])]
        for name, case in cases.items()
    ]
    yield Table("Skilled EER, first references, %", ["Case", "Writers", *sets, "pooled"], rows)
    rows = [[name, *_rates(_scores(case), standard)] for name, case in cases.items() if case]
    yield Table("Accepted at standard, first references, %", ["Case", *RATES], rows)
    yield _worst(first, standard)


def level_rows(scores: Sequence[Scores], thresholds: Mapping[str, float]) -> list[list[str]]:
    return [[level, f"{value:.2f}", *_rates(scores, value)] for level, value in thresholds.items()]


def _errors(usual: Sequence[Scored], sets: Sequence[str]) -> Table:
    """Each branch alone and both fused, on each set and as the mean of the sets."""

    def average(writers: Sequence[tuple[str, list[Scores]]]) -> float:
        present = {name for name, _ in writers}
        return float(np.nanmean([mean_eer([s for n, s in writers if n == p]) for p in present]))

    rows = []
    for name, group in [*((name, [name]) for name in sets), ("mean", sets)]:
        for choice, drawn in (("first five", False), ("drawn", True)):
            chosen = [s for s in usual if s[0].dataset in group and bool(s[0].draw) == drawn]
            shape, dynamics, fused = (
                [
                    (dataset, [_branches(m, fusion)[branch] for m, fusion in templates])
                    for (dataset, _), templates in groupby(
                        chosen, lambda s: (s[0].dataset, s[0].writer)
                    )
                ]
                for branch in range(3)
            )
            both = cell(average(fused), interval(fused, average, 200))
            random = "" if drawn else cell(mean_eer([s for _, s in fused], "random"))
            rows.append([name, choice, cell(average(shape)), cell(average(dynamics)), both, random])
    columns = ["Set", "References", "Shape", "Dynamics", "Fused", "Random forgeries"]
    return Table("Skilled EER, % (95% interval over writers)", columns, rows)


def _branches(measured: Measured, fusion: Fusion) -> list[Scores]:
    shape = measured.scores(lambda cues: -cues[:, CUES.index("shape")])
    return [shape, measured.scores(fusion.dynamics), measured.scores(fusion.score)]


def _worst(first: Sequence[Scored], threshold: float) -> Table:
    counts = [
        (m, int((scores.genuine < threshold).sum()), int((scores.skilled >= threshold).sum()))
        for (m, _), scores in zip(first, _scores(first), strict=True)
    ]
    counts.sort(key=lambda count: -count[1] - count[2])
    rows = [[m.dataset, m.writer, str(lost), str(let_in)] for m, lost, let_in in counts[:10]]
    totals = np.sum([count[1:] for count in counts], axis=0)
    rows.append(["all", str(len(counts)), *map(str, totals)])
    return Table("Most errors at standard", ["Set", "Writer", "Rejected", "Forgeries in"], rows)


def _scores(scored: Sequence[Scored], dataset: str = "all") -> list[Scores]:
    return [m.scores(fusion.score) for m, fusion in scored if dataset in ("all", m.dataset)]


def _eer(scores: Sequence[Scores]) -> str:
    return cell(mean_eer([[pool(scores)]]) if any(len(s.skilled) for s in scores) else None)


def _rates(scores: Sequence[Scores], threshold: float) -> list[str]:
    passed = [
        Scores(*((v >= threshold).astype(float) for v in (s.genuine, s.skilled, s.random)))
        for s in scores
    ]
    found = rates(passed)
    return [
        cell(r) for r in (found.genuine, found.skilled, found.random, found.skilled_in_five_tries)
    ]
