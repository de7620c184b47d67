"""VGG-16 fine-tuned to name the writer, from "Online Signature Biometrics for Mobile Devices".

Our choices, all for the sake of a CPU: the convolutions and the first dense layer are frozen, so
each picture passes through them once; each reference gets one shifted and rotated copy, where the
paper makes one an epoch; the schedule is short, at a higher rate than the paper's 0.0001.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor, nn

from edgesig.errors import FaultError
from edgesig.lab.methods.method import Enrolment, Matcher, Method
from edgesig.lab.methods.networks import batch, closed_set
from edgesig.lab.methods.pictures import Picture, by_pressure, jog, resize
from edgesig.lab.methods.signet import SigNet
from edgesig.lab.parallel import parallel_map
from edgesig.lab.training import seeded
from edgesig.signature import Sample

REPOSITORY = "timm/vgg16.tv_in1k"
SIDE = 224
FEATURES = 4096
CONVOLUTIONS = (0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28)  # Each block's, by name.
IMAGENET_MEAN, IMAGENET_SPREAD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[
    ..., None, None
]


@dataclass(frozen=True, eq=False, repr=False)
class Described:
    picture: Picture
    features: NDArray[np.float32]  # Out of the frozen layers.


class Vgg16(Method[Described]):
    protocol, paper, note = SigNet.protocol, SigNet.paper, SigNet.note

    def __init__(self) -> None:
        seeded(0)  # One thread, before any worker is forked.
        self._weights = download()

    def prepare(self, sample: Sample) -> Described:
        return self._describe(resize(by_pressure(sample), SIDE, SIDE))

    def _describe(self, picture: Picture) -> Described:
        x = (batch([picture]) - IMAGENET_MEAN) / IMAGENET_SPREAD
        x = x.contiguous(memory_format=torch.channels_last)
        for block in CONVOLUTIONS:
            for layer in block:
                x = nn.functional.conv2d(x, *self._layer(f"features.{layer}"), padding=1).relu_()
            x = nn.functional.max_pool2d(x, 2)
        weight, bias = self._layer("pre_logits.fc1")
        features = nn.functional.linear(x.flatten(), weight.flatten(1), bias).relu_()
        return Described(picture, features.numpy())

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def enroller(
        self, everyone: Sequence[Enrolment[Described]]
    ) -> Callable[[int], Matcher[Described]]:
        chance = seeded(0)
        jogged = [[jog(r.picture, chance, 10, 15) for r in e.references] for e in everyone]
        copies = parallel_map(lambda some: list(map(self._describe, some)), jogged, "Augmenting")
        doubled = [Enrolment(e.references + c, []) for e, c in zip(everyone, copies, strict=True)]
        hidden = nn.Linear(FEATURES, FEATURES)
        weight, bias = self._layer("pre_logits.fc2")
        hidden.load_state_dict({"weight": weight.flatten(1), "bias": bias})
        top = nn.Sequential(hidden, nn.ReLU(), nn.Dropout(0.5), nn.Linear(FEATURES, len(everyone)))
        lower = "features", "pre_logits.fc1"
        return closed_set(
            top,
            _stack,
            doubled,
            chance,
            training_inputs=_stack,
            epochs=25,
            batch_size=64,
            rate=0.01,
            frozen=sum(w.numel() for name, w in self._weights.items() if name.startswith(lower)),
        )


def download() -> dict[str, Tensor]:
    """The ImageNet weights: 550 MB, which the hub's client keeps in its cache."""
    try:
        return load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
    except Exception as error:  # The client passes on the errors of several libraries.
        raise FaultError(f"cannot fetch {REPOSITORY} from Hugging Face: {error}") from error


def _stack(samples: Sequence[Described]) -> Tensor:
    return torch.from_numpy(np.stack([sample.features for sample in samples]))
