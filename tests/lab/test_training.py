import numpy as np
import pytest
import torch

from edgesig.lab.training import export_onnx, fit, seeded
from edgesig.matching.onnx_model import load_model


def doubler(seed):
    rng = seeded(seed)
    network = torch.nn.Sequential(torch.nn.BatchNorm1d(1), torch.nn.Conv1d(1, 1, 1))

    def loss():
        x = torch.from_numpy(rng.normal(size=(64, 1, 16)).astype(np.float32))
        return (network(x) - 2 * x).square().mean()

    fit(network, loss, steps=150, title="doubling", rate=0.1)
    return network


def test_training_learns_repeats_and_exports(tmp_path):
    paths = [tmp_path / "first.onnx", tmp_path / "second.onnx"]
    for path in paths:
        export_onnx(
            doubler(seed=1),
            torch.randn(1, 1, 8),
            path,
            free_axes={"input": {2: "time"}},
            metadata={"task": "doubling"},
        )
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert sorted(tmp_path.iterdir()) == paths
    session = load_model(paths[0])
    [output] = session.run(None, {"input": np.float32([[[-1, 0, 1]]])})
    assert output.ravel() == pytest.approx([-2, 0, 2], abs=0.1)
    assert session.get_modelmeta().custom_metadata_map == {"task": "doubling"}
    assert session.get_session_options().intra_op_num_threads == 1
