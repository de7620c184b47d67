"""signature_pad, InkML and SigString."""

import json

import pytest

from edgesig import InputError, Scan
from tests.formats.inks import parse, points

STROKES = [[{"x": 1, "y": 2, "time": 1.7e12}, {"x": 3, "y": 4, "time": 1.7e12 + 16}]]
STROKES += [[{"x": 5, "y": 6, "time": 1.7e12 + 40}]]
INK = [[[1, 2], [3, 4]], [[5, 6]]]
PLAIN = b"3\r\n2\r\n1 2\r\n3 4\r\n5 6\r\n0\r\n2\r\n".hex()
COMPRESSED = "02000200010002000202010005000600"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(STROKES),
        json.dumps([{"color": "black", "points": stroke} for stroke in STROKES], indent=2),
        json.dumps([{"points": [p | {"pressure": 0.5} for p in stroke]} for stroke in STROKES]),
        "\ufeffMy signature\r\n" + json.dumps([{"points": stroke} for stroke in STROKES]).upper(),
        json.dumps([[p | {"time": p["time"] / 1000} for p in stroke] for stroke in STROKES]),
    ],
    ids=["v2", "v3", "v4", "titled and upper case", "seconds"],
)
def test_signature_pad(text):
    pen = parse(text)
    assert points(pen) == INK
    assert pen.t == pytest.approx([0, 0.016, 0.04], abs=1e-6)
    assert pen.pressure is None


def test_signature_pad_without_times_is_a_scan():
    assert isinstance(parse('[[{"x": 1, "y": 2}, {"x": 3, "y": 4}]]'), Scan)


def inkml(body):
    return f'<?xml version="1.0"?>\n<ink xmlns="http://www.w3.org/2003/InkML">{body}</ink>'


def channels(*names):
    return "<traceFormat>" + "".join(f'<channel name="{n}"/>' for n in names) + "</traceFormat>"


def test_inkml_prefixes_stay_in_force():
    scan = parse(inkml("""<trace>10 20,'2'3,"1"-1,1-1,!5 0</trace>"""))
    assert isinstance(scan, Scan)
    assert points(scan) == [[[10, 20], [12, 23], [15, 25], [19, 26], [5, 27]]]


def test_timed_inkml_is_put_in_writing_order():
    traces = '<trace>300 6 5 9</trace><trace type="penUp">20 0 0 0</trace>'
    traces += "<traceGroup><trace>0 2 1 7, 10 4 3 8</trace></traceGroup>"
    pen = parse(inkml(channels("T", "Y", "X", "F") + traces))
    assert points(pen) == INK
    assert pen.t == pytest.approx([0, 0.01, 0.02, 0.3])
    assert pen.pressure.tolist() == [7, 8, 0, 9]


def test_inkml_traces_may_count_from_their_offsets():
    traces = '<trace>1 2 0, 3 4 10</trace><trace timeOffset="500">5 6 0</trace>'
    assert parse(inkml(channels(*"XYT") + traces)).t == pytest.approx([0, 0.01, 0.5])


def test_inkml_resolutions_keep_a_square_square():
    properties = "".join(
        f'<channelProperty channel="{name}" name="resolution" value="{steps}" units="1/cm"/>'
        for name, steps in (("X", 100), ("Y", 200))
    )
    source = f"{channels(*'XY')}<channelProperties>{properties}</channelProperties>"
    context = f'<context xml:id="c"><inkSource>{source}</inkSource></context>'
    trace = '<trace contextRef="#c">0 0, 100 200</trace>'
    assert points(parse(inkml(f"<definitions>{context}</definitions>{trace}"))) == [
        [[0, 0], [10, 10]]
    ]


@pytest.mark.parametrize(
    "text",
    [PLAIN, COMPRESSED, COMPRESSED + "0000", f"Topaz\r\n{PLAIN[:30].upper()}\r\n{PLAIN[30:]}\r\n"],
)
def test_sigstring(text):
    scan = parse(text)
    assert isinstance(scan, Scan)
    assert points(scan) == INK


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(STROKES)[:-9], "JSON is truncated"),
        ('{"name": "ada"}', "neither edgesig's nor signature_pad's"),
        ('[[{"x": 1, "y": 2, "time": 3}, {"x": 1, "y": 2}]]', "point 2 has no time"),
        ('[{"compositeOperation": "destination-out", "points": []}]', "rubbed out"),
        (inkml("<trace>1 2</trace>")[:-9], "XML is truncated"),
        (inkml("<trace>1 2, * 3</trace>"), r"holds '\*'"),
        (inkml("<trace>1 2, 3</trace>"), "does not fit the 2 channels"),
        (inkml('<trace contextRef="#c">1 2</trace>'), "does not define"),
        (inkml('<context xml:id="c" contextRef="#c"/>'), "nest too deeply"),
        ('<!DOCTYPE ink [<!ENTITY a "1 2">]><ink><trace>&a;</trace></ink>', "entities"),
        ("<svg/>", "save a drawing as PNG"),
        (PLAIN[:-6], "SigString is truncated"),
        (COMPRESSED[:-1], "SigString is truncated"),
        ("9F" * 64, "encrypted"),
    ],
)
def test_a_bad_document_gets_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)
