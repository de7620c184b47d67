"""What the papers' networks share, on top of the training loop."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from edgesig.lab.methods.method import Enrolment, Match, Matcher, others_references
from edgesig.lab.methods.pictures import Picture
from edgesig.lab.training import fit

F = TypeVar("F")

MOMENTUM_SGD = partial(torch.optim.SGD, momentum=0.9)
REFUSED = -10.0  # Under the log-odds of the likeliest among any number of writers we could train.


def size(*networks: nn.Module) -> int:
    return sum(weights.numel() for network in networks for weights in network.parameters())


def initialised(*layers: nn.Module) -> nn.Sequential:
    """Start with He's weights, since PyTorch's own fade the thin ink away within a few layers."""
    for layer in layers:
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight)
            nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)


def batch(pictures: Sequence[Picture]) -> Tensor:
    """(pictures, 1, height, width) from 0 to 1, laid out as CPUs convolve fastest."""
    return torch.from_numpy(np.stack(pictures)[..., None]).permute(0, 3, 1, 2) / 255


def pick(samples: Sequence[F], count: int, chance: np.random.Generator) -> list[F]:
    """So many at random, none twice unless there are too few."""
    chosen = chance.choice(len(samples), count, replace=count > len(samples))
    return [samples[i] for i in chosen.tolist()]


def impostors(everyone: Sequence[Enrolment[F]], index: int) -> list[F]:
    """The writer's known forgeries or, if there are none, other writers' references."""
    return everyone[index].forgeries or others_references(everyone, index)


def closed_set(
    network: nn.Module,
    inputs: Callable[[Sequence[F]], Tensor],
    everyone: Sequence[Enrolment[F]],
    chance: np.random.Generator,
    *,
    training_inputs: Callable[[Sequence[F]], Tensor],
    epochs: int,
    batch_size: int,
    rate: float,
    frozen: int = 0,
) -> Callable[[int], Matcher[F]]:
    """Train a network to name the writer of each reference, and verify with it.

    A claim stands only if the claimed writer is the likeliest; the score is then its log-odds.
    """
    others_references(everyone, 0)
    labelled = [(s, index) for index, writer in enumerate(everyone) for s in writer.references]

    def loss() -> Tensor:
        samples, writers = zip(*pick(labelled, batch_size, chance), strict=True)
        return nn.functional.cross_entropy(network(training_inputs(samples)), torch.tensor(writers))

    steps = max(40, epochs * len(labelled) // batch_size)
    fit(network, loss, steps=steps, title="Training", rate=rate, optimiser=MOMENTUM_SGD)

    @torch.no_grad()
    def match(claimed: int, sample: F) -> Match:
        logits = network(inputs([sample]))[0]
        if logits.argmax() != claimed:
            return Match(REFUSED)
        rivals = torch.cat([logits[:claimed], logits[claimed + 1 :]])
        return Match(float(logits[claimed] - rivals.logsumexp(0)))

    return lambda index: Matcher(partial(match, index), size(network) + frozen)
