import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.devices import Dropped, PenSample
from firmware_bridge.pads import codes
from firmware_bridge.pads.codes import Axis, Event, State
from firmware_bridge.pads.decoder import Decoder, Palm, lean
from firmware_bridge.pads.settings import PadSettings
from firmware_bridge.pads.surface import native_aspect
from tests.firmware_bridge.bench import strokes
from tests.firmware_bridge.pads.screens import CODES, PEN, SCREEN, device, frames, thousandths


def decode(description, script, **settings):
    return Decoder(description, PadSettings(**settings)).feed(frames(script))


def ink(description, script, **settings):
    return thousandths(strokes(decode(description, script, **settings)))


def test_a_pen_hovers_writes_and_lifts_where_it_was_last_seen():
    script = "pen=1 x=100 y=50 pressure=9 | touch=1 pressure=50 | x=110 | touch=0 pen=0 x=0 y=0"
    assert decode(PEN, script) == [
        PenSample(0.00, pytest.approx(0.10), pytest.approx(0.05), False, 0.0),
        PenSample(0.01, pytest.approx(0.10), pytest.approx(0.05), True, 0.5),
        PenSample(0.02, pytest.approx(0.11), pytest.approx(0.05), True, 0.5),
        PenSample(0.03, pytest.approx(0.11), pytest.approx(0.05), False, 0.0),
    ]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("eraser=1 x=9 y=9 touch=1 | x=20 | touch=0", []),
        ("x=300 y=9 touch=1 | x=0 y=0 | x=310 y=9 | touch=0", [[(300, 9), (300, 9), (310, 9)]]),
        ("touch=1 | x=300 y=9 | touch=0", [[(300, 9)]]),
        ("x=5 y=4 touch=1 | x=0 y=0 | touch=0", [[(5, 4), (0, 0)]]),
        ("x=5 y=4 left=1 | left=0 | x=7 left=1 | left=0", [[(5, 4)], [(7, 4)]]),
        ("x=5 y=4 touch=1 | touch=0 | left=1 | left=0", [[(5, 4)]]),
    ],
    ids=["eraser", "false 0,0", "late position", "true 0,0", "BTN_LEFT", "a button beside the tip"],
)
def test_single_pointer_quirks(script, expected):
    assert ink(PEN, script) == expected


def test_a_live_panel_that_declares_one_pair_of_axes_and_sends_another():
    small, large = Axis(42, 1981), Axis(0, 4000)
    decoder = Decoder(device("panel", "touch", x=small, y=small, z=large, rx=large), PadSettings())
    decoder.resume(State(values={codes.ABS_X: 0, codes.ABS_Y: 0, codes.ABS_RX: 1000}))
    decoded = decoder.feed(frames("| touch=1 z=2000 | rx=1200 | touch=0"))
    assert thousandths(strokes(decoded)) == [[(500, 250), (500, 300)]]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (
            "id=1 mx=10 my=10 touch=1 | slot=1 id=2 mx=900 my=400 | slot=0 id=-1 | slot=1 mx=910",
            [[(10, 10), (10, 10)]],
        ),
        (
            "id=1 mx=10 my=10 touch=1 | slot=1 id=2 mx=900 my=400 | slot=0 id=-1 | id=3 mx=30",
            [[(10, 10), (10, 10)], [(30, 10)]],
        ),
        ("id=1 mx=10 my=10 touch=1 | id=2 mx=900", [[(10, 10)], [(900, 10)]]),
        ("id=1 tool=2 mx=900 my=400 touch=1 | slot=1 id=2 mx=10 my=10", [[(10, 10)]]),
        ("id=1 tool=2 mx=900 my=400 touch=1 | tool=0 | mx=910", []),
        ("id=1 mx=10 my=10 distance=1 | mx=20 distance=0 | distance=1", [[(20, 10)]]),
        (
            "mx=10 my=10 next | mx=900 my=9 next mx=20 my=10 next | mx=30 my=10 next mx=890 my=9 "
            "next | mx=880 my=9 next | next",
            [[(10, 10), (20, 10), (30, 10)]],
        ),
        ("mx=10 my=10 next | mx=900 my=10 next", [[(10, 10)], [(900, 10)]]),
        (
            "id=4 mx=10 my=10 next | id=5 mx=10 my=10 next id=4 mx=60 my=10 next",
            [[(10, 10), (60, 10)]],
        ),
    ],
    ids=[
        "a second finger outlasts the first",
        "a resting finger does not block the next stroke",
        "a slot is reused without a lift",
        "a palm lands first",
        "a palm stays a palm",
        "a hovering finger",
        "protocol A in any order",
        "protocol A swaps fingers",
        "protocol A with ids",
    ],
)
def test_one_finger_is_followed(script, expected):
    assert ink(SCREEN, script) == expected


