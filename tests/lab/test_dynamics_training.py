import numpy as np
import pytest
import torch

from edgesig.lab.datasets import Writer
from edgesig.lab.dynamics_training import Batches, _as_new_writer, _embed, train_dynamics
from edgesig.matching.dynamics import DynamicsNetwork
from edgesig.matching.kinematics import Kinematics
from edgesig.matching.trace import resample, turned
from edgesig.signature import Signature
from tests.lab.synthetic_sets import signature

WRITERS = [
    Writer("made", str(w), [signature(w, n) for n in range(6)], [signature(w, 0, "forged")] * w)
    for w in range(3)
]


def functions(sample):
    return Kinematics(resample(sample)).time_functions(True)


def test_training_is_seeded_and_onnx_gives_what_pytorch_trained_on(tmp_path):
    batches = Batches(0)
    first, second = tmp_path / "first.onnx", tmp_path / "second.onnx"
    network = train_dynamics(WRITERS, batches, first, seed=0, steps=12)
    train_dynamics(WRITERS, batches, second, seed=0, steps=12)
    assert first.read_bytes() == second.read_bytes()

    samples = [signature(w, 6) for w in range(3)]
    with torch.no_grad():
        joined, parts = _embed(network, [functions(sample) for sample in samples])
    for sample, part in zip(samples, parts, strict=True):
        exported = DynamicsNetwork(first).describe(sample).views[True].features
        # The last few frames see the padding, which is a frame longer in a joined batch.
        assert exported[:-4] == pytest.approx(joined[part][:-4].numpy(), abs=1e-4)
        assert len(exported) == len(joined[part])


def test_a_new_writer_is_what_a_turned_or_reversed_signature_would_give():
    t = np.arange(200) / 100
    x, y, pressure = 3 * t + np.cos(25 * t), np.sin(25 * t) + np.sin(9 * t), 2 + np.sin(5 * t)
    ways = [Signature(t, x[::d], y[::d], 0 * t, pressure[::d]) for d in (1, -1)]
    real = [functions(turned(way, orientation)) for way in ways for orientation in range(8)]
    nearest = set()
    for seed in range(100):
        (made,) = _as_new_writer(real[:1], np.random.default_rng(seed))
        errors = [np.abs(made - frames).mean(axis=0).max() for frames in real]
        assert min(errors) < 0.1
        nearest.add(np.argmin(errors))
    assert len(nearest) == 16
