"""Match two signatures patch by patch, with what the network's convolutions see around each.

A forger gets the outline right and the details wrong, and a writer's own signatures differ most
in where the details fall. So details are compared after a smooth warp has lined them up.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgesig.matching.scattering import STRIDE, Image

INK_ROWS = slice(8, 36)  # Of the scattering coefficients: where `render` puts ink.
CELL = 5  # Pixels. Each square of this size that holds ink is one patch.
MAX_PATCHES = 384
# A shift of so many pixels costs as much as features one unit apart, before and after the warp.
LOOSE, TIGHT = 60.0, 17.0
STIFFNESS = 20.0  # Pixels over which the warp is averaged.


@dataclass(frozen=True, eq=False, repr=False)
class Patches:
    points: Image  # (patches, 2): x and y on the canvas.
    weights: Image  # Each patch's share of the ink.
    features: Image  # (patches, channels), unit vectors.


def locate(image: Image) -> tuple[Image, Image]:
    """Each patch's centre of ink, and its share of the signature's ink."""
    rows, columns = np.divmod(np.flatnonzero(image > image.max() / 6), image.shape[1])
    ink = image[rows, columns]
    cells = rows // CELL * (image.shape[1] // CELL) + columns // CELL
    mass, x, y = (np.bincount(cells, ink * values) for values in (1, columns, rows))
    kept = np.flatnonzero(mass > mass.max() / 10)
    kept = kept[np.argsort(-mass[kept], kind="stable")[:MAX_PATCHES]]
    points = np.column_stack([x[kept], y[kept]]) / mass[kept, None]
    return points.astype(np.float32), (mass[kept] / mass[kept].sum()).astype(np.float32)


def interpolation(
    points: Image, level: int, shape: Sequence[int]
) -> tuple[NDArray[np.intp], Image]:
    """The four cells around each point in a flattened map, and their weights, as (..., 4).

    The map has `shape` (rows, columns) and comes after `level` poolings.
    """
    rows, columns = shape
    x = np.clip((points[..., 0] / STRIDE + 0.5) / 2**level - 0.5, 0, columns - 1.001)
    y = np.clip((points[..., 1] / STRIDE - INK_ROWS.start + 0.5) / 2**level - 0.5, 0, rows - 1.001)
    right, down = x - np.floor(x), y - np.floor(y)
    corner = y.astype(np.intp) * columns + x.astype(np.intp)
    weights = [across * along for along in (1 - down, down) for across in (1 - right, right)]
    return corner[..., None] + [0, 1, columns, columns + 1], np.stack(weights, axis=-1)


def features_at(maps: Sequence[Image], points: Image) -> Image:
    """One unit vector a point, interpolated from every (channels, rows, columns) map."""
    parts = []
    for level, values in enumerate(maps):
        cells, weights = interpolation(points, level, values.shape[1:])
        parts.append(np.einsum("pkc,pk->pc", values.reshape(len(values), -1).T[cells], weights))
    features = np.concatenate(parts, axis=1)
    return features / np.linalg.norm(features, axis=1, keepdims=True)


def patch_distance(a: Patches, b: Patches) -> float:
    """The mean mismatch. Averaging roots keeps one stray stroke from deciding it."""
    ours, theirs = mismatch(a, b)
    return (float(np.sqrt(ours) @ a.weights + np.sqrt(theirs) @ b.weights) / 2) ** 2


def mismatch(a: Patches, b: Patches) -> tuple[Image, Image]:
    """For each patch of `a`, then of `b`: how unlike it is its best partner in the other."""
    alike = a.features @ b.features.T
    return _mismatch(a, b, alike), _mismatch(b, a, np.ascontiguousarray(alike.T))


def _mismatch(a: Patches, b: Patches, alike: Image) -> Image:
    first, _ = _partners(a.points, b.points, alike, LOOSE)
    near = np.exp(np.maximum(_nearness(a.points, a.points, STIFFNESS), -30))
    shifts = near @ ((b.points[first] - a.points) * a.weights[:, None])
    warped = a.points + shifts / (near @ a.weights)[:, None]
    return _partners(warped, b.points, alike, TIGHT)[1]


def _partners(a: Image, b: Image, alike: Image, scale: float) -> tuple[NDArray[np.intp], Image]:
    """The least squared distance, in features and scaled position together, and where it is."""
    fit = _nearness(a, b, scale)
    fit += alike
    best = fit.argmax(axis=1)
    return best, np.maximum(2 - 2 * fit[np.arange(len(a)), best], 0)


def _nearness(a: Image, b: Image, scale: float) -> Image:
    """Minus half the squared distance from each of `a` to each of `b`, in one matrix product."""
    left, right = np.ones((len(a), 4), np.float32), np.ones((len(b), 4), np.float32)
    left[:, :2], right[:, :2] = (a - b[0]) / scale, (b - b[0]) / scale
    left[:, 2] = -0.5 * (left[:, 0] ** 2 + left[:, 1] ** 2)
    right[:, 3] = -0.5 * (right[:, 0] ** 2 + right[:, 1] ** 2)
    return left @ right.T
