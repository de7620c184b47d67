"""SigNet and SigNetExt, from "Online Signature Biometrics for Mobile Devices".

One light network names the writer of a picture whose ink carries the pressure.

Our choices: no padding, and pools that round up, which is how the last 6x16 kernel fits; shifts
of up to 5 pixels, drawn afresh for each batch; a short one-cycle schedule, which peaks below the
paper's rate of 0.05.
"""

from collections.abc import Callable, Sequence

from torch import Tensor, nn

from edgesig.lab.methods.method import Enrolment, Matcher, Method
from edgesig.lab.methods.networks import batch, closed_set, initialised
from edgesig.lab.methods.pictures import Picture, by_pressure, jog, resize
from edgesig.lab.protocol import Protocol
from edgesig.lab.training import seeded
from edgesig.signature import Sample

HEIGHT, WIDTH = 77, 190


class SigNet(Method[Picture]):
    protocol = Protocol(draws=0)
    paper = Protocol(references=10, first=False, draws=1)  # Half of a writer's twenty.
    note = "A closed set: one network is trained on all the writers' references."

    def __init__(self, augmented: bool = False) -> None:
        self._augmented = augmented

    def prepare(self, sample: Sample) -> Picture:
        return resize(by_pressure(sample), HEIGHT, WIDTH)

    def enroller(self, everyone: Sequence[Enrolment[Picture]]) -> Callable[[int], Matcher[Picture]]:
        chance = seeded(0)

        def jogged(pictures: Sequence[Picture]) -> Tensor:
            return batch([jog(picture, chance, pixels=5, degrees=10) for picture in pictures])

        return closed_set(
            network(len(everyone)),
            batch,
            everyone,
            chance,
            training_inputs=jogged if self._augmented else batch,
            epochs=24 if self._augmented else 12,
            batch_size=8,
            rate=0.02,
        )


def network(writers: int) -> nn.Module:
    layers = [nn.Conv2d(1, 32, 9), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()]
    for convolution in nn.Conv2d(32, 32, 7), nn.Conv2d(32, 64, 5), nn.Conv2d(64, 64, (6, 16)):
        layers += [convolution, nn.ReLU(), nn.AvgPool2d(2, ceil_mode=True)]
    return initialised(*layers, nn.Flatten(), nn.Linear(192, 64), nn.ReLU(), nn.Linear(64, writers))
