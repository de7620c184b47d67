"""The cues of writers whom a network never saw, on each kind of pad and with each template size."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from edgesig.lab.datasets import Writer, cheap_screen
from edgesig.lab.metrics import Scores
from edgesig.lab.parallel import parallel_map
from edgesig.lab.protocol import DRAWS, REFERENCES, trials
from edgesig.matching.dynamics import DynamicsNetwork, DynamicsTemplate
from edgesig.matching.fusion import CUES
from edgesig.matching.shape import Shape, ShapeModel
from edgesig.signature import Floats, Signature

FOLDS = 4


@dataclass(frozen=True)
class Condition:
    references: int = REFERENCES
    cheap_enrolment: bool = False
    cheap_signing: bool = False
    draws: int = 0


USUAL = "five references"
CHEAP = "cheap screen"
CONDITIONS = {
    USUAL: Condition(draws=DRAWS),
    "three references": Condition(references=3),
    "ten references": Condition(references=10),
    CHEAP: Condition(cheap_enrolment=True, cheap_signing=True),
    "enrolled by pen, signed on cheap screen": Condition(cheap_signing=True),
    "enrolled on cheap screen, signed by pen": Condition(cheap_enrolment=True),
}


@dataclass(frozen=True, eq=False, repr=False)
class Seen:
    """One signature as its own pad saw it, then as a cheap screen would have."""

    signatures: tuple[Signature, Signature]
    shapes: tuple[Shape, Shape]

    @classmethod
    def of(cls, signature: Signature, shapes: ShapeModel) -> "Seen":
        cheap = cheap_screen(signature)
        return cls((signature, cheap), (shapes.describe(signature), shapes.describe(cheap)))


@dataclass(frozen=True, eq=False, repr=False)
class Measured:
    """The cues, as (signatures, CUES), of everything that was tried against one template."""

    dataset: str
    writer: str
    seconds: float  # How long the writer's first signature took.
    condition: str
    draw: int  # 0 has the first references, and is the only one with random forgeries.
    genuine: Floats
    skilled: Floats
    random: Floats

    def scores(self, score: Callable[[Floats], Floats]) -> Scores:
        return Scores(score(self.genuine), score(self.skilled), score(self.random))


def collection(dataset: str) -> str:
    """Sets whose names start alike, such as svc2004_task1 and svc2004_sample, share a tablet."""
    return dataset.partition("_")[0]


def folds(writers: Sequence[Writer[Signature]]) -> list[list[Writer[Signature]]]:
    """Each fold gets its share of every data set, and of the writers who were forged."""
    ordered = sorted(writers, key=lambda w: (w.dataset, not w.forged, w.name))
    return [ordered[k::FOLDS] for k in range(FOLDS)]


def measure(
    writers: Sequence[Writer[Seen]],
    network: Path,
    shapes: ShapeModel,
    conditions: Mapping[str, Condition] = CONDITIONS,
) -> list[Measured]:
    """Run the protocol. A writer's random forgeries come from the others of the same data set."""
    describe = cache(DynamicsNetwork(network).describe)

    def measure_writer(writer: Writer[Seen]) -> list[Measured]:
        peers = [other for other in writers if other.dataset == writer.dataset]
        seconds, found = writer.genuine[0].signatures[0].duration, []
        for name, condition in conditions.items():
            if len(writer.genuine) <= condition.references:
                continue
            enrolled, signed = condition.cheap_enrolment, condition.cheap_signing
            for draw, trial in enumerate(
                trials(writer, peers, condition.references, condition.draws)
            ):
                moves = DynamicsTemplate(
                    [describe(r.signatures[enrolled]) for r in trial.references]
                )
                looks = shapes.enroll([r.shapes[enrolled] for r in trial.references])
                cues = [
                    [
                        np.append(
                            moves.cues(describe(seen.signatures[signed])),
                            -shapes.score(looks, seen.shapes[signed]),
                        )
                        for seen in kind
                    ]
                    for kind in (trial.genuine, trial.skilled, [] if draw else trial.random)
                ]
                tables = (np.reshape(kind, (-1, len(CUES))) for kind in cues)
                found.append(Measured(writer.dataset, writer.name, seconds, name, draw, *tables))
        return found

    for writer in writers:  # Before the workers fork, so that they share the results.
        writer.map(lambda seen: [describe(signature) for signature in seen.signatures])
    return [m for found in parallel_map(measure_writer, writers, network.stem) for m in found]
