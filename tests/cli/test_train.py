import json

import pytest

from edgesig import Verifier
from edgesig.cli.main import run
from edgesig.matching.onnx_model import MODELS
from tests.lab.synthetic_sets import signature, write_set


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setenv("PYTHON_CPU_COUNT", "1")


def test_train_writes_models_that_verify(tmp_path, capsys):
    data = write_set(tmp_path / "shop", writers="abcdefgh", genuine=6, forged=2)
    output = tmp_path / "models"
    assert run(["train", str(data), "--output", str(output), "--only", "pen", "--steps", "10"]) == 0
    assert "Skilled EER" in capsys.readouterr().out
    verifier = Verifier(models=output)
    assert verifier.version != Verifier().version
    assert verifier.calibration.fitted_on == ["shop"]
    assert verifier.calibration.motion == Verifier().calibration.motion
    template = verifier.enroll([signature(0, n) for n in range(5)])
    assert verifier.verify(template, signature(0, 6)).accepted
    assert not verifier.verify(template, signature(1, 6)).accepted


@pytest.mark.parametrize(
    ("hold_out", "message"), [(False, "8 or more writers"), (True, "also among the training data")]
)
def test_train_refuses_unfit_data_and_writes_nothing(tmp_path, capsys, hold_out, message):
    data, output = str(write_set(tmp_path / "shop")), tmp_path / "models"
    arguments = ["train", data, "--output", str(output), "--only", "pen"]
    assert run(arguments + ["--hold-out", data] * hold_out) == 2
    assert message in capsys.readouterr().err
    assert not output.exists()


def test_calibrate_raises_thresholds_over_good_forgeries(tmp_path, capsys):
    data, output = write_set(tmp_path / "shop"), tmp_path / "shop.json"
    for writer in data.iterdir():  # As if a forger were perfect.
        (writer / "genuine/7.json").rename(writer / "forged/7.json")
    assert run(["calibrate", str(data), "--output", str(output)]) == 0
    verifier = Verifier(calibration=output)
    template = verifier.enroll([signature(0, n) for n in range(5)])
    assert not verifier.verify(template, signature(0, 6)).accepted
    assert Verifier().verify(template, signature(0, 6)).accepted
    assert run(["calibrate", str(data), "--output", str(output)]) == 2
    assert "exists already" in capsys.readouterr().err


def test_calibrate_lowers_nothing_on_a_few_poor_forgeries(tmp_path, capsys):
    data, output = write_set(tmp_path / "shop"), tmp_path / "shop.json"
    assert run(["calibrate", str(data), "--output", str(output)]) == 0
    assert "No threshold was lowered" in capsys.readouterr().out
    own, shipped = (json.loads(p.read_text()) for p in (output, MODELS / "calibration.json"))
    assert all(own["thresholds"][level] >= value for level, value in shipped["thresholds"].items())
