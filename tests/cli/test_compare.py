import json

import numpy as np
import pytest
from PIL import Image

from edgesig.cli.main import run
from edgesig.formats.write import write_signature
from tests.formats.inks import signed


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, ink in {"ada": signed(), "again": signed(attempt=1), "ben": signed(1)}.items():
        for kind in ("png", "json"):
            (tmp_path / f"{name}.{kind}").write_bytes(write_signature(ink, kind))
    return tmp_path


def compare(capsys, *arguments):
    assert run(["compare", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(("first", "second"), [("png", "png"), ("json", "json"), ("json", "png")])
def test_a_writer_is_more_like_themselves(capsys, first, second):
    own, other = (compare(capsys, f"ada.{first}", f"{name}.{second}") for name in ("again", "ben"))
    assert 0 <= other["similarity"] < own["similarity"] < 1
    assert other["score"] < min(own["score"], own["threshold"])


def test_a_copy_has_similarity_one(capsys):
    assert run(["compare", "ada.png", "ada.png"]) == 0
    assert "similarity 1.000" in capsys.readouterr().out


def test_the_picture_is_red_where_they_differ(capsys):
    def red_pixels(name):
        compare(capsys, "ada.png", f"{name}.png", "--picture", f"with-{name}.png")
        pixels = np.asarray(Image.open(f"with-{name}.png"), int)
        return (pixels[..., 0] > pixels[..., 2] + 30).sum()

    assert red_pixels("ada") == 0
    assert red_pixels("ben") > 1000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["blank.png"], "blank.png: no signature"),
        (["missing.png"], "missing.png"),
        (["ben.png", "--picture", "ben.png"], "exists already"),
        (["ben.png", "--picture", "out.jpg"], "ends in .png"),
    ],
)
def test_bad_input_is_named_and_nothing_is_lost(capsys, folder, arguments, cause):
    Image.new("L", (600, 300), 240).save("blank.png")
    before = (folder / "ben.png").read_bytes()
    assert run(["compare", "ada.png", *arguments]) == 2
    assert cause in capsys.readouterr().err
    assert (folder / "ben.png").read_bytes() == before
