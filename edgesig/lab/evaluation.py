"""Run a method over a data set under a protocol, and keep every score."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from edgesig.errors import InputError
from edgesig.lab import datasets
from edgesig.lab.datasets import Writer
from edgesig.lab.methods.method import Enrolment, Match, Matcher, Method, touching
from edgesig.lab.metrics import Scores
from edgesig.lab.parallel import parallel_map
from edgesig.lab.photos import photograph
from edgesig.lab.protocol import Protocol, Trial, trials
from edgesig.lab.provenance import digest
from edgesig.signature import Sample, Scan

F = TypeVar("F")
T = TypeVar("T")
Degraded: TypeAlias = Literal["a cheap screen", "photos"] | None


@dataclass(frozen=True, eq=False)
class Scored:
    """One template's results."""

    scores: Scores
    branches: dict[str, Scores]
    accepted: dict[str, Scores]  # 1 or 0, at each of the method's rules.
    parameters: int
    seconds: float  # Of CPU, for a typical match.


@dataclass(frozen=True, eq=False)
class Evaluation:
    protocol: Protocol
    writers: list[str]
    left_out: list[str]  # Too few genuine samples to enrol and test.
    seen: list[str]  # In the models' training data.
    first: list[list[Scored]]  # [writer][draw], with one draw or none.
    drawn: list[list[Scored]]
    prepare_seconds: float  # Of CPU, for a typical signature.


def prepare(
    method: Method[F],
    data: Path,
    *,
    degraded: Degraded = None,
    limit: int | None = None,
    unseen: bool = False,
) -> list[Writer[tuple[F, float]]]:
    """Read a data set into the method's features, each with the time that it took."""

    def features(sample: Sample) -> tuple[F, float]:
        if degraded == "a cheap screen":
            sample = datasets.cheap_screen(touching(sample, "--cheap-screen"))
        elif degraded == "photos":
            if not isinstance(sample, Scan):
                raise InputError("--photos needs pictures, and this is pen data")
            sample = photograph(sample, np.random.default_rng(int(digest(sample), 16)))
        return _timed(method.prepare, sample)

    seen: list[str] = []
    if unseen:  # Reading twice costs far less than the features of writers who are left out.
        writers = datasets.load(data, lambda _: None, limit)
        seen = method.seen(writers)
        if len(seen) == len(writers):
            raise InputError("the models were trained on every writer of this data set")
    return datasets.load(data, features, limit, seen)


def evaluate(
    method: Method[F], prepared: Sequence[Writer[tuple[F, float]]], protocol: Protocol
) -> Evaluation:
    usable = [w.map(lambda s: s[0]) for w in prepared if len(w.genuine) > protocol.references]
    if not usable:
        most = max(len(writer.genuine) for writer in prepared)
        raise InputError(
            f"{protocol.references} references and one signature to test need "
            f"{protocol.references + 1} genuine samples, and no writer has more than {most}; "
            "add samples or lower --references"
        )
    if len(usable) == 1 and not usable[0].forged:
        raise InputError("there is nothing to reject: add forgeries or a second writer")
    names: list[str] = []
    results: list[list[Scored]] = []
    for group in method.folds(usable, protocol):
        names += [writer.name for writer in group]
        results += _score_group(method, group, protocol)
    return Evaluation(
        protocol,
        names,
        left_out=[w.name for w in prepared if len(w.genuine) <= protocol.references],
        seen=method.seen(usable),
        first=[draws[: protocol.first] for draws in results],
        drawn=[draws[protocol.first :] for draws in results],
        prepare_seconds=float(np.median([s[1] for writer in prepared for s in writer.genuine])),
    )


def _score_group(
    method: Method[F], group: list[Writer[F]], protocol: Protocol
) -> list[list[Scored]]:
    sizes = protocol.references, protocol.draws, protocol.forgeries
    planned = [trials(writer, group, *sizes)[not protocol.first :] for writer in group]
    enrollers = [
        method.enroller([Enrolment(trial.references, trial.known_forgeries) for trial in draw])
        for draw in zip(*planned, strict=True)
    ]

    def score_writer(index: int) -> list[Scored]:
        try:
            pairs = zip(enrollers, planned[index], strict=True)
            return [_score_trial(enrol(index), trial) for enrol, trial in pairs]
        except InputError as error:
            raise InputError(f"writer {group[index].name}: {error}") from error

    return parallel_map(score_writer, range(len(group)), "Scoring")


def _score_trial(matcher: Matcher[F], trial: Trial[F]) -> Scored:
    kinds = trial.genuine, trial.skilled, trial.random
    timed = [[_timed(matcher.match, sample) for sample in kind] for kind in kinds]
    matches = [match for kind in timed for match, _ in kind]

    def column(value: Callable[[Match], Any]) -> Scores:
        return Scores(*(np.array([value(match) for match, _ in kind], float) for kind in timed))

    # A branch that only some signatures have, such as motion, has no error rate of its own.
    branches = [name for name in matches[0].branches if all(name in m.branches for m in matches)]
    return Scored(
        column(lambda match: match.score),
        {name: column(lambda match, n=name: match.branches[n]) for name in branches},  # type: ignore[misc]
        {name: column(lambda match, n=name: match.accepted[n]) for name in matches[0].accepted},  # type: ignore[misc]
        matcher.parameters,
        float(np.median([seconds for _, seconds in timed[0] + timed[1]])),
    )


def _timed(function: Callable[[T], F], argument: T) -> tuple[F, float]:
    start = time.thread_time()
    return function(argument), time.thread_time() - start
