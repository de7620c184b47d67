import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from edgesig import InputError, Scan, read_signature
from edgesig.errors import UnusableInkError
from edgesig.formats.files import MAX_BYTES
from edgesig.formats.read import parse_signature
from edgesig.formats.svg import write_svg
from edgesig.formats.write import write_signature
from edgesig.matching.quality import check_enrollable
from tests.formats import test_documents as documents
from tests.formats import test_tables as tables
from tests.formats.inks import parse, saved
from tests.formats.test_write import VERSION_1

DESCRIPTION = "# EVEMU 1.3\nA: 00 0 1000 0 0 0\nA: 01 0 1000 0 0 0\n"
EVENTS = """E: 0.000000 0001 014a 0001
E: 0.000000 0003 0000 0100
E: 0.000000 0003 0001 0200
E: 0.000000 0000 0000 0000
E: 0.010000 0003 0000 0300
E: 0.010000 0000 0000 0000
"""
SPECK = Image.fromarray(np.arange(64, dtype=np.uint8).reshape(8, 8))
SEEDS = {
    "svc": tables.SVC.encode(),
    "hwr": tables.HWR.encode(),
    "csv": tables.CSV.encode(),
    "json": VERSION_1.encode(),
    "signature_pad": json.dumps(documents.STROKES).encode(),
    "inkml": documents.inkml(
        documents.channels(*"XYT") + """<trace timeOffset="1">1 2 0,'2'3 9,"1"-1 20</trace>"""
    ).encode(),
    "sigstring 0": documents.PLAIN.encode(),
    "sigstring 1": documents.COMPRESSED.encode(),
    "evemu": (DESCRIPTION + EVENTS).encode(),
    **{kind: saved(SPECK, kind) for kind in ("PNG", "JPEG", "TIFF")},
}
PIECES = st.binary(max_size=3) | st.sampled_from(
    [b"9" * 30, b"9" * 5000, b"1e999", b"e308", b"nan", b"-", b"0", b"\n", b'"', b",", b"[]", b"."]
)


@pytest.mark.parametrize("kind", SEEDS)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 8), PIECES), min_size=1, max_size=3))
@settings(report_multiple_bugs=False)
def test_damage_gives_a_sample_or_an_input_error(kind, edits):
    data = SEEDS[kind]
    for where, length, piece in edits:
        at = int(where * len(data))
        data = data[:at] + piece + data[at + length :]
    try:
        sample = parse_signature(data, "damaged.hwr")
    except InputError as error:
        assert str(error).startswith("damaged.hwr: ")
        assert len(str(error)) < 400
        return
    written = write_signature(sample, "json")
    assert write_signature(parse_signature(written, "again"), "json") == written
    assert b"nan," not in write_svg(sample, by_speed=True)
    with suppress(UnusableInkError):
        check_enrollable(sample)


def test_events_are_read_with_their_description(tmp_path):
    (tmp_path / "pad.desc").write_text(DESCRIPTION)
    (tmp_path / "pad.events").write_text(EVENTS)
    assert read_signature(tmp_path / "pad.events").x == pytest.approx([0.1, 0.3])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \r\n", "empty"),
        (b"Dear reader", "no signature found"),
        (b"%PDF-1.7", "a PDF"),
        (b"PK\x03\x04", "save it as CSV"),
        (b"\0\0\0\x18ftypheic", "save it as PNG"),
        (tables.CSV.encode("utf-16"), "UTF-16 text; save it as UTF-8"),
        (DESCRIPTION.encode(), "no events"),
        (EVENTS[:-8].encode(), "truncated"),
    ],
)
def test_other_files_are_named(data, message):
    with pytest.raises(InputError, match=message):
        parse_signature(data, "sample")


def test_a_file_that_cannot_be_fetched_is_named(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for name, message in {
        "huge": "limit of 50 MB",
        "gone": "No such file",
        "": "directory",
    }.items():
        with pytest.raises(InputError, match=message):
            read_signature(tmp_path / name)


def test_three_minutes_and_fifty_thousand_points_are_read():
    pen = parse("50000\n" + "".join(f"{n % 99} {n % 7} {n * 4} 1\n" for n in range(50_000)))
    assert (len(pen.t), round(pen.duration)) == (50_000, 200)


@pytest.mark.parametrize(
    ("start", "point"),
    [("", "1 2 3\n"), ("x,y\n", "1,2\n"), ("[[", "0," * 20), ("<ink><trace>", "1 2," * 20)],
)
def test_too_many_points_are_refused(start, point):
    with pytest.raises(InputError, match="over the limit of 200,000 points"):
        parse(start + point * 201_000)


def test_the_published_samples(shared):
    folder = shared / "data/formats"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        sample = read_signature(folder / name)
        assert [len(stroke) for stroke in sample.strokes] == expected["points_per_stroke"]
        ink = np.concatenate(sample.strokes)
        if name.endswith(".inkml"):  # Back from millimetres, through the files' resolutions.
            ink *= np.array([3971.75757, 5295.24854]) / 25.4
        assert ink[[0, -1]].round().tolist() == [expected["first"][:2], expected["last"][:2]]
        assert np.sort(ink, 0)[[0, -1]].T.round().tolist() == [expected["x"], expected["y"]]
        assert isinstance(sample, Scan) == ("duration_ms" not in expected)
        if "duration_ms" in expected:
            assert sample.duration == pytest.approx(expected["duration_ms"] / 1000)


def test_real_recordings_of_one_pen_or_finger(shared):
    folder = shared / "data/evdev"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if (expected["max_fingers"] or 1) == 1:
            pen = read_signature(folder / name)
            assert [len(stroke) for stroke in pen.strokes] == expected["frames_per_stroke"], name
            assert (pen.pressure is not None) == expected["pressure"], name


@pytest.mark.parametrize("name", ["svc2004_task2_odd", "sigcomp2009_nfi"])
def test_real_pens_lean_towards_a_right_hand(shared, name):
    with zipfile.ZipFile(shared / f"data/signatures/{name}.zip") as archive:
        files = [file for file in archive.namelist() if "genuine/01" in file]
        pens = [parse_signature(archive.read(file), file) for file in files]
    assert np.median([pen.tilt.mean(axis=0) for pen in pens], axis=0) == pytest.approx(25, abs=10)
