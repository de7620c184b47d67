import shutil

import numpy as np
import onnx
import pytest

from edgesig.errors import FaultError
from edgesig.formats.drawing import draw
from edgesig.lab.datasets import load
from edgesig.lab.metrics import accepted, eer
from edgesig.lab.photos import photograph
from edgesig.lab.provenance import seen_writers
from edgesig.matching.onnx_model import MODELS
from edgesig.matching.shape import CALIBRATION_FILE, NETWORK_FILE, ShapeModel, distance, similarity
from edgesig.signature import Scan
from tests.formats.inks import signed

SCAN_SETS = ["cedar", "sigcomp2011_dutch", "bhsig260_bengali", "bhsig260_hindi"]


@pytest.fixture(scope="module")
def model():
    return ShapeModel()


@pytest.fixture(scope="module")
def template(model):
    return model.enroll([model.describe(scan(0, attempt)) for attempt in range(5)])


def scan(writer, attempt=0):
    return Scan(draw(signed(writer, attempt).strokes))


def test_the_shipped_network_is_the_papers_size():
    weights = onnx.load(MODELS / NETWORK_FILE).graph.initializer
    # Exporting folds the 192 values of batch normalisation into the convolutions.
    assert sum(np.prod(tensor.dims) for tensor in weights) == 257_192 - 192


def test_distances_are_symmetric_and_zero_for_a_copy(model):
    own, again, other = (model.describe(signed(*which)) for which in [(0, 0), (0, 1), (1, 0)])
    assert distance(own, own) == pytest.approx(0, abs=1e-4)
    assert distance(own, other) == pytest.approx(distance(other, own), abs=1e-3)
    assert distance(own, again) < distance(own, other) / 2
    assert 0 <= similarity(own, other) < similarity(own, again) < similarity(own, own) == 1


@pytest.mark.parametrize("seed", range(3))
def test_photos_match_scans_of_their_writer_only(model, template, seed):
    rng = np.random.default_rng(seed)
    own, other = (
        model.score(template, model.describe(photograph(page, rng, width=1600)))
        for page in (scan(0, 5 + seed), scan(1 + seed))
    )
    assert other < model.scan_threshold("lenient", 5) < model.scan_threshold("standard", 5) < own


def test_references_by_different_people_do_not_let_anyone_in(model):
    sloppy = model.enroll([model.describe(scan(writer)) for writer in range(5)])
    scores = [model.score(sloppy, model.describe(scan(writer))) for writer in range(5, 11)]
    assert max(scores) < model.scan_threshold("lenient", 5)


@pytest.mark.parametrize("references", [1, 3, 5, 10, 15])
def test_stricter_means_a_higher_threshold(model, references):
    levels = [model.scan_threshold(name, references) for name in ("lenient", "standard", "strict")]
    assert levels == sorted(set(levels))


@pytest.mark.parametrize("content", ["", "{}", '{"version": 2}'])
def test_a_damaged_calibration_is_a_fault(tmp_path, content):
    folder = shutil.copytree(MODELS, tmp_path / "models")
    (folder / CALIBRATION_FILE).write_text(content)
    with pytest.raises(FaultError, match=CALIBRATION_FILE):
        ShapeModel(folder)


def test_accuracy_on_real_scans_of_unseen_writers(model, shared):
    genuine, forged = [], []
    for name in SCAN_SETS:
        writers = load(shared / "data" / "signatures" / f"{name}_scans.zip", limit=5)[::4]
        assert not seen_writers([MODELS / NETWORK_FILE, MODELS / CALIBRATION_FILE], writers)
        for writer in writers:
            template = model.enroll([model.describe(s) for s in writer.genuine[:5]])
            genuine += [model.score(template, model.describe(s)) for s in writer.genuine[5:13]]
            forged += [model.score(template, model.describe(s)) for s in writer.forged[::3]]
    threshold = model.scan_threshold("standard", 5)
    rates = eer(genuine, forged), accepted(genuine, threshold), accepted(forged, threshold)
    assert rates[0] <= 11.5 and rates[1] >= 81 and rates[2] <= 5, rates
