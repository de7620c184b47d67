import itertools
import json
import math
import re
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.pads.evemu import format_description, format_events, parse, read_recording
from tests.firmware_bridge.bench import strokes
from tests.firmware_bridge.pads.screens import PEN, SCREEN, frames, thousandths

EVENTS = format_events(frames("pen=1 x=100 y=50 | touch=1 pressure=50 | x=110 | touch=0"))
TEXT = format_description(PEN) + EVENTS
INK = [[(100, 50), (110, 50)]]


@pytest.fixture(scope="module")
def recordings(shared):
    folder = shared / "data/evdev"
    found = []
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        parts = filter(None, (expected["description_file"], name))
        text = "".join((folder / part).read_text("utf-8") for part in parts)
        found.append((name, expected, text, read_recording(text)))
    assert len(found) >= 21
    return found


def test_every_one_finger_recording_reads_as_expected(recordings):
    for name, expected, text, samples in recordings:
        if (expected["max_fingers"] or 1) > 1:
            continue
        written = strokes(samples)
        assert [len(stroke) for stroke in written] == expected["frames_per_stroke"], name
        if expected["hover_frames"]:
            assert sum(not s.contact for s in samples) == expected["hover_frames"], name
        if not (ink := [sample for stroke in written for sample in stroke]):
            continue

        across, down = (high - low for low, high in expected["axis_range"])
        x_per_mm, y_per_mm = (resolution or 1 for resolution in expected["resolution"])
        width, height = (max(s[i] for s in ink) - min(s[i] for s in ink) for i in (1, 2))
        assert width * across == pytest.approx(expected["width"]), name
        assert height * across * y_per_mm / x_per_mm == pytest.approx(expected["height"]), name
        assert all(0 <= s.y <= down / across * x_per_mm / y_per_mm for s in ink), name

        pressures = {sample.pressure for sample in ink}
        assert (len(pressures) > 1) == expected["pressure"], name
        if expected["pressure"]:
            axis = parse(text)[0][0x18]
            limits = [axis.fraction(value) for value in expected["pressure_range"]]
            assert [min(pressures), max(pressures)] == limits, name
        if steps := [b.t - a.t for stroke in written for a, b in itertools.pairwise(stroke)]:
            assert median(steps) * 1000 == pytest.approx(expected["median_frame_ms"], abs=0.1), name


def test_with_several_fingers_one_is_followed_and_never_jumps(recordings):
    several = [recording for recording in recordings if (recording[1]["max_fingers"] or 1) > 1]
    assert len(several) >= 6
    for name, expected, _, samples in several:
        written = strokes(samples)
        assert len(written) >= expected["strokes"], name
        assert sum(map(len, written)) > expected["contact_frames"] / 2, name
        steps = (math.dist(a[1:3], b[1:3]) for run in written for a, b in itertools.pairwise(run))
        assert max(steps) < 0.03, name


def test_events_without_their_description_give_the_same_strokes(recordings):
    for name, expected, text, samples in recordings:
        if expected["description_file"]:
            bare = read_recording(re.sub(r"(?m)^[^E].*\n", "", text))
            assert [s.contact for s in bare] == [s.contact for s in samples], name


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", " \n\n  "),
        TEXT.replace(" ", "\t"),
        TEXT.upper(),
        TEXT.lower(),
        TEXT.rstrip(),
        format_description(PEN) + format_events(frames("x=9 y=9 left=1 | left=0")) + EVENTS,
        TEXT + "E: 0.04 00",
        TEXT + "E",
        TEXT.replace("\n", "\t# comment: E: 1\n"),
        "Available devices:\n/dev/input/event3:\tpen\nSelect the device [0-3]: 3\n" + TEXT,
        "\ufeff" + format_description(PEN) + "\ufeffA title\n" + EVENTS,
        re.sub(r"E: 0\.", "E: 1370598511.", TEXT),
    ],
    ids=range(14),
)
def test_files_as_people_save_them(saved):
    assert thousandths(strokes(read_recording(saved))) == INK


@pytest.mark.parametrize("step", [-3600, 3600])
def test_setting_the_clock_in_mid_stroke_leaves_no_gap(step):
    events = frames("x=100 y=50 touch=1 | x=110 | x=120 | touch=0")
    stepped = [e._replace(t=1e9 + e.t + step * (e.t > 0.015)) for e in events]
    times = [s.t for s in read_recording(format_description(PEN) + format_events(stepped))]
    assert times == pytest.approx([0, 0.01, 0.02, 0.03], abs=0.003)


def test_a_palm_is_left_out_and_a_stroke_cut_off_by_the_end_is_ended():
    script = "id=1 mx=900 my=400 touch=1 | mx=905 | tool=2 | slot=1 id=2 mx=100 my=50 | mx=110"
    samples = read_recording(format_description(SCREEN) + format_events(frames(script)))
    assert thousandths(strokes(samples)) == INK
    assert not samples[-1].contact


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EVENTS + "E: 0.1 0000 0003 0000\n", "line 12: the kernel dropped events"),
        ("E: 0.1 0003 0000 12x\n" + EVENTS, "line 1: expected `E: "),
        (EVENTS + "rubbish\n" + EVENTS, "line 12: expected `E: "),
        ("A: 00 0\n" + EVENTS, "line 1: expected `A: "),
        (EVENTS + "E: 0.1 0003 002f 9999\n", "line 12: no screen has"),
        (format_description(PEN), "no events"),
        ("E: 0.1 0001 001e 0001\nE: 0.1 0000 0000 0000\n", "not a pen or a touchscreen"),
    ],
    ids=range(7),
)
def test_bad_recordings_get_a_reason(text, message):
    with pytest.raises(ValueError, match=message):
        read_recording(text)


@given(st.lists(st.tuples(st.integers(0, len(TEXT)), st.text("0123456789af-. \n:#EA", max_size=3))))
def test_a_damaged_recording_reads_or_is_refused(edits):
    text = TEXT
    for at, new in edits:
        text = text[:at] + new + text[at + 1 :]
    try:
        samples = read_recording(text)
    except ValueError as error:
        assert re.match("line |there are no|the device has no", str(error))
    else:
        assert all(a.t <= b.t and math.isfinite(a.x + a.y) for a, b in itertools.pairwise(samples))
