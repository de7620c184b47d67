import asyncio

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesig.service.web.browser_pad import Batch, BrowserPad, Point
from firmware_bridge.devices import Dropped, Offline, Online, PenSample

PAGE, OTHER = object(), object()


def attached():
    pad, events = BrowserPad(), []
    pad._emit = events.extend
    pad.attach(PAGE)
    events.clear()
    return pad, events


def batch(turn, *times, contact=True, sent=None):
    return Batch(turn, sent or times[-1], [Point(t, 0.5, 0.2, contact) for t in times])


async def test_it_is_online_only_while_a_page_is_attached():
    pad, events = BrowserPad(), []
    task = asyncio.create_task(pad.run(events.extend))
    await asyncio.sleep(0)
    pad.attach(PAGE)
    pad.attach(OTHER)
    pad.detach(PAGE)
    assert [type(event) for event in events] == [Offline, Online]
    pad.detach(OTHER)
    assert [type(event) for event in events] == [Offline, Online, Offline]
    task.cancel()


@given(st.lists(st.floats(0, 2), min_size=2, max_size=20))
def test_network_delays_leave_the_rhythm_alone(delays):
    pad, events = attached()
    for n, delay in enumerate(delays):
        written = 7 + n * 0.016
        pad.receive(PAGE, batch(1, written), turn=1, now=5000 + written + delay)
    assert [event.t - events[0].t for event in events] == pytest.approx(
        [n * 0.016 for n in range(len(delays))], abs=1e-9
    )


def test_the_quickest_message_sets_the_clock():
    pad, events = attached()
    pad.receive(PAGE, batch(1, sent=10), turn=1, now=110.001)
    pad.receive(PAGE, batch(1, 12), turn=1, now=112.9)
    assert events[0].t == pytest.approx(112.001)


def test_a_tablet_that_slept_gets_a_new_offset_in_the_next_turn():
    pad, events = attached()
    pad.receive(PAGE, batch(1, 10, contact=False), turn=1, now=110)
    pad.receive(PAGE, batch(2, 11), turn=2, now=900)
    assert events[-1].t == 900


def test_ink_for_another_turn_or_from_another_page_never_counts():
    pad, events = attached()
    pad.receive(PAGE, batch(1, 10), turn=2, now=110)
    pad.receive(PAGE, batch(3, 10), turn=2, now=110)
    pad.receive(OTHER, batch(2, 10), turn=2, now=110)
    assert events == []


def test_a_stroke_left_open_is_lifted_before_the_next_turn():
    pad, events = attached()
    pad.receive(PAGE, batch(1, 10), turn=1, now=110)
    pad.receive(PAGE, batch(2, 20), turn=2, now=120)
    assert [(event.t, event.contact) for event in events] == [
        (110, True),
        (110, False),
        (120, True),
    ]


@pytest.mark.parametrize(
    ("upset", "told"),
    [
        (lambda pad: pad.attach(OTHER), Dropped),
        (lambda pad: pad.detach(PAGE), Offline),
        (lambda pad: pad.receive(PAGE, Batch(1, 11, [], lost=True), turn=1, now=111), Dropped),
    ],
)
def test_half_a_signature_is_never_passed_off_as_a_whole_one(upset, told):
    pad, events = attached()
    pad.receive(PAGE, batch(1, 10), turn=1, now=110)
    upset(pad)
    assert [type(event) for event in events] == [PenSample, told, PenSample]
    assert not events[-1].contact


numbers = st.floats(-2, 2) | st.floats(0, 1) | st.floats() | st.integers()


@given(st.lists(st.tuples(numbers, numbers, numbers, st.booleans(), st.none() | numbers)), numbers)
def test_any_batch_is_refused_or_gives_finite_samples_in_order(points, sent):
    pad, events = attached()
    text = msgspec.json.encode({"event": "ink", "turn": 1, "sent": sent, "points": points})
    try:
        decoded = msgspec.json.decode(text, type=Batch)
    except msgspec.DecodeError:
        return
    pad.receive(PAGE, decoded, turn=1, now=100)
    assert [event.t for event in events] == sorted(event.t for event in events)
    assert all(abs(event.t) < 1e11 and abs(event.x) <= 100 for event in events)
