"""Which signatures are references and which are scored against them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from edgesig.lab.datasets import Writer

T = TypeVar("T")

REFERENCES = 5
DRAWS = 5
RANDOM_FORGERIES = 20  # For each template, at most.


@dataclass(frozen=True)
class Protocol:
    """How a data set is divided. The defaults are edgesig's own protocol."""

    references: int = REFERENCES
    first: bool = True  # Whether to enrol with the first samples, besides the drawn ones.
    draws: int = DRAWS
    forgeries: int = 0  # Of each writer, given to the method to learn from and never scored.
    writers: int | None = None  # Use only so many.
    training: float | None = None  # A fixed share of writers to train on, in place of folds.


@dataclass(frozen=True, eq=False, repr=False)
class Trial(Generic[T]):
    """What one template may learn from, and everything that is scored against it."""

    references: list[T]
    known_forgeries: list[T]
    genuine: list[T]
    skilled: list[T]
    random: list[T]


def trials(
    writer: Writer[T],
    everyone: Sequence[Writer[T]],
    count: int = REFERENCES,
    draws: int = DRAWS,
    forgeries: int = 0,
) -> list[Trial[T]]:
    """A writer's trial with the first `count` samples as references, then `draws` drawn ones.

    The writer needs more than `count` genuine samples. The choices depend only on names and
    counts, so every method gets the same ones. A random forgery is not one of its own writer's
    references, since some methods learn from those.
    """
    others = [other for other in everyone if other is not writer and other.genuine]
    known = forgeries if forgeries < len(writer.forged) else len(writer.forged) // 2
    result = []
    for draw in range(draws + 1):
        chance = _chance(writer, draw, "forgeries")
        references, genuine = _split(writer, count, draw)
        strangers = [others[i] for i in chance.permutation(len(others))[:RANDOM_FORGERIES]]
        spare = [_split(other, count, draw)[1] or other.genuine for other in strangers]
        each = RANDOM_FORGERIES // max(1, len(spare))
        random = [some[i] for some in spare for i in chance.permutation(len(some))[:each]]
        forged = writer.forged
        if draw and known:
            forged = [forged[i] for i in chance.permutation(len(forged))]
        result.append(Trial(references, forged[:known], genuine, forged[known:], random))
    return result


def _split(writer: Writer[T], count: int, draw: int) -> tuple[list[T], list[T]]:
    """The references of a draw, and the other genuine samples. Draw 0 takes the first."""
    order = np.arange(len(writer.genuine))
    if draw:
        _chance(writer, draw, "references").shuffle(order)
    references, rest = ([writer.genuine[i] for i in sorted(p)] for p in np.split(order, [count]))
    return references, rest


def _chance(writer: Writer[T], draw: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(ascii((writer.name, draw, purpose)).encode()))
