import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.devices import Offline, Online
from firmware_bridge.pads.open import open_pad
from firmware_bridge.pads.settings import PadSettings
from firmware_bridge.pads.topaz import TopazStream
from tests.firmware_bridge.bench import running, strokes
from tests.waiting import until


def position(x, y, contact, kind=0):
    return bytes([0xC0 | kind << 2 | contact, x & 127, x >> 7, y & 127, y >> 7])


PRESSURE = bytes([0xDD, 0, 0, 0x7F, 0x07])
STROKE = position(1000, 500, 1) + position(1010, 505, 1, kind=1) + position(1020, 510, 1, kind=4)
POINTS = [[(1000, 500), (1010, 505), (1020, 510)]]


def points(events):
    return [[(round(s.x * 4095), round(s.y * 4095)) for s in run] for run in strokes(events)]


@pytest.mark.parametrize("size", [1, 3, 100])
def test_packets_read_in_any_pieces_among_noise_and_other_packets(size):
    noise = b"\x12\x34\xc1\x01" + position(9, 9, 1, kind=2) + position(4095, 4095, 1)
    data = noise + position(990, 500, 0) + PRESSURE + STROKE + position(4095, 4095, 0)
    stream = TopazStream(PadSettings())
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    samples = [sample for piece in pieces for sample in stream.feed(piece, 1.0)]
    assert points(samples) == POINTS
    assert [(s.contact, s.pressure) for s in samples] == [(False, 0), *[(True, 1)] * 3, (False, 0)]


def test_a_batch_is_spread_over_the_time_that_it_took_to_send():
    times = [sample.t for sample in TopazStream(PadSettings()).feed(STROKE, 1.0)]
    assert times == pytest.approx([1 - 110 / 19200, 1 - 55 / 19200, 1])


@given(st.binary(max_size=200))
def test_after_any_noise_the_next_stroke_is_whole(noise):
    stream = TopazStream(PadSettings())
    stream.feed(noise + position(900, 500, 0), 1.0)
    assert points(stream.feed(STROKE, 2.0)) == POINTS


async def test_an_unplug_ends_the_stroke_and_the_pad_returns(cable):
    async with running(open_pad(PadSettings(kind="topaz", device=cable.path))) as events:
        await events.reach(Offline)
        for turn in (1, 2):
            cable.plug()
            await events.reach(*[Offline, Online] * turn)
            cable.write(STROKE)
            await until(lambda turn=turn: points(events) == POINTS * turn)
            cable.unplug()
            await events.reach(*[Offline, Online] * turn, Offline)
            assert not events[-2].contact
