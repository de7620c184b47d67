import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.devices import DeviceError
from firmware_bridge.till.frames import ACK, ETX, MAX_PAYLOAD, NAK, STX, Deframer, Signal, frame
from firmware_bridge.till.seal import read_key, seal
from firmware_bridge.till.wire import BACKLOG, Wire

KEY = bytes(range(16))
keys = pytest.mark.parametrize("key", [None, KEY])


def from_till(body, key=None):
    return frame(seal(body, "T", key))


def test_the_lrc_covers_the_payload_and_etx():
    assert frame(b"AB") == bytes([STX, 0x41, 0x42, ETX, 0x41 ^ 0x42 ^ ETX])


@pytest.mark.parametrize("control", [STX, ETX, ACK, NAK])
def test_an_lrc_may_equal_a_control_byte(control):
    payload = bytes([0x40, 0x40 ^ ETX ^ control])
    assert frame(payload)[-1] == control
    assert list(Deframer().feed(frame(payload) * 2)) == [payload, payload]


@given(st.binary(max_size=200) | st.lists(st.sampled_from([STX, ETX, ACK, NAK, 65])).map(bytes))
def test_after_any_noise_a_frame_gets_through_by_its_first_resend(noise):
    wire = Wire("D", None, 9600)
    assert wire.receive(noise) == []
    bytewise = [wire.receive(bytes([byte])) for byte in from_till(b"status") * 2]
    assert bytewise[-1] == [b"status"]


def test_half_a_frame_does_not_cost_the_next_one():
    whole = from_till(b"status")
    for cut in range(len(whole)):
        assert Wire("D", None, 9600).receive(whole[:cut] + whole) == [b"status"], cut


def test_an_endless_frame_is_refused_at_the_limit():
    assert list(Deframer().feed(bytes([STX]) + b"x" * (MAX_PAYLOAD + 1))) == [Signal.GARBLED]


@keys
def test_damage_that_the_lrc_misses_is_refused(key):
    swapped = from_till(b"amount=19", key).replace(b"19", b"91")
    assert list(Deframer().feed(swapped)) != [Signal.GARBLED]
    wire = Wire("D", key, 9600)
    assert wire.receive(swapped) == []
    assert wire.outgoing(0) == bytes([NAK])


@keys
def test_a_frame_sent_back_to_its_sender_is_refused(key):
    wire = Wire("D", key, 9600)
    wire.send(b"result")
    assert wire.receive(wire.outgoing(0)) == []


@pytest.mark.parametrize("other", [None, bytes(16)])
def test_a_frame_without_the_key_is_refused(other):
    assert Wire("D", KEY, 9600).receive(from_till(b"status", other)) == []


def test_a_frame_is_sent_four_times_and_then_given_up():
    wire = Wire("T", None, 9600)
    wire.send(b"first")
    wire.send(b"second")
    sent = [wire.outgoing(now) for now in (0, 0.9, 2, 4, 6, 8)]
    first = from_till(b"first")
    assert sent == [first, b"", first, first, first, from_till(b"second")]


def test_a_nak_brings_the_resend_forward_and_an_ack_ends_it():
    wire = Wire("T", None, 9600)
    wire.send(b"status")
    sent = wire.outgoing(0)
    wire.receive(bytes([NAK]))
    assert wire.outgoing(0.1) == sent
    wire.receive(bytes([ACK, ACK]))
    assert (wire.due, wire.outgoing(9)) == (None, b"")


def test_a_slow_line_gets_time_to_carry_the_frame():
    wire = Wire("T", None, 1200)
    wire.send(b"x" * 600)
    wire.outgoing(0)
    assert wire.outgoing(5.9) == b""


def test_frames_for_a_till_that_is_gone_do_not_pile_up():
    wire = Wire("T", None, 9600)
    for number in range(100):
        wire.send(b"%d" % number)
    assert wire.outgoing(0) == from_till(b"%d" % (100 - BACKLOG))


@pytest.mark.parametrize("text", ["{}", "\ufeff{}\r\n", "\n {} \n\n"])
def test_a_key_file_reads_however_it_was_saved(tmp_path, text):
    (tmp_path / "key").write_text(text.format(KEY.hex().upper()), newline="")
    assert read_key(tmp_path / "key") == KEY


@pytest.mark.parametrize("data", [b"", b"abcd", b"password" * 8, KEY.hex().encode("utf-16")])
def test_a_weak_or_unreadable_key_is_refused(tmp_path, data):
    (tmp_path / "key").write_bytes(data)
    with pytest.raises(DeviceError, match="hex digits"):
        read_key(tmp_path / "key")
