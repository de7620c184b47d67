"""Akhundjanov, "Verification of Static Signature Using Convolutional Neural Network".

A 32-32-64 network for each writer tells genuine pictures from forged ones.

Our choices: the ink is cropped after Otsu's threshold; no padding; dropout of a half; AdamW for
32 batches of two genuine and two forged pictures (one of each at 512 pixels), at a rate that
falls as the picture grows.
"""

from collections.abc import Callable, Sequence

import torch
from torch import nn

from edgesig.lab.methods.geometric_centres import GeometricCentres
from edgesig.lab.methods.method import Enrolment, Match, Matcher, Method
from edgesig.lab.methods.networks import batch, impostors, initialised, pick, size
from edgesig.lab.methods.pictures import Picture, binary, resize
from edgesig.lab.protocol import Protocol
from edgesig.lab.training import fit, seeded
from edgesig.signature import Sample

STEPS = 32


class SmallCnn(Method[Picture]):
    protocol, note = GeometricCentres.protocol, GeometricCentres.note
    paper = Protocol(references=8, first=False, draws=1, forgeries=8, writers=10)

    def __init__(self, side: int) -> None:
        self._side = side

    def prepare(self, sample: Sample) -> Picture:
        return resize(binary(sample), self._side, self._side)

    def enroller(self, everyone: Sequence[Enrolment[Picture]]) -> Callable[[int], Matcher[Picture]]:
        return lambda index: self._enrol(everyone[index].references, impostors(everyone, index))

    def _enrol(self, genuine: list[Picture], forged: list[Picture]) -> Matcher[Picture]:
        chance = seeded(0)
        classifier = network(self._side)
        each = 2 if self._side <= 256 else 1
        labels = torch.tensor([[1.0]] * each + [[0.0]] * each)

        def loss() -> torch.Tensor:
            logits = classifier(batch(pick(genuine, each, chance) + pick(forged, each, chance)))
            return nn.functional.binary_cross_entropy_with_logits(logits, labels)

        fit(classifier, loss, steps=STEPS, title=None, rate=0.05 / self._side)

        @torch.no_grad()
        def match(picture: Picture) -> Match:
            logit = float(classifier(batch([picture])))
            return Match(logit, accepted={"output over 0.5": logit > 0})

        return Matcher(match, size(classifier))


def network(side: int) -> nn.Module:
    layers: list[nn.Module] = []
    for channels in (1, 32), (32, 32), (32, 64):
        # Pooling before the ReLU gives the same result for a quarter of the work.
        layers += [nn.Conv2d(*channels, 3), nn.MaxPool2d(2), nn.ReLU()]
        side = (side - 2) // 2
    dense = nn.Linear(64 * side * side, 64), nn.ReLU(), nn.Dropout(0.5), nn.Linear(64, 1)
    return initialised(*layers, nn.Flatten(), *dense)
