import json

import pytest

from edgesig import read_signature
from edgesig.cli.main import run
from edgesig.formats.write import write_signature
from tests.formats.inks import points, signed


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ada.json").write_bytes(write_signature(signed(), "json"))
    return tmp_path


def inspect(capsys, name):
    assert run(["inspect", name, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_inspect_counts_what_is_in_contact(capsys):
    facts = inspect(capsys, "ada.json")
    assert (facts["strokes"], facts["points"]) == (
        signed().stroke.max() + 1,
        signed().contact.sum(),
    )
    assert (facts["kind"], facts["rate_hz"], facts["enrollable"]) == ("pen", 200, True)


def test_inspect_reads_a_tap_and_says_why_it_would_be_refused(folder, capsys):
    (folder / "tap.txt").write_text("2\n5 5 100 0\n5 5 100 1\n")
    assert inspect(capsys, "tap.txt")["points"] == 2
    (folder / "tap.txt").write_text("2\n5 5 100 0\n5 5 110 1\n")
    assert run(["inspect", "tap.txt"]) == 0
    assert "that is a tap" in capsys.readouterr().out


def test_convert_goes_by_the_ending(capsys):
    assert run(["convert", "ada.json", "ADA.CSV"]) == run(["convert", "ADA.CSV", "ada.png"]) == 0
    assert points(read_signature("ADA.CSV")) == points(signed())
    facts = inspect(capsys, "ada.png")
    assert (facts["kind"], facts["strokes"], facts["enrollable"]) == ("scan", 0, True)
    assert run(["convert", "ada.json", "ada.gif"]) == 2


def test_convert_overwrites_only_when_asked_and_never_its_input(folder, capsys):
    (folder / "ada.svg").write_text("mine")
    assert run(["convert", "ada.json", "ada.svg"]) == 2
    assert "--force" in capsys.readouterr().err
    assert run(["convert", "missing.json", "ada.svg", "--force"]) == 2
    assert (folder / "ada.svg").read_text() == "mine"
    assert run(["convert", "ada.json", "ada.svg", "--force"]) == 0
    assert (folder / "ada.svg").read_text().startswith("<svg")
    assert run(["convert", "ada.json", "./ada.json", "--force"]) == 2
