"""Rebuild the shape branch's files: the filters, SigScatNet and its calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage

from edgesig.errors import InputError
from edgesig.lab.datasets import Writer
from edgesig.lab.filters import write_filters
from edgesig.lab.parallel import parallel_map, progress
from edgesig.lab.provenance import record_training
from edgesig.lab.shape_calibration import calibrate_shape
from edgesig.lab.shape_loss import GENUINE, WRITERS, Example, TripletLoss
from edgesig.lab.sigscatnet import OUTPUTS, SigScatNet, ink_band
from edgesig.lab.training import export_onnx, fit, seeded
from edgesig.matching.patches import locate
from edgesig.matching.render import views
from edgesig.matching.scattering import ANGLES, HEIGHT, PATHS, WIDTH, Image, Scattering
from edgesig.matching.shape import CALIBRATION_FILE, NETWORK_FILE, ShapeNetwork
from edgesig.signature import Sample, Scan

Role = Literal["train", "calibrate", "test"]

STEPS = 4000
COMPONENTS = 24  # Of the 81 paths. They hold 99% of the variance and train three times as fast.
SAMPLES = 16  # Of each kind, from each writer: more writers help, more of one hardly does.
SCAN_ROLES: tuple[Role, ...] = (
    *("test", "train", "calibrate", "train", "test"),
    *("train", "calibrate", "test", "train", "train"),
)
# The fusion is fitted and measured on the other pen sets, so the network must not see them.
PEN_TRAINING_SET = "sigcomp2009_nisdcc"
# The first writers of these scans also gave the Dutch pen data.
DUTCH_SCANS, DUTCH_PEN_WRITERS = "sigcomp2011_dutch_scans", 11


@dataclass(frozen=True, eq=False, repr=False)
class Drawing:
    """A rendered sample without its blank pixels, so that every data set fits in memory."""

    is_scan: bool
    views: list[tuple[NDArray[np.uint16], Image]]  # The places and values of inked pixels.

    @classmethod
    def of(cls, sample: Sample) -> "Drawing":
        inked = [(np.flatnonzero(v).astype(np.uint16), v[v != 0]) for v in views(sample)]
        return cls(isinstance(sample, Scan), inked)

    def images(self) -> list[Image]:
        images = np.zeros((len(self.views), HEIGHT * WIDTH), np.float32)
        for image, (places, values) in zip(images, self.views, strict=True):
            image[places] = values
        return list(images.reshape(-1, HEIGHT, WIDTH))


def train_on_drawings(
    datasets: Sequence[Sequence[Writer[Drawing]]], folder: Path, seed: int, steps: int
) -> None:
    """Learn from sets of scans and of pen data, and write the files into `folder`."""
    learning, calibrating = _divide(datasets)
    write_filters(folder)
    _train_network(learning, folder, seed, steps)
    record_training(folder / NETWORK_FILE, learning)

    network = ShapeNetwork(folder)
    shapes = [
        writer.map(lambda drawing: network.describe_images(drawing.images()))
        for writer in progress(calibrating, "Describing shapes")
    ]
    fitted = msgspec.json.encode(calibrate_shape(shapes))
    (folder / CALIBRATION_FILE).write_bytes(msgspec.json.format(fitted) + b"\n")
    record_training(folder / CALIBRATION_FILE, calibrating)


def role(writer: Writer[Drawing], position: int) -> Role:
    """What a writer is used for, by its place in its data set. Test writers are never used."""
    if not writer.genuine[0].is_scan:
        return "train" if writer.dataset == PEN_TRAINING_SET else "test"
    given = SCAN_ROLES[position % len(SCAN_ROLES)]
    shared = writer.dataset == DUTCH_SCANS and position < DUTCH_PEN_WRITERS
    return "calibrate" if shared and given == "train" else given


def _divide(
    datasets: Sequence[Sequence[Writer[Drawing]]],
) -> tuple[list[Writer[Drawing]], list[Writer[Drawing]]]:
    """The writers that the network learns from, and those that its score is calibrated on."""
    groups: dict[Role, list[Writer[Drawing]]] = {"train": [], "calibrate": [], "test": []}
    for writers in datasets:
        for position, writer in enumerate(w for w in writers if len(w.genuine) >= GENUINE):
            # Forgeries are in order of forger, so an even spread meets every one.
            count = min(SAMPLES, len(writer.forged))
            forged = [writer.forged[i * len(writer.forged) // count] for i in range(count)]
            fewer = replace(writer, genuine=writer.genuine[:SAMPLES], forged=forged)
            groups[role(writer, position)].append(fewer)
    if not groups["calibrate"] and len(groups["train"]) > WRITERS:  # There are no scans.
        groups["calibrate"] = groups["test"][::2]
    if len(groups["train"]) < WRITERS or not any(w.forged for w in groups["calibrate"]):
        raise InputError(
            f"training the shape model needs ten or more writers with {GENUINE} genuine "
            "signatures each, and with forgeries"
        )
    return groups["train"], groups["calibrate"]


def _train_network(writers: Sequence[Writer[Drawing]], folder: Path, seed: int, steps: int) -> None:
    scattering = Scattering(folder)

    def band(image: Image) -> Image:
        return ink_band(torch.from_numpy(scattering(image))).numpy()

    def example(drawing: Drawing) -> Example:
        image = drawing.images()[0]
        if np.count_nonzero(image) % 4 == 0:  # One in four, as with a broad pen or a poor camera.
            image = ndimage.gaussian_filter(image, 0.7, radius=1)
        return Example(np.tensordot(band(image), basis, (0, 1)).astype(np.float16), *locate(image))

    rng = seeded(seed)
    firsts = [writer.genuine[0].images()[0] for writer in writers]
    basis, mirror_signs = _principal_paths([band(image) for image in firsts])
    examples = parallel_map(lambda writer: writer.map(example), writers, "Scattering")
    network = SigScatNet(COMPONENTS).to(memory_format=torch.channels_last)
    loss = TripletLoss(network, examples, mirror_signs, rng)
    fit(network, loss, steps=steps, title="SigScatNet", rate=4e-3, weight_decay=0.05)
    export_onnx(
        network.widened(torch.from_numpy(basis)),
        torch.from_numpy(scattering(firsts[0])[None]),
        folder / NETWORK_FILE,
        outputs=OUTPUTS,
        free_axes={name: {0: "batch"} for name in ("input", *OUTPUTS)},
    )


def mirrored_paths() -> NDArray[np.intp]:
    """Which path takes each one's place when an image is mirrored, either way."""
    angles = (ANGLES - 2 - np.arange(ANGLES)) % ANGLES
    pairs = (angles[:, None] * ANGLES + angles).ravel()
    return np.r_[0, 1 + angles, 1 + ANGLES + angles, 1 + 2 * ANGLES + pairs]


def _principal_paths(bands: Sequence[Image]) -> tuple[Image, Image]:
    """Half-whitened principal components of the paths, and the sign that a mirror gives each."""
    moments = np.mean([np.inner(*[band.reshape(PATHS, -1)] * 2) for band in bands], axis=0)
    mirror = mirrored_paths()
    moments = (moments + moments[mirror][:, mirror]).astype(float) / (2 * bands[0][0].size)
    energies, vectors = (part[..., ::-1][..., :COMPONENTS] for part in np.linalg.eigh(moments))
    basis = (vectors / (energies * energies[1]) ** 0.25).T.astype(np.float32)
    return basis, np.sign((basis * basis[:, mirror]).sum(axis=1))
