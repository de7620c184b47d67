"""The Siamese network of "SigScatNet", with scattering and without, trained as the paper does.

These learn from the data set that they are measured on, never from the writers being scored. They
share no weights with the shipped shape model, and have none of its augmentation.

Our choices: batch normalisation and the dense sizes that give the paper's parameter counts; one
grey channel; the square root of the coefficients; unit embeddings and a margin of 0.2; every
triplet within a batch of four writers; a few passes over the data in place of a hundred; with
several references, the mean distance.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from edgesig.errors import InputError
from edgesig.lab.datasets import Writer
from edgesig.lab.methods.method import Enrolment, Match, Matcher, Method
from edgesig.lab.methods.networks import pick, size
from edgesig.lab.methods.pictures import grey, resize
from edgesig.lab.protocol import Protocol
from edgesig.lab.training import fit, seeded
from edgesig.matching.render import render
from edgesig.matching.scattering import HEIGHT, PATHS, WIDTH, Scattering
from edgesig.signature import Sample

Planes: TypeAlias = NDArray[np.float16]  # (height, width, channels); halves keep a set in memory.

BATCH, WRITERS = 32, 4
MARGIN = 0.2


class Siamese(Method[Planes]):
    paper = Protocol(references=1, first=False, draws=10, training=40 / 55)
    note = "Trained on other writers of this data set than those that it scores."
    epochs, most_steps = 4, 120

    def __init__(self, raw: bool = False) -> None:
        self._raw = raw

    def prepare(self, sample: Sample) -> Planes:
        return self._image(sample)[..., None].astype(np.float16)

    def _image(self, sample: Sample) -> NDArray[np.float32]:
        """Raw keeps the paper's colour, the ink's darkness and the margins, which can leak."""
        if self._raw:
            return (resize(~grey(sample), HEIGHT, WIDTH) / 255).astype(np.float32)
        return render(sample)

    def network(self) -> nn.Module:
        return _network(1, 32 * 11 * 18, 512, ceil=False)

    def folds(
        self, writers: list[Writer[Planes]], protocol: Protocol
    ) -> Iterator[list[Writer[Planes]]]:
        if len(writers) < 4:
            raise InputError("this method trains on some writers and scores others: it needs four")
        splits = [(writers[1::2], writers[::2]), (writers[::2], writers[1::2])]
        if protocol.training:
            cut = min(round(protocol.training * len(writers)), len(writers) - 2)
            splits = [(writers[:cut], writers[cut:])]
        for training, scored in splits:
            self._trained = self._train(training)
            self._embeddings: dict[int, Tensor] = {}
            yield scored

    def _train(self, writers: list[Writer[Planes]]) -> nn.Module:
        chance = seeded(0)
        network = self.network()
        each = BATCH // WRITERS // 2

        def draw() -> tuple[Tensor, Tensor]:
            samples, labels = [], []
            for index, writer in enumerate(pick(writers, min(WRITERS, len(writers)), chance)):
                forged = pick(writer.forged, each, chance) if writer.forged else []
                samples += pick(writer.genuine, each, chance) + forged
                labels += [index] * each + [-1] * len(forged)
            return _stack(samples), torch.tensor(labels)

        def loss() -> Tensor:
            images, labels = draw()
            return triplet_loss(nn.functional.normalize(network(images)), labels)

        samples = sum(len(writer.genuine) + len(writer.forged) for writer in writers)
        steps = min(max(30, self.epochs * samples // BATCH), self.most_steps)
        fit(network, loss, steps=steps, title="Training", rate=5e-4)
        # So short a schedule leaves the running statistics near their starting values.
        update_bn((draw() for _ in range(5)), network)
        return network

    def enroller(self, everyone: Sequence[Enrolment[Planes]]) -> Callable[[int], Matcher[Planes]]:
        def enrol(index: int) -> Matcher[Planes]:
            references = torch.stack([self._embedding(r) for r in everyone[index].references])

            def match(sample: Planes) -> Match:
                return Match(-float((references - self._embedding(sample)).norm(dim=1).mean()))

            return Matcher(match, size(self._trained))

        return enrol

    @torch.no_grad()
    def _embedding(self, sample: Planes) -> Tensor:
        """Computed once, since every draw of references meets the same samples again."""
        if id(sample) not in self._embeddings:
            output = self._trained(_stack([sample]))
            self._embeddings[id(sample)] = nn.functional.normalize(output)[0]
        return self._embeddings[id(sample)]


class SigScatNet(Siamese):
    epochs, most_steps = 12, 360  # A step costs far less without the full-size image.

    def __init__(self, raw: bool = False) -> None:
        super().__init__(raw)
        self._scattering = Scattering()

    def prepare(self, sample: Sample) -> Planes:
        coefficients = self._scattering(self._image(sample)).transpose(1, 2, 0)
        return np.sqrt(np.abs(coefficients)).astype(np.float16, order="C")

    def network(self) -> nn.Module:
        return _network(PATHS, 32 * 3 * 5, 376, ceil=True)


def triplet_loss(embeddings: Tensor, writers: Tensor) -> Tensor:
    """Over the triplets that break the margin. A writer of -1 is a forgery: only a negative."""
    distances = torch.cdist(embeddings, embeddings)
    same = writers[:, None] == writers
    positive = same & (writers >= 0) & ~torch.eye(len(writers), dtype=torch.bool)
    excess = (distances[:, :, None] - distances[:, None, :] + MARGIN).relu()
    excess = excess[positive[:, :, None] & ~same[:, None, :]]
    return excess.sum() / excess.count_nonzero().clamp(min=1)


def _network(channels: int, flat: int, hidden: int, *, ceil: bool) -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in pairwise([channels, 16, 16, 32, 32]):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after)]
        layers += [nn.MaxPool2d(2, ceil_mode=ceil), nn.ReLU()]
    dense = nn.Linear(flat, hidden), nn.ReLU(), nn.Linear(hidden, 128)
    return nn.Sequential(*layers, nn.Flatten(), *dense)


def _stack(samples: Sequence[Planes]) -> Tensor:
    return torch.from_numpy(np.stack(samples)).float().permute(0, 3, 1, 2)
