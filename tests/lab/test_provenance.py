import shutil

import pytest

from edgesig.formats.read import parse_signature
from edgesig.formats.write import write_signature
from edgesig.lab import datasets
from edgesig.lab.provenance import digest, record_training, seen_writers
from tests.lab.synthetic_sets import signature, write_set


@pytest.mark.parametrize("kind", ["json", "png"])
def test_writers_are_recognised_under_other_names(tmp_path, kind):
    data = write_set(tmp_path / "ours", genuine=2, forged=0, kind=kind)
    model = tmp_path / "network.onnx"
    record_training(model, datasets.load(data)[:1])
    shutil.move(data / "ada", data / "zoe")
    shutil.move(data / "ben", data / "ada")
    (data / "zoe" / "genuine" / f"1.{kind}").unlink()
    writers = datasets.load(shutil.move(data, tmp_path / "theirs"))
    assert seen_writers([model, tmp_path / "other.onnx"], writers) == ["zoe"]


def test_a_digest_survives_conversion():
    converted = parse_signature(write_signature(signature(0, 0), "csv"), "1.csv")
    assert digest(converted) == digest(signature(0, 0)) != digest(signature(0, 1))
