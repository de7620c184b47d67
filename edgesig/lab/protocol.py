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


@dataclass(frozen=True, eq=False, repr=False)
class Trial(Generic[T]):
    """One template's references, and everything that is scored against it."""

    references: list[T]
    genuine: list[T]
    skilled: list[T]
    random: list[T]


def trials(
    writer: Writer[T], everyone: Sequence[Writer[T]], count: int = REFERENCES, draws: int = DRAWS
) -> list[Trial[T]]:
    """A writer's trial with the first `count` samples as references, then `draws` drawn ones.

    The writer needs more than `count` genuine samples. The choices depend only on names and
    counts, so every method gets the same ones.
    """
    seed = zlib.crc32(writer.name.encode(errors="replace"))
    choose, strangers = np.random.default_rng(seed), np.random.default_rng(seed + 1)
    size = len(writer.genuine)
    choices = [np.arange(count), *(np.sort(choose.permutation(size)[:count]) for _ in range(draws))]
    others = [other for other in everyone if other is not writer and other.genuine]
    return [
        Trial(
            references=[writer.genuine[i] for i in chosen],
            genuine=[sample for i, sample in enumerate(writer.genuine) if i not in chosen],
            skilled=writer.forged,
            random=[
                others[i].genuine[strangers.integers(len(others[i].genuine))]
                for i in strangers.permutation(len(others))[:RANDOM_FORGERIES]
            ],
        )
        for chosen in choices
    ]
