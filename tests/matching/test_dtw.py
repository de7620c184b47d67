import tracemalloc

import numpy as np
import pytest
from dtaidistance import dtw_ndim
from hypothesis import given
from hypothesis import strategies as st

from edgesig.matching import dtw
from edgesig.matching.dynamics import align


def frames(length, seed):
    return np.random.default_rng(seed).normal(size=(length, 4))


def cost_along(path, query, reference):
    return np.square(query[path[0]] - reference[path[1]]).sum()


def assert_is_a_path(path, query, reference):
    assert path[:, 0].tolist() == [0, 0]
    assert path[:, -1].tolist() == [len(query) - 1, len(reference) - 1]
    assert set(map(tuple, np.diff(path).T.tolist())) <= {(0, 1), (1, 0), (1, 1)}


@given(st.integers(1, 40), st.lists(st.integers(1, 40), min_size=1, max_size=6))
def test_distances_and_alignments_are_exact(length, lengths):
    query, references = frames(length, 99), [frames(n, seed) for seed, n in enumerate(lengths)]
    found = dtw.distances(query, references, dtw.squared)
    paths = dtw.alignments(query, references, dtw.squared)
    for reference, distance, path in zip(references, found, paths, strict=True):
        best = dtw_ndim.distance(query, reference) ** 2
        assert distance * (length + len(reference)) == pytest.approx(best, rel=1e-4)
        assert_is_a_path(path, query, reference)
        assert cost_along(path, query, reference) == pytest.approx(best, rel=1e-4)


def test_references_give_the_same_distances_in_one_table_or_several(monkeypatch):
    query, references = frames(30, 9), [frames(20 + n, n) for n in range(5)]
    together = dtw.distances(query, references)
    monkeypatch.setattr(dtw, "TABLE_CELLS", 3000)
    assert dtw.distances(query, references) == pytest.approx(together)


def test_a_slower_copy_is_at_no_distance():
    query = frames(20, 0)
    assert dtw.distances(query, [query.repeat(3, axis=0)]) == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("length", [750, 4500])
def test_long_signatures_align_nearly_exactly_in_little_memory(length):
    rng = np.random.default_rng(0)
    query = np.sin(np.cumsum(rng.normal(0, 0.5, (length, 8)), axis=0)).astype(np.float32)
    picks = np.sort(rng.integers(length, size=length))
    reference = query[picks] + rng.normal(0, 0.2, query.shape).astype(np.float32)
    tracemalloc.start()
    (path,) = align(query, [reference])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_is_a_path(path, query, reference)
    assert peak < 6e6
    best = dtw.distances(query, [reference], dtw.squared)[0] * 2 * length
    assert cost_along(path, query, reference) < 1.05 * best


@pytest.mark.parametrize("lengths", [(4, 15_000), (15_000, 4), (90, 4500), (501, 501)])
def test_very_unequal_lengths_still_give_a_path(lengths):
    query, reference = (frames(length, length) for length in lengths)
    assert_is_a_path(align(query, [reference])[0], query, reference)
