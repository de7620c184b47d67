"""SVC, HWR and CSV."""

import re

import pytest

from edgesig import InputError, Scan
from edgesig.formats.write import write_signature
from tests.formats.inks import parse, points

SVC = """4
100 500 9000 0 1800 450 10
110 510 9010 1 1800 450 20
120 490 9005 1 900 450 30
200 400 9300 0 900 900 40
"""
HWR = """LABEL-001_002 5
10 50 7 900 450
11 51 -1 4099 0
0 0 -4 0 0
13 53 9 900 450
14 54 8 900 450
"""
CSV = """pressure,y,stroke,x,time
0.5,2.5,1,1.5,1000
0.25,4.5,1,3.5,1010
0.75,6.5,2,5.5,1200
"""


def with_separator(text, separator):
    return re.sub("[ ,]", separator, text)


AS_PEOPLE_SAVE_IT = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: with_separator(text, "\t"),
    "spaces": lambda text: with_separator(text, "  "),
    "commas": lambda text: with_separator(text, ", "),
    "semicolons, decimal commas": lambda text: with_separator(text, ";").replace(".", ","),
    "tabs, decimal commas": lambda text: with_separator(text, "\t").replace(".", ","),
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', with_separator(text, ",")),
    "upper case": str.upper,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n \n"),
    "empty cells": lambda text: with_separator(text, ";").replace("\n", ";\n;;;;\n"),
    "title": lambda text: "Export of pad 2, Zürich, 2027\n" + text,
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("text", [SVC, HWR, CSV], ids=["svc", "hwr", "csv"])
@pytest.mark.parametrize("way", AS_PEOPLE_SAVE_IT)
def test_a_table_reads_the_same_however_it_was_saved(text, way):
    clean, changed = parse(text, "a.hwr"), parse(AS_PEOPLE_SAVE_IT[way](text), "A.HWR")
    assert write_signature(changed, "json") == write_signature(clean, "json")


def test_svc_keeps_every_point_with_y_down_and_a_clock_that_never_falls():
    pen = parse(SVC)
    assert points(pen) == [[[100, -500], [110, -510], [120, -490]], [[200, -400]]]
    assert pen.t == pytest.approx([0, 0.01, 0.01, 0.3])
    assert pen.pressure.tolist() == [10, 20, 30, 40]
    # Towards the writer, then to the right, then upright.
    assert pen.tilt.round().tolist() == [[0, 45], [0, 45], [45, 0], [0, 0]]


def test_svc_side_buttons_start_no_stroke():
    assert len(parse("3\n1 1 10 0\n2 2 20 4\n3 3 30 3\n").strokes) == 1


def test_hwr_keeps_hover_and_the_time_spent_out_of_range():
    pen = parse(HWR, "a.hwr")
    assert pen.stroke.tolist() == [0, -1, 1, 1]
    assert pen.t == pytest.approx([0, 0.005, 0.015, 0.02])
    assert pen.pressure.tolist() == [7, 0, 9, 8]
    assert pen.tilt.round().tolist() == [[45, 0]] * 4


def test_csv_columns_come_in_any_order():
    pen = parse(CSV)
    assert points(pen) == [[[1.5, 2.5], [3.5, 4.5]], [[5.5, 6.5]]]
    assert pen.t == pytest.approx([0, 0.01, 0.2])
    assert pen.pressure.tolist() == [0.5, 0.25, 0.75]


