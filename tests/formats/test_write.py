from xml.etree import ElementTree

import numpy as np
import pytest

from edgesig import InputError, Scan, Signature
from edgesig.formats.points import from_strokes
from edgesig.formats.read import parse_signature
from edgesig.formats.svg import SPEED_COLOURS, write_svg
from edgesig.formats.write import write_signature
from tests.formats.inks import parse, points, signed

PICTURE = Scan(np.arange(200, dtype=np.uint8).reshape(10, 20))
VERSION_1 = """{"kind": "pen", "edgesig": 1, "t": [0, 0.5], "x": [1, 2], "y": [3, 4],
"stroke": [0, -1], "pressure": [0.5, 0], "tilt": [[5, 6], [7, 8]],
"motion": {"t": [0.25], "values": [[0, 0, 1]]}}"""


def again(sample, kind):
    return parse_signature(write_signature(sample, kind), f"sample.{kind}")


@pytest.mark.parametrize("kind", ["json", "csv"])
def test_points_come_back_exactly(kind):
    pen, drawing = signed(), from_strokes(signed().strokes)
    back = again(pen, kind)
    for channel in ("t", "x", "y", "stroke", "pressure", "tilt"):
        assert np.array_equal(getattr(back, channel), getattr(pen, channel))
    assert isinstance(again(drawing, kind), Scan)
    assert points(again(drawing, kind)) == points(drawing)


def test_json_keeps_motion():
    motion = again(signed(), "json").motion
    assert np.array_equal(motion.t, signed().motion.t)
    assert np.array_equal(motion.values, signed().motion.values)


@pytest.mark.parametrize("kind", ["json", "png"])
def test_a_picture_comes_back_exactly(kind):
    assert np.array_equal(again(PICTURE, kind).pixels, PICTURE.pixels)


def test_a_picture_has_no_csv():
    with pytest.raises(InputError, match="no points"):
        write_signature(PICTURE, "csv")


def test_version_1_opens_and_a_newer_one_is_named():
    pen = parse(VERSION_1)
    assert (points(pen), pen.tilt[1, 0], pen.motion.values[0, 2]) == ([[[1, 3]]], 7, 1)
    with pytest.raises(InputError, match="version 2 of the format"):
        parse(VERSION_1.replace('"edgesig": 1', '"edgesig": 2'))


def paths(svg):
    return [path.attrib for path in ElementTree.fromstring(svg).iterfind(".//{*}path")]


def test_svg_has_a_path_for_each_stroke_and_dot():
    drawing = from_strokes([np.array([[0.0, 0], [2, 1]]), np.array([[1.0, 0]])])
    drawn = [path["d"] for path in paths(write_signature(drawing, "svg"))]
    assert drawn == ["M20.0,20.0L920.0,470.0", "M470.0,20.0L470.0,20.0"]
    assert b"data:image/png;base64," in write_signature(PICTURE, "svg")


def test_svg_colours_run_from_slow_to_fast():
    t = np.linspace(0, 1, 100)
    quickening = Signature(t, t**3, t * 0, np.zeros(100, int))
    colours = [path["stroke"] for path in paths(write_svg(quickening, by_speed=True))]
    assert colours == list(SPEED_COLOURS)