def test_a_touch_that_turns_out_to_be_a_palm_is_taken_back():
    *_, lift, palm = decode(SCREEN, "id=1 mx=900 my=400 touch=1 | mx=905 | tool=2 | mx=910")
    assert (lift.contact, palm) == (False, Palm())


def test_only_touches_that_start_in_the_signing_area_are_ink():
    button = "id=1 mx=100 my=100 touch=1 | mx=700 my=300"
    signing = "slot=1 id=2 mx=750 my=375 | mx=400 | id=-1"
    area = (0.5, 0.5, 0.5, 0.5)
    assert ink(SCREEN, f"{button} | {signing}", area=area) == [[(500, 250), (-200, 250)]]
    assert decode(PEN, "pen=1 x=100 y=100 | touch=1 | x=700 y=300 | pen=0 touch=0", area=area) == []


@pytest.mark.parametrize(
    ("settings", "position", "aspect"),
    [
        ({}, (100, 100), 0.5),
        ({"rotation": 90}, (800, 200), 2),
        ({"rotation": 180}, (900, 400), 0.5),
        ({"rotation": 270}, (200, 1800), 2),
        ({"flip_x": True}, (900, 100), 0.5),
        ({"flip_y": True}, (100, 400), 0.5),
        ({"rotation": 90, "flip_x": True}, (200, 200), 2),
        ({"size_mm": (100, 75)}, (100, 150), 0.75),
        ({"rotation": 90, "area": (0.5, 0, 0.5, 0.25)}, (600, 400), 1),
    ],
)
def test_rotation_flips_and_size(settings, position, aspect):
    assert ink(PEN, "x=100 y=100 touch=1", **settings) == [[position]]
    assert Decoder(PEN, PadSettings(**settings)).aspect == pytest.approx(aspect)


@pytest.mark.parametrize(
    ("resolutions", "aspect"),
    [((55, 98), 55 / 98), ((0, 0), 1), ((0, 1), 1), ((1, 2), 1), ((20, 900), 1), ((-5, 9), 1)],
)
def test_resolution_is_used_only_if_it_is_believable(resolutions, aspect):
    assert native_aspect(*(Axis(0, 32767, r) for r in resolutions)) == pytest.approx(aspect)


@pytest.mark.parametrize(
    ("axis", "value"),
    [(Axis(-64, 63, 57), 30), (Axis(0, 127), 94), (Axis(-9000, 9000, 5730), 3000)],
)
def test_tilt_is_in_degrees(axis, value):
    assert lean(axis, value) == pytest.approx(30, abs=0.2)


def test_after_lost_events_nothing_is_read_until_the_state_is_known_again():
    decoder = Decoder(PEN, PadSettings())
    first, dropped = decoder.feed(frames("x=10 y=10 touch=1 | dropped x=500 | x=510"))
    assert (first.contact, dropped, decoder.lost) == (True, Dropped(), True)
    decoder.resume(State())  # The lift was among the lost events.
    assert [sample.contact for sample in decoder.feed(frames(""))] == [False]


ANY_EVENT = st.tuples(
    st.sampled_from([*CODES.values(), *[(codes.EV_SYN, codes.SYN_REPORT)] * 8]),
    st.integers(-1, 3) | st.integers(-(2**31), 2**31),
)


@given(st.sampled_from([PEN, SCREEN]), st.lists(ANY_EVENT, min_size=30, max_size=200))
def test_any_events_give_finite_samples_and_strokes_that_end(description, events):
    decoder = Decoder(description, PadSettings())
    decoded = decoder.feed(Event(t, *code, value) for t, (code, value) in enumerate(events))
    samples = [s for s in [*decoded, *decoder.lift(len(events))] if isinstance(s, PenSample)]
    assert all(math.isfinite(s.x + s.y) and 0 <= (s.pressure or 0) <= 1 for s in samples)
    assert not (samples and samples[-1].contact)
