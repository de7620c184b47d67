import json
import re
import shutil
import subprocess
import sys

import pytest

from edgesig.cli.main import run
from edgesig.lab import datasets
from edgesig.lab.provenance import record_training
from edgesig.matching.onnx_model import MODELS
from edgesig.matching.verifier import Verifier
from tests.lab.synthetic_sets import write_set

HOSTILE = "<img src=x>[red]"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("set"), ("ada", "ben", HOSTILE))


@pytest.fixture
def evaluate(capsys):
    def figures(*arguments, code=0):
        assert run(["evaluate", *map(str, arguments), "--json"]) == code
        return json.loads(capsys.readouterr().out)

    return figures


def test_the_default_verifier_reports_both_choices_its_branches_and_levels(evaluate, data):
    figures = evaluate(data, "--draws", 1)
    assert (figures["writers"], figures["references"]) == (3, 5)
    assert figures["skilled_eer"] == figures["first"]["skilled_eer"] < 20
    assert figures["random_eer"] == figures["drawn"]["random_eer"] == 0
    assert figures["trained_on_this_data"] is False
    assert "dynamics" in figures["first"]["branches"]
    assert list(figures["first"]["accepted"]) == ["lenient", "standard", "strict"]


def test_rates_are_those_of_the_verifier_itself(evaluate, data):
    rates = evaluate(data, "--draws", 0, "--references", 3)["first"]["accepted"]["strict"]
    verifier = Verifier("strict")
    verdicts = []
    for writer in datasets.load(data):
        template = verifier.enroll(writer.genuine[:3])
        verdicts += [verifier.verify(template, sample).accepted for sample in writer.genuine[3:]]
    assert rates["genuine"] == pytest.approx(100 * sum(verdicts) / len(verdicts), abs=0.01)


def test_it_says_when_the_models_were_trained_on_the_data(evaluate, data, tmp_path):
    models = shutil.copytree(MODELS, tmp_path / "models")
    record_training(models / "sigscatnet.onnx", datasets.load(data)[:2])
    figures = evaluate(data, "--models", models, "--draws", 0, "--cheap-screen")
    assert figures["trained_on_this_data"] is True
    assert "2 of its 3 writers" in figures["notes"][0]
    figures = evaluate(data, "--models", models, "--draws", 0, "--unseen")
    assert (figures["writers"], figures["trained_on_this_data"]) == (1, False)


def test_scans_are_scored_as_photos_too_and_from_one_reference(evaluate, tmp_path):
    write_set(tmp_path, ("ada", "ben"), genuine=2, forged=0, kind="png")
    figures = evaluate(tmp_path, "--photos", "--references", 1, "--draws", 0)
    assert (figures["degraded"], figures["random_eer"]) == ("photos", 0)


def test_no_forgeries_and_a_writer_with_too_few_samples(evaluate, tmp_path):
    write_set(tmp_path, forged=0)
    for number in (6, 7):
        (tmp_path / "ben" / "genuine" / f"{number}.json").unlink()
    figures = evaluate(tmp_path, "--method", "dtw", "--report", tmp_path / "report.html")
    assert (figures["skilled_eer"], figures["random_eer"], figures["writers"]) == (None, 0, 2)
    assert "ben" in figures["notes"][0]
    assert "Random accepted" in (tmp_path / "report.html").read_text()


def test_the_report_is_whole_in_itself_and_keeps_names_as_text(data, tmp_path, capsys):
    report = tmp_path / "report.html"
    assert run(["evaluate", str(data), "--method", "dtw", "--report", str(report)]) == 0
    assert "5 drawn" in capsys.readouterr().out
    page = report.read_text()
    assert page.count("<figure>") == 5
    assert "<td>&lt;img src=x&gt;[red]</td>" in page
    assert not any(text in page for text in ("<img", "<script", "http", "nan"))


def test_one_core_and_two_agree(evaluate, data, monkeypatch):
    results = []
    for cores in "12":
        monkeypatch.setenv("PYTHON_CPU_COUNT", cores)
        results.append(evaluate(data, "--method", "dtw", "--references", 1) | {"milliseconds": 0})
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "dwt"], "choose from edgesig, dtw"),
        (["--references", "7"], "no writer has more than 7"),
        (["--references", "2"], "writer .*3"),
        (["--photos"], "needs pictures"),
        (["--paper"], "no paper's protocol"),
        (["--method", "dtw", "--models", "."], "own verifier"),
        (["--report", "signatures.zip"], "HTML file"),
        (["--report", "absent/report.html"], "no folder"),
    ],
)
def test_bad_usage_names_the_cause(evaluate, data, arguments, message):
    assert re.search(message, evaluate(data, *arguments, code=2)["error"])


def test_pictures_are_refused_where_timing_is_needed(evaluate, tmp_path):
    write_set(tmp_path, genuine=1, forged=0, kind="png")
    assert "1.png: dtw needs pen data" in evaluate(tmp_path, "--method", "dtw", code=2)["error"]


def test_a_plain_install_evaluates_and_says_what_the_other_methods_need(data, tmp_path):
    script = f"""
import sys
class Absent:
    def find_spec(name, *_):
        if name in ("torch", "skimage", "sklearn", "matplotlib", "onnx", "kymatio"):
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent)
from edgesig.cli.main import run
common = ["evaluate", {str(data)!r}, "--draws", "0", "--report", "report.html", "--method"]
print([run([*common, method]) for method in ("edgesig", "dtw", "signet")])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.stdout.endswith("[0, 0, 2]\n")
    assert "edgesig[lab]" in done.stderr


def test_plain_dtw_gives_its_known_figure_on_real_data(evaluate, shared):
    data = shared / "data/signatures/svc2004_task2_odd.zip"
    figures = evaluate(data, "--method", "dtw", "--draws", 0)
    assert figures["skilled_eer"] == pytest.approx(10.3, abs=0.5)
