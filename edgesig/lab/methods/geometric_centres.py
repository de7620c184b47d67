"""Pansare and Bhatia, "Off-line Signature Verification Using Neural Network".

Sixty centres of the thinned ink go into a 120-120-1 network for each writer.

Our choices: Otsu's threshold; a centre is the median row and column, or the middle of a part
with no ink; tanh units; inputs standardised over the training samples, and AdamW, which reach
the paper's training error in 300 passes where its plain descent took 51,311.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from skimage.morphology import skeletonize
from torch import nn

from edgesig.lab.methods.method import Enrolment, Match, Matcher, Method
from edgesig.lab.methods.networks import impostors, size
from edgesig.lab.methods.pictures import binary, crop, resize
from edgesig.lab.protocol import Protocol
from edgesig.lab.training import fit, seeded
from edgesig.signature import Floats, Sample

SIDE = 256
LEVELS = 4  # 2 + 4 + 8 + 16 centres.


class GeometricCentres(Method[Floats]):
    protocol = Protocol(draws=0, forgeries=5)
    paper = Protocol(references=19, first=False, draws=1, forgeries=19, writers=30)
    note = "Each writer's network learns from forgeries of that writer, which are not scored."

    def prepare(self, sample: Sample) -> Floats:
        thin = crop(skeletonize(resize(binary(sample), SIDE, SIDE) > 63).astype(np.uint8))  # type: ignore[no-untyped-call]
        ink = (np.argwhere(thin) + 0.5) / thin.shape
        whole = np.array([[0.0, 0.0], [1.0, 1.0]])
        return np.concatenate([*centres(ink, whole, axis=1), *centres(ink, whole, axis=0)])

    def enroller(self, everyone: Sequence[Enrolment[Floats]]) -> Callable[[int], Matcher[Floats]]:
        return lambda index: _enrol(everyone[index].references, impostors(everyone, index))


def centres(ink: Floats, box: Floats, axis: int, levels: int = LEVELS) -> Iterator[Floats]:
    """Cut the box through its centre, then each half the other way, and yield every part's."""
    cut = _centre(ink, box)[axis]
    before = ink[:, axis] <= cut
    for side, part in enumerate((ink[before], ink[~before])):
        half = box.copy()
        half[1 - side, axis] = cut
        yield _centre(part, half)
        if levels > 1:
            yield from centres(part, half, 1 - axis, levels - 1)


def _centre(ink: Floats, box: Floats) -> Floats:
    return np.median(ink if len(ink) else box, axis=0)


def _enrol(genuine: list[Floats], forged: list[Floats]) -> Matcher[Floats]:
    seeded(0)
    known = np.array(genuine + forged)
    middle, spread = known.mean(0), known.std(0) + 0.01
    network = nn.Sequential(nn.Linear(120, 120), nn.Tanh(), nn.Linear(120, 1))

    def output(points: Floats) -> torch.Tensor:
        return network(torch.from_numpy((points - middle) / spread).float())[..., 0]

    def loss() -> torch.Tensor:
        good, bad = output(known).tanh().split([len(genuine), len(forged)])  # type: ignore[no-untyped-call]
        return (good - 1).square().mean() + (bad + 1).square().mean()

    fit(network, loss, steps=300, title=None)

    @torch.no_grad()
    def match(points: Floats) -> Match:
        score = float(output(points))
        return Match(score, accepted={"output over 0": score > 0})

    return Matcher(match, size(network))