@pytest.mark.parametrize(
    ("title", "times", "seconds"),
    [
        ("t", ("5", "5.01"), 0.01),
        ("Timestamp", ("1700000000000", "1700000000010"), 0.01),
        ("t", ("1700000000000000", "1700000000010000"), 0.01),
        ("Time (s)", ("0", "2"), 2),
        ("t_s", ("0", "2"), 2),
        ("ts", ("0", "2"), 0.002),
        ("timeMs", ("0", "2000"), 2),
        ("time_ms", ("0", "2000"), 2),
        ("t [µs]", ("0", "100"), 0.0001),
        ("time", ("2027-01-04T10:00:00Z", "2027-01-04T10:00:00.010Z"), 0.01),
    ],
)
def test_the_unit_of_time_is_named_or_follows_from_the_rate(title, times, seconds):
    pen = parse(f"X (px),Y (px),{title}\n1,1,{times[0]}\n2,2,{times[1]}\n")
    assert pen.duration == pytest.approx(seconds, abs=1e-6)


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        ("pen_down", "true true false true true", [0, 0, -1, 1, 1]),
        ("pen up", "0 0 1 0 0", [0, 0, -1, 1, 1]),
        ("pressure", "3 4 0 5 6", [0, 0, -1, 1, 1]),
        ("pressure", "0 0 0 0 0", [0, 0, 0, 0, 1]),
        ("stroke", "7 7 -1 9 3", [0, 0, -1, 1, 2]),
        ("button", "0 1 0 1 1", [0, 0, 1, 1, 1]),
        ("button", "1 0 0 0 1", [0, -1, -1, -1, 1]),
        ("remark", "a b c d e", [0, 0, 0, 0, 1]),
    ],
)
def test_csv_finds_the_lifts(column, values, expected):
    rows = zip(range(5), (0, 10, 20, 30, 300), values.split(), strict=True)
    text = f"x,y,t,{column}\n" + "".join(f"{x},0,{t},{value}\n" for x, t, value in rows)
    assert parse(text).stroke.tolist() == expected


def test_a_row_of_units_is_passed_over():
    assert points(parse("x;y;t\nmm;mm;ms\n1;\N{MINUS SIGN}2;0\n")) == [[[1, -2]]]


@pytest.mark.parametrize(
    "text", ["x,y\n1,2\n3,4\n", "x,y,t\n1,2,0\n3,4,0\n", "x,y,t\n1,2,\n3,4,\n"]
)
def test_ink_without_a_running_clock_is_a_scan_that_keeps_its_strokes(text):
    scan = parse(text)
    assert isinstance(scan, Scan)
    assert points(scan) == [[[1, 2], [3, 4]]]
    assert (scan.pixels.min(), scan.pixels.max()) == (0, 255)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SVC[:-27], "truncated: it declares 4 points and holds 3"),
        (SVC[:-12], "truncated: line 5 has 4 of 7 values"),
        (SVC[:6], "truncated: it declares 4 points and holds 0"),
        (HWR[:-16], "truncated: it declares 5 points and holds 4"),
        (CSV[:-10], "truncated: line 4"),
        (SVC + "1 2 9400 1 0 0 0", "extra rows"),
        (SVC.replace("510", "5l0"), "line 3: '5l0' is not a number"),
        (SVC.replace("510", "nan"), "line 3: 'nan' is not a number"),
        (SVC.replace("9300", "300"), "time runs backwards at point 4"),
        (CSV.replace("0.25", "#N/A"), "line 3, column pressure: '#N/A' is not a number"),
        (CSV.replace("4.5", ""), "line 3, column y: the value is missing"),
        (CSV.replace(".", ","), "line 2 has 8 values under 5 names"),
        ("x;y\n998;1\n1.002;2\n", "line 3, column x: '1.002' seems to have a thousands separator"),
        ("9 9 998\n9 9 1,002\n", "line 2, column 3: '1.002' seems to have a thousands separator"),
        ("x,y,t,time\n1,2,3,4\n", "two columns for time"),
        ("x,y,t\n", "no points"),
        ("5 5 0\n4 6 10\n6 5 20\n", "neither SVC nor HWR; name them"),
        ("x,y,t_s\n1,1,0\n2,2,601\n", "over the limit of 600 s"),
    ],
)
def test_a_bad_table_gets_the_cause(text, message):
    with pytest.raises(InputError, match=f"^sample.txt: .*{re.escape(message)}"):
        parse(text)
