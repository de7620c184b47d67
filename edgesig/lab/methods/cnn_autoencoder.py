"""The CNN-AE of "Forged Signature Distinction Using Convolutional Neural Network for Feature
Extraction".

CNN_A learns genuine against forged, over all writers; CNN_C learns one writer against the others.
Their last pools, joined, are the S-vector, and a writer's autoencoder reconstructs genuine ones
best. The paper's comparison comes back as branches: the autoencoder with no CNN, and with each.

Our choices: the 32 ms clock runs on through pen lifts; channels that the data lacks are zero;
16 and then 8 filters, and a last pool with 16 outputs, give 128 features at any length; the
autoencoder's output is linear; each input vector is divided by the references' root mean square,
so that one threshold suits all writers.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from edgesig.lab.methods.method import (
    Enrolment,
    Match,
    Matcher,
    Method,
    others_references,
    touching,
)
from edgesig.lab.methods.networks import pick, size
from edgesig.lab.protocol import Protocol
from edgesig.lab.training import fit, seeded
from edgesig.signature import Floats, Sample

PERIOD = 0.032
SHORTEST = 40  # Samples; the last pool needs something for each of its outputs.
CNN_STEPS, AUTOENCODER_STEPS = 100, 500
TINY = 1e-9


class CnnAutoencoder(Method[Floats]):
    protocol = Protocol(draws=0, forgeries=5)
    paper = Protocol(references=10, draws=1, forgeries=10)
    note = "The CNNs learn from all writers' references, and from forgeries that are not scored."

    def prepare(self, sample: Sample) -> Floats:
        """Position, acceleration and the distance moved, as (6, samples)."""
        pen = touching(sample, "cnn-autoencoder")
        clock = pen.t[0] + PERIOD * np.arange(int(pen.duration / PERIOD) + 1)
        channels = np.zeros((5, len(clock)))
        channels[:2] = [np.interp(clock, pen.t, axis) for axis in (pen.x, pen.y)]
        if pen.motion is not None and len(pen.motion.t):
            channels[2:] = [np.interp(clock, pen.motion.t, a) for a in pen.motion.values.T[:3]]
        # This scaling also undoes any offset, so it includes the paper's alignment of the start.
        scaled = (channels.max(1)[:, None] - channels) / (np.ptp(channels, axis=1)[:, None] + TINY)
        return np.vstack([scaled, np.hypot(*np.diff(scaled[:2], prepend=scaled[:2, :1]))])

    def enroller(self, everyone: Sequence[Enrolment[Floats]]) -> Callable[[int], Matcher[Floats]]:
        forged = [writer for writer in everyone if writer.forgeries]
        shared = {"CNN_A": _extractor(forged, 4 * CNN_STEPS)} if forged else {}

        def enrol(index: int) -> Matcher[Floats]:
            references = everyone[index].references
            against_others = Enrolment(references, others_references(everyone, index))
            return _enrol(references, {**shared, "CNN_C": _extractor([against_others], CNN_STEPS)})

        return enrol


def stretched(signatures: Sequence[Floats], references: Sequence[Floats]) -> Tensor:
    """Bring signatures to the mean length of a writer's references."""
    length = max(SHORTEST, sum(r.shape[1] for r in references) // len(references))
    stretch = partial(nn.functional.interpolate, size=length, mode="linear", align_corners=True)
    return torch.cat([stretch(torch.from_numpy(s).float()[None]) for s in signatures])


def _extractor(writers: Sequence[Enrolment[Floats]], steps: int) -> nn.Module:
    """The layers up to the last pool of a CNN that tells references from forgeries."""
    chance = seeded(0)
    first = nn.Conv1d(6, 16, 3), nn.ReLU(), nn.MaxPool1d(2)
    second = nn.Conv1d(16, 8, 3), nn.ReLU(), nn.AdaptiveMaxPool1d(16)
    extractor = nn.Sequential(*first, *second, nn.Flatten())
    classifier = nn.Sequential(extractor, nn.Linear(128, 2))
    labels = torch.arange(2).repeat_interleave(8)

    def loss() -> Tensor:
        [writer] = pick(writers, 1, chance)
        signatures = pick(writer.references, 8, chance) + pick(writer.forgeries, 8, chance)
        logits = classifier(stretched(signatures, writer.references))
        return nn.functional.cross_entropy(logits, labels)

    fit(classifier, loss, steps=steps, title=None, rate=0.01)
    return extractor


def _enrol(references: list[Floats], cnns: dict[str, nn.Module]) -> Matcher[Floats]:
    @torch.no_grad()
    def vectors(signatures: Sequence[Floats]) -> dict[str, Tensor]:
        x = stretched(signatures, references)
        parts = {name: cnn(x) for name, cnn in cnns.items()}
        return {"no CNN": x.flatten(1), **parts}

    known = vectors(references)
    scales = {name: vector.square().mean().sqrt() + TINY for name, vector in known.items()}

    def inputs(vectors: dict[str, Tensor]) -> dict[str, Tensor]:
        parts = {name: vector / scales[name] for name, vector in vectors.items()}
        if len(cnns) > 1:
            parts["S-vector"] = torch.cat([parts[name] for name in cnns], 1)
        return parts

    autoencoders = {name: _autoencoder(vector) for name, vector in inputs(known).items()}

    @torch.no_grad()
    def match(signature: Floats) -> Match:
        scores = {
            name: -float((autoencoders[name](vector) - vector).square().mean().add(TINY).log())
            for name, vector in inputs(vectors([signature])).items()
        }
        return Match(scores.pop("S-vector", scores["CNN_C"]), scores)

    return Matcher(match, size(*cnns.values(), [*autoencoders.values()][-1]))


def _autoencoder(vectors: Tensor) -> nn.Module:
    seeded(0)
    width = vectors.shape[1]
    encoder = nn.Linear(width, 30), nn.ReLU(), nn.Linear(30, 20), nn.ReLU()
    network = nn.Sequential(*encoder, nn.Linear(20, 30), nn.ReLU(), nn.Linear(30, width))
    fit(
        network,
        lambda: (network(vectors) - vectors).abs().mean(),
        steps=AUTOENCODER_STEPS,
        title=None,
        optimiser=torch.optim.RMSprop,
    )
    return network
