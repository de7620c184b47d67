"""The shape branch: how much a signature looks like its references."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from edgesig.errors import FaultError
from edgesig.matching.onnx_model import MODELS, load_model
from edgesig.matching.patches import Patches, features_at, locate, patch_distance
from edgesig.matching.render import views
from edgesig.matching.scattering import Image, Scattering
from edgesig.signature import Floats, Sample

NETWORK_FILE = "sigscatnet.onnx"
CALIBRATION_FILE = "shape.json"
NOISE = 0.01  # Added to distances, so that a copy scores high and not infinite.


class Spreads(msgspec.Struct, frozen=True):
    """How far apart one writer's references lie, by patches and by embedding."""

    usual: tuple[float, float]  # Counts as one more pair, which is all that one reference has.
    widest: tuple[float, float]  # Sloppier references earn no more tolerance than this.


class ShapeCalibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    spreads: Spreads
    weights: tuple[float, float, float, float, float, float]  # Of each piece of `evidence`.
    bias: float
    thresholds: dict[str, list[float]]  # For scans, by strictness: with 1, 2, 3... references.


@dataclass(frozen=True, eq=False, repr=False)
class Shape:
    embedding: Image  # 128 values, of unit length.
    views: list[Patches]  # Levelled; for a scan, also as it lies.


@dataclass(frozen=True, eq=False, repr=False)
class ShapeTemplate:
    references: list[Shape]
    apart: Floats  # (pairs of references, 2) distances.


class ShapeNetwork:
    """From ink to its Shape. Safe to share between threads."""

    def __init__(self, folder: Path = MODELS) -> None:
        self._scattering = Scattering(folder)
        self._session = load_model(folder / NETWORK_FILE)

    def describe(self, sample: Sample) -> Shape:
        """Raises UnusableInkError if there is no ink."""
        return self.describe_images(views(sample))

    def describe_images(self, images: Sequence[Image]) -> Shape:
        coefficients = np.array([self._scattering(image) for image in images])
        embeddings, *maps = self._session.run(None, {"input": coefficients})
        patches = [
            Patches(points, weights, features_at([values[view] for values in maps], points))
            for view, (points, weights) in enumerate(map(locate, images))
        ]
        return Shape(embeddings[0], patches)


class ShapeModel(ShapeNetwork):
    """The network with its calibration, which turns distances into scores."""

    def __init__(self, folder: Path = MODELS) -> None:
        super().__init__(folder)
        path = folder / CALIBRATION_FILE
        try:
            self.calibration = msgspec.json.decode(path.read_bytes(), type=ShapeCalibration)
        except (OSError, msgspec.DecodeError) as error:
            raise FaultError(f"cannot load {path}: {error}. Reinstall edgesig.") from error

    def enroll(self, references: Sequence[Shape]) -> ShapeTemplate:
        apart = [distances(a, b) for a, b in combinations(references, 2)]
        return ShapeTemplate(list(references), np.reshape(apart, (-1, 2)))

    def score(self, template: ShapeTemplate, shape: Shape) -> float:
        """The log odds of genuine against skilled forgery, as fitted on scans."""
        found = np.array([distances(shape, reference) for reference in template.references])
        fitted = self.calibration
        return float(evidence(found, template.apart, fitted.spreads) @ fitted.weights + fitted.bias)

    def scan_threshold(self, strictness: str, references: int) -> float:
        thresholds = self.calibration.thresholds[strictness]
        return thresholds[min(references, len(thresholds)) - 1]


def distance(a: Shape, b: Shape) -> float:
    """How unlike the two signatures' patches are, in the view that suits them best."""
    return min(map(patch_distance, a.views, b.views))


def similarity(a: Shape, b: Shape) -> float:
    """The SigScatNet paper's measure: one less the embeddings' distance, scaled from 0 to 1."""
    return max(0.0, 1 - float(np.linalg.norm(a.embedding - b.embedding)) / 2)


def distances(a: Shape, b: Shape) -> tuple[float, float]:
    """By patches, and by embedding."""
    return distance(a, b), 1 - similarity(a, b)


def evidence(found: Floats, apart: Floats, spreads: Spreads) -> Floats:
    """Logarithms of the mean and least distances to the references, and of their own spread.

    `found` is (..., references, 2) and `apart` is (pairs, 2); the result is (..., 6).
    """
    spread = np.minimum((apart.sum(axis=0) + spreads.usual) / (len(apart) + 1), spreads.widest)
    parts = np.broadcast_arrays(found.mean(axis=-2), found.min(axis=-2), spread)
    return np.log(np.concatenate(parts, axis=-1) + NOISE)
