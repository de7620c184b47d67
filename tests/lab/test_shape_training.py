import numpy as np
import pytest
import torch

from edgesig.errors import InputError
from edgesig.lab import shape_loss
from edgesig.lab.datasets import Writer
from edgesig.lab.shape_training import Drawing, mirrored_paths, role, train_on_drawings
from edgesig.lab.sigscatnet import SigScatNet, ink_band
from edgesig.lab.training import export_onnx, seeded
from edgesig.matching import patches
from edgesig.matching.onnx_model import load_model
from edgesig.matching.render import render
from edgesig.matching.scattering import Scattering
from tests.formats.inks import signed

IMAGE = render(signed())


def test_the_network_has_the_papers_size():
    assert sum(parameter.numel() for parameter in SigScatNet().parameters()) == 257_192


def test_the_product_sees_what_training_saw(tmp_path):
    """Training has fewer input channels, PyTorch and its own interpolation."""
    seeded(0)
    narrow, basis = SigScatNet(6).eval(), torch.randn(6, 81)
    coefficients, points = torch.from_numpy(Scattering()(IMAGE)[None]), patches.locate(IMAGE)[0]
    with torch.no_grad():
        embedding, *maps = narrow.from_band(
            torch.einsum("cp,bpyx->bcyx", basis, ink_band(coefficients))
        )
    path = tmp_path / "network.onnx"
    export_onnx(narrow.widened(basis), torch.rand(1, 81, 45, 75), path, outputs=list("abcde"))
    exported, *exported_maps = load_model(path).run(None, {"input": coefficients.numpy()})
    assert np.allclose(exported, embedding, atol=1e-5)
    features = patches.features_at([values[0] for values in exported_maps], points)
    assert np.allclose(features, shape_loss.features_at(maps, points[None])[0], atol=1e-5)


def test_mirroring_the_coefficients_is_mirroring_the_image():
    scattering = Scattering()
    image = np.roll(IMAGE, -2, axis=1)
    mirrored = np.roll(image[:, ::-1], -3, axis=1)  # About the middle coefficient.
    expected = scattering(image)[mirrored_paths(), :, ::-1]
    assert np.abs(scattering(mirrored) - expected)[..., 2:-2].max() < 1e-4


@pytest.mark.parametrize("dataset", ["svc2004_task2_odd", "sigcomp2011_dutch"])
def test_pen_writers_are_left_for_the_fusion(dataset):
    writer = Writer(dataset, "1", [Drawing(False, [])], [])
    assert {role(writer, position) for position in range(40)} == {"test"}


def test_the_dutch_pen_writers_scans_are_not_learned():
    writer = Writer("sigcomp2011_dutch_scans", "1", [Drawing(True, [])], [])
    assert "train" not in {role(writer, position) for position in range(11)}


def test_too_little_data_is_refused_before_anything_is_written(tmp_path):
    writer = Writer("small", "ada", [Drawing.of(signed())] * 5, [])
    with pytest.raises(InputError, match="ten or more writers"):
        train_on_drawings([[writer]], tmp_path, seed=0, steps=5)
    assert not list(tmp_path.iterdir())
