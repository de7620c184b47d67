"""An evaluation's figures, in percent: what `--json` prints, and the tables made from it."""

from collections.abc import Sequence
from typing import TypeAlias

import msgspec
import numpy as np

from edgesig.lab.evaluation import Degraded, Evaluation, Scored
from edgesig.lab.metrics import Forgery, Scores, fnmr_at, interval, mean_eer, pool

TRIES = 5  # Before a signer is locked out.
RANDOM_FMR = 0.1  # NIST SP 800-63B's limit for zero-effort impostors.
NO_FIGURE = "n/a"

Table: TypeAlias = tuple[list[str], list[list[str]]]


class Errors(msgspec.Struct):
    """Equal error rates. None stands for a kind of forgery that the data lacks."""

    skilled_eer: float | None
    random_eer: float | None


class Rates(msgspec.Struct):
    """What one decision rule accepts."""

    genuine: float
    skilled: float | None
    random: float | None
    skilled_in_five_tries: float | None
    accuracy: float | None  # The mean of genuine signatures accepted and skilled ones rejected.


class Figures(Errors):
    """The results of one way to choose the references."""

    skilled_interval: tuple[float, float] | None  # 95%, over writers.
    random_interval: tuple[float, float] | None
    fnmr_at_random_fmr: float | None  # None with too few comparisons to see so low a rate.
    branches: dict[str, Errors]
    accepted: dict[str, Rates]


class Summary(Errors):
    """The two rates on top are for the first references, if the protocol has them."""

    method: str
    data: str
    degraded: Degraded
    writers: int
    references: int
    draws: int
    trained_on_this_data: bool
    notes: list[str]
    first: Figures | None
    drawn: Figures | None
    parameters: int | None
    milliseconds: float  # Of CPU for one verification, features included.

    def choices(self) -> dict[str, Figures]:
        named = {f"first {self.references}": self.first, f"{self.references} drawn": self.drawn}
        return {name: figures for name, figures in named.items() if figures}


def summarise(
    evaluation: Evaluation, method: str, data: str, *, degraded: Degraded = None, note: str = ""
) -> Summary:
    first, drawn = (_figures(r) if r[0] else None for r in (evaluation.first, evaluation.drawn))
    lead = first or drawn
    assert lead is not None
    templates = [draws[0] for draws in (evaluation.first if first else evaluation.drawn)]
    seconds = evaluation.prepare_seconds + float(np.median([t.seconds for t in templates]))
    notes = [note] if note else []
    if evaluation.seen:
        notes.append(
            f"The models were trained on this data ({len(evaluation.seen)} of its "
            f"{len(evaluation.writers)} writers), so expect more errors with new writers. "
            "--unseen leaves them out."
        )
    if evaluation.left_out:
        notes.append(f"Left out, with too few genuine samples: {', '.join(evaluation.left_out)}.")
    if lead.skilled_eer is None:
        notes.append("The data has no forgeries, so only other writers' signatures were tried.")
    return Summary(
        lead.skilled_eer,
        lead.random_eer,
        method,
        data,
        degraded,
        len(evaluation.writers),
        evaluation.protocol.references,
        evaluation.protocol.draws,
        bool(evaluation.seen),
        notes,
        first,
        drawn,
        round(np.median([template.parameters for template in templates])) or None,
        round(1000 * seconds, 1),
    )


def _figures(writers: Sequence[Sequence[Scored]]) -> Figures:
    scores = [[draw.scores for draw in writer] for writer in writers]
    templates = [draw for writer in writers for draw in writer]
    pooled = pool([template.scores for template in templates])
    branches = [n for n in templates[0].branches if all(n in t.branches for t in templates)]
    errors = _errors(scores)
    enough = len(pooled.random) * RANDOM_FMR / 100 >= 1
    return Figures(
        errors.skilled_eer,
        errors.random_eer,
        _interval(scores, "skilled"),
        _interval(scores, "random"),
        _round(fnmr_at(pooled.genuine, pooled.random, RANDOM_FMR)) if enough else None,
        {
            n: _errors([[draw.branches[n] for draw in writer] for writer in writers])
            for n in branches
        },
        {n: rates([t.accepted[n] for t in templates]) for n in templates[0].accepted},
    )


def _errors(scores: Sequence[Sequence[Scores]]) -> Errors:
    return Errors(_round(mean_eer(scores, "skilled")), _round(mean_eer(scores, "random")))


def _interval(scores: list[list[Scores]], forgery: Forgery) -> tuple[float, float] | None:
    if sum(len(getattr(writer[0], forgery)) > 0 for writer in scores) < 2:
        return None
    low, high = interval(scores, lambda writers: mean_eer(writers, forgery))
    return round(low, 2), round(high, 2)


def rates(decisions: Sequence[Scores]) -> Rates:
    def percent(values: Sequence[float] | np.ndarray) -> float:
        return 100 * float(np.mean(values)) if len(values) else float("nan")

    pooled = pool(decisions)
    genuine, skilled = percent(pooled.genuine), percent(pooled.skilled)
    # A forger's tries are all at one writer, and some writers are easier than others.
    tries = percent([1 - (1 - d.skilled.mean()) ** TRIES for d in decisions if len(d.skilled)])
    others = skilled, percent(pooled.random), tries, (genuine + 100 - skilled) / 2
    return Rates(round(genuine, 2), *map(_round, others))


def _round(rate: float) -> float | None:
    return None if np.isnan(rate) else round(rate, 2)


def headline(summary: Summary) -> str:
    version = f" as {summary.degraded}" if summary.degraded else ""
    size = f", {summary.parameters:,} parameters" if summary.parameters else ""
    return (
        f"{summary.method} on {summary.data}{version}: {summary.writers} writers, "
        f"{summary.milliseconds:g} ms a verification{size}"
    )


def tables(summary: Summary) -> dict[str, Table]:
    """The figures as text, by title, for the terminal and the report alike."""
    errors, rules = [], []
    for choice, figures in summary.choices().items():
        skilled = cell(figures.skilled_eer, figures.skilled_interval)
        random = cell(figures.random_eer, figures.random_interval)
        errors.append([choice, summary.method, skilled, random])
        for name, branch in figures.branches.items():
            errors.append(["", f"{name} alone", *map(cell, msgspec.structs.astuple(branch))])
        for name, rule in figures.accepted.items():
            rules.append([choice, name, *map(cell, msgspec.structs.astuple(rule))])
    result = {
        "Equal error rate, % (95% interval over writers)": (
            ["References", "Score", "Skilled forgeries", "Random forgeries"],
            errors,
        )
    }
    if rules:
        columns = ["References", "Rule", "Genuine", "Skilled", "Random", "In 5 tries", "Accuracy"]
        result["Accepted, %"] = columns, rules
    return result


def cell(rate: float | None, span: tuple[float, float] | None = None) -> str:
    if rate is None:
        return NO_FIGURE
    return f"{rate:.2f} ({span[0]:.1f} to {span[1]:.1f})" if span else f"{rate:.2f}"
