"""Exact dynamic time warping of one sequence against several, in NumPy.

The cells of one anti-diagonal of a DTW table do not depend on each other. So each table is stored
sheared, an anti-diagonal to a row, with the references side by side: three vector operations then
advance all of them by a row.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Frames: TypeAlias = NDArray[np.floating[Any]]  # (time, channels), at least one frame.
Cost: TypeAlias = Callable[[Frames, Frames], Frames]
Alignment: TypeAlias = NDArray[np.intp]  # (2, steps): frames of the query, then of the reference.

# References share a table up to this size; past it, cache misses cost more than the calls saved.
TABLE_CELLS = 1 << 20


def squared(a: Frames, b: Frames) -> Frames:
    """The squared distance between every frame of `a` and every frame of `b`, through BLAS."""
    # |a|^2 + |b|^2 - 2ab as a single product, which spares three passes over the result.
    left, right = (np.ones((len(f), f.shape[1] + 2), np.result_type(a, b)) for f in (a, b))
    left[:, 2:], right[:, 2:] = a, -2 * b
    left[:, 0], right[:, 1] = np.einsum("ij,ij->i", a, a), np.einsum("ij,ij->i", b, b)
    cost = left @ right.T
    return np.abs(cost, out=cost)  # Rounding can leave equal frames just under zero.


def euclidean(a: Frames, b: Frames) -> Frames:
    """The distance between every frame of `a` and every frame of `b`."""
    cost = squared(a, b)
    return np.sqrt(cost, out=cost)


def distances(
    query: Frames, references: Sequence[Frames], cost: Cost = euclidean
) -> NDArray[np.float64]:
    """The cost of the best alignment with each reference, over the sum of the two lengths."""
    return np.array(
        [table[-1, -1] / (sum(table.shape) - 2) for table in _accumulated(query, references, cost)],
        np.float64,
    )


def alignments(
    query: Frames, references: Sequence[Frames], cost: Cost = euclidean
) -> list[Alignment]:
    """The best alignment with each reference, from the first frames to the last."""
    return [_trace_back(table) for table in _accumulated(query, references, cost)]


def _accumulated(query: Frames, references: Sequence[Frames], cost: Cost) -> Iterator[Frames]:
    """Yield each reference's table: [i, j] is the best cost of its first i and the query's j."""
    longest = max(map(len, references), default=1)
    together = max(1, TABLE_CELLS // ((longest + len(query)) * longest))
    for first in range(0, len(references), together):
        group = references[first : first + together]
        edges = [0, *accumulate(len(reference) + 1 for reference in group)]
        rows, width = max(map(len, group)) + len(query) + 1, edges[-1]
        sheared = np.full((rows, width), np.inf, np.float32)
        costs = cost(np.concatenate(group), query)
        tables: list[Frames] = []
        for index, (reference, edge) in enumerate(zip(group, edges, strict=False)):
            shape, size = (len(reference) + 1, len(query) + 1), sheared.itemsize
            strides = ((width + 1) * size, width * size)
            tables.append(np.ndarray(shape, np.float32, sheared, edge * size, strides))
            tables[-1][0, 0] = 0
            tables[-1][1:, 1:] = costs[edge - index :][: len(reference)]
        del costs
        _sweep(sheared)
        yield from tables


def _sweep(sheared: Frames) -> None:
    """Add to each cell the least of its three predecessors, in place."""
    best = np.empty(sheared.shape[1] - 1, sheared.dtype)
    minimum, add = np.minimum, np.add
    diagonal, left = sheared[0, :-1], sheared[1, 1:]
    for above, cells in zip(sheared[1:-1, :-1], sheared[2:, 1:], strict=True):
        minimum(above, left, out=best)
        minimum(best, diagonal, out=best)
        add(cells, best, cells)
        diagonal, left = above, cells


def _trace_back(table: Frames) -> Alignment:
    cells: Any = table.data  # A memoryview gives single floats much faster than an array.
    i, j = table.shape[0] - 2, table.shape[1] - 2
    in_query, in_reference = [j], [i]
    while i or j:
        diagonal, above, left = cells[i, j], cells[i, j + 1], cells[i + 1, j]
        if i and j and diagonal <= above and diagonal <= left:
            i, j = i - 1, j - 1
        elif i and (above <= left or not j):
            i -= 1
        else:
            j -= 1
        in_query.append(j)
        in_reference.append(i)
    return np.array([in_query, in_reference])[:, ::-1]
