"""What SigScatNet learns from: batches of writers, and triplet losses on two distances."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from edgesig.lab.datasets import Writer
from edgesig.lab.sigscatnet import SigScatNet
from edgesig.matching.patches import INK_ROWS, LOOSE, interpolation
from edgesig.matching.scattering import STRIDE, WIDTH, Image

WRITERS, GENUINE, FORGED = 4, 4, 3  # In one batch; the last two for each writer.
GROUP = GENUINE + FORGED
PATCHES, QUERIES = 208, 64  # Drawn from each image; the first few look for partners.
SHARPNESS = 20.0  # Of the soft margin on log distances.
MARGIN = 0.3  # On embedding distances.
EMBEDDING_WEIGHT = 3.0
MIRROR = WIDTH - STRIDE, (INK_ROWS.start + INK_ROWS.stop - 1) * STRIDE


@dataclass(frozen=True, eq=False, repr=False)
class Example:
    band: NDArray[np.float16]  # (rows, columns, components) of the scattering coefficients.
    points: Image
    weights: Image


class TripletLoss:
    """Each call draws a batch and returns its loss."""

    def __init__(
        self,
        network: SigScatNet,
        writers: Sequence[Writer[Example]],
        mirror_signs: Image,
        rng: np.random.Generator,
    ) -> None:
        self.network, self.writers, self.rng = network, writers, rng
        self.mirror_signs = torch.from_numpy(mirror_signs)
        # Every data set is drawn about as often, so that no script or pen rules the features.
        sizes = Counter(writer.dataset for writer in writers)
        chances = np.array([sizes[writer.dataset] ** -0.75 for writer in writers])
        self.chances = chances / chances.sum()

    def __call__(self) -> Tensor:
        chosen = self.rng.choice(len(self.writers), WRITERS, replace=False, p=self.chances)
        bands, places = zip(*map(self._group, chosen.tolist()), strict=True)
        points = np.concatenate(places)
        # Small shifts keep the network from leaning on where the poolings happen to fall.
        shifts = self.rng.integers([-2, -1], [3, 2], (len(points), 2))
        moved = zip((band for group in bands for band in group), shifts.tolist(), strict=True)
        batch = torch.stack([band.roll(shift, (1, 0)) for band, shift in moved])
        embeddings, *maps = self.network.from_band(batch.permute(0, 3, 1, 2))
        features = features_at(maps, points + STRIDE * shifts[:, None].astype(np.float32))
        patch_loss = _patch_loss(_patch_distances(features, torch.from_numpy(points)))
        return patch_loss + EMBEDDING_WEIGHT * _embedding_loss(embeddings)

    def _group(self, index: int) -> tuple[Tensor, Image]:
        """A writer's genuine and forged examples, all mirrored alike to make a new writer."""
        rng, writer = self.rng, self.writers[index]
        forged = writer.forged if len(writer.forged) >= FORGED else self.writers[index - 1].genuine
        examples = [
            kind[i]
            for kind, count in ((writer.genuine, GENUINE), (forged, FORGED))
            for i in rng.choice(len(kind), count, replace=False)
        ]
        bands = torch.from_numpy(np.stack([example.band for example in examples])).float()
        orders = (np.argsort(rng.exponential(size=len(e.weights)) / e.weights) for e in examples)
        points = np.stack(
            [e.points[np.resize(order, PATCHES)] for e, order in zip(examples, orders, strict=True)]
        )
        for axis in np.flatnonzero(rng.integers(2, size=2)).tolist():
            bands = bands.flip(2 - axis).mul_(self.mirror_signs)
            points[..., axis] = MIRROR[axis] - points[..., axis]
        return bands, points


def features_at(maps: Sequence[Tensor], points: Image) -> Tensor:
    """`patches.features_at` for a batch, with gradients: (images, points, channels)."""
    parts = []
    for level, values in enumerate(maps):
        images, channels, rows, columns = values.shape
        cells, weights = interpolation(points, level, (rows, columns))
        cells += np.arange(images)[:, None, None] * rows * columns
        parts.append(
            functional.embedding_bag(
                torch.from_numpy(cells).view(-1, 4),
                values.permute(0, 2, 3, 1).reshape(-1, channels),
                mode="sum",
                per_sample_weights=torch.from_numpy(weights).view(-1, 4),
            )
        )
    features = torch.cat(parts, dim=1).view(*points.shape[:2], -1)
    return features * features.square().sum(dim=2, keepdim=True).rsqrt()


def _patch_distances(features: Tensor, points: Tensor) -> Tensor:
    """Each writer's (GROUP, GROUP) log distances: the product's first pass, before its warp."""
    whole = torch.cat([features, (points - points.mean(dim=(0, 1))) / LOOSE], dim=2)
    queries = whole[:, :QUERIES].reshape(WRITERS, GROUP * QUERIES, -1)
    with torch.no_grad():
        targets = whole.view(WRITERS, GROUP, PATCHES, -1).transpose(2, 3)
        offsets = targets.square().sum(dim=2, keepdim=True) / -2
        partners = np.zeros((WRITERS, GROUP, GROUP * QUERIES), np.intp)
        for target in range(GROUP):
            wanted = (GROUP if target < GENUINE else GENUINE) * QUERIES  # Never two forgeries.
            fit = torch.baddbmm(offsets[:, target], queries[:, :wanted], targets[:, target])
            partners[:, target, :wanted] = fit.numpy().argmax(axis=2)
        partners += np.arange(WRITERS * GROUP).reshape(WRITERS, GROUP, 1) * PATCHES
    found = whole.flatten(0, 1).index_select(0, torch.from_numpy(partners).ravel())
    gaps = found.view(WRITERS, GROUP, GROUP, QUERIES, -1)
    gaps = gaps - queries.view(WRITERS, 1, GROUP, QUERIES, -1)
    one_way = torch.linalg.vector_norm(gaps, dim=4).mean(dim=3)
    return 2 * (one_way + one_way.transpose(1, 2) + 1e-3).log()


def _patch_loss(distances: Tensor) -> Tensor:
    others = ~torch.eye(GENUINE, dtype=torch.bool)
    near = distances[:, :GENUINE, :GENUINE][:, others].view(WRITERS, GENUINE, -1)
    far = distances[:, :GENUINE, GENUINE:]
    triplets = near[..., None] - far[:, :, None] + 1 / SHARPNESS
    # One threshold serves all writers, so anyone's forgery should lie beyond anyone's own.
    across = near.mean(dim=2).ravel()[:, None] - far.mean(dim=1).ravel()
    within, between = (functional.softplus(SHARPNESS * gap).mean() for gap in (triplets, across))
    return within + between / 2


def _embedding_loss(embeddings: Tensor) -> Tensor:
    """The paper's loss, over every triplet of the batch that breaks the margin."""
    index = torch.arange(len(embeddings))
    genuine = index % GROUP < GENUINE
    distances = (2 - 2 * embeddings[genuine] @ embeddings.T).clamp(min=1e-6).sqrt()
    own = (index[genuine, None] // GROUP == index // GROUP) & genuine
    near = distances[own & (index[genuine, None] != index)].view(len(distances), -1, 1)
    far = distances[~own].view(len(distances), 1, -1)
    excess = (near - far + MARGIN).relu()
    return excess.sum() / (excess.count_nonzero() + 10)
