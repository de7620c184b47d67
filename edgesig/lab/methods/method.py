"""What a verifier must offer to be measured."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Generic, TypeVar

from edgesig.errors import InputError
from edgesig.lab.datasets import Writer
from edgesig.lab.methods import METHODS
from edgesig.lab.protocol import Protocol
from edgesig.signature import Sample, Signature

F = TypeVar("F")


@dataclass(frozen=True)
class Match:
    """One signature against one template. Higher scores mean more likely genuine."""

    score: float
    branches: Mapping[str, float] = field(default_factory=dict)  # Parts or variants, each alone.
    accepted: Mapping[str, bool] = field(default_factory=dict)  # At each of the method's rules.


@dataclass(frozen=True, eq=False)
class Enrolment(Generic[F]):
    """All that a method may learn of a writer whom it will be scored on."""

    references: list[F]
    forgeries: list[F]


@dataclass(frozen=True)
class Matcher(Generic[F]):
    """One enrolled writer."""

    match: Callable[[F], Match]
    parameters: int = 0  # The trained weights that a verification runs through.


class Method(ABC, Generic[F]):
    """A verifier, whose features of one signature are an F."""

    protocol = Protocol()
    paper: Protocol | None = None  # The nearest to its paper's own.
    note = ""  # What it is given beyond the writer's references.

    @abstractmethod
    def prepare(self, sample: Sample) -> F:
        """All the work on one signature that needs no training. It is done once."""

    def folds(self, writers: list[Writer[F]], protocol: Protocol) -> Iterator[list[Writer[F]]]:
        """Yield each group of writers to score, after any training on the writers outside it."""
        yield writers

    @abstractmethod
    def enroller(self, everyone: Sequence[Enrolment[F]]) -> Callable[[int], Matcher[F]]:
        """Learn what a group shares, and return a function that enrols its nth writer."""

    def seen(self, writers: Sequence[Writer[Any]]) -> list[str]:
        """Those writers that the method's ready-made models were trained on."""
        return []


def open_method(name: str, **options: object) -> Method[Any]:
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}; choose from {', '.join(METHODS)}")
    module, kind, arguments = METHODS[name]
    try:
        found = import_module(f"edgesig.lab.methods.{module}")
    except ModuleNotFoundError as error:
        raise InputError(f"{name} needs {error.name}: pip install 'edgesig[lab]'") from error
    return getattr(found, kind)(**arguments, **options)


def touching(sample: Sample, user: str) -> Signature:
    """The points of a signature that are in contact, for a `user` that needs pen data."""
    if not isinstance(sample, Signature):
        raise InputError(f"{user} needs pen data, and this is a picture")
    if not (kept := sample.contact).any():
        raise InputError("the pen never touched the pad")
    t, x, y = sample.t[kept], sample.x[kept], sample.y[kept]
    pressure = None if sample.pressure is None else sample.pressure[kept]
    return Signature(t, x, y, sample.stroke[kept], pressure, motion=sample.motion)


def others_references(everyone: Sequence[Enrolment[F]], index: int) -> list[F]:
    others = [s for i, other in enumerate(everyone) if i != index for s in other.references]
    if not others:
        raise InputError("this method learns from other writers, so it needs at least two")
    return others
