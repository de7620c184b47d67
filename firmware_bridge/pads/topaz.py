"""Topaz serial pads. Their packets become kernel events, so the one decoder serves them too."""

import re
import time
from collections.abc import Callable, Sequence

import serial

from firmware_bridge.devices import Dropped, Offline, Online, PadEvent, PenSample
from firmware_bridge.pads import codes
from firmware_bridge.pads.codes import Axis, Description, Event
from firmware_bridge.pads.decoder import Decoder
from firmware_bridge.pads.settings import PadSettings
from firmware_bridge.serial_port import SerialPort

PACKET = re.compile(rb"[\x80-\xff][\x00-\x7f]{4}")  # Only a first byte has its top bit set.
PACKET_BYTES = 5
BITS_PER_BYTE = 11  # With start, parity and stop bits.
POSITION_TYPES, PRESSURE_TYPE = (0, 1, 4), 7
NOWHERE = 4095
DEVICE = Description(
    axes={
        codes.ABS_X: Axis(0, NOWHERE),
        codes.ABS_Y: Axis(0, NOWHERE),
        codes.ABS_PRESSURE: Axis(0, 1023),
    }
)


def topaz_port(device: str | None, baud: int) -> SerialPort:
    return SerialPort(device or "", baud, parity=serial.PARITY_ODD)


def packet_events(packet: bytes, t: float) -> list[Event]:
    status, b1, b2, b3, b4 = packet
    kind = status >> 2 & 7
    if kind == PRESSURE_TYPE:
        return [Event(t, codes.EV_ABS, codes.ABS_PRESSURE, (b4 & 7) << 7 | b3)]
    if kind not in POSITION_TYPES:
        return []
    x, y = (b2 & 31) << 7 | b1, (b4 & 31) << 7 | b3
    contact, placed = status & 1, (x, y) != (NOWHERE, NOWHERE)
    if contact and not placed:
        return []
    position = [Event(t, codes.EV_ABS, codes.ABS_X, x), Event(t, codes.EV_ABS, codes.ABS_Y, y)]
    return [
        *(position if placed else []),
        Event(t, codes.EV_KEY, codes.BTN_TOOL_PEN, placed and status >> 6 & 1),
        Event(t, codes.EV_KEY, codes.BTN_TOUCH, contact),
        Event(t, codes.EV_SYN, codes.SYN_REPORT, 0),
    ]


class TopazStream:
    """Bytes in, samples out."""

    def __init__(self, settings: PadSettings) -> None:
        self.decoder = Decoder(DEVICE, settings)
        self._byte_seconds = BITS_PER_BYTE / settings.baud
        self._tail = b""
        self._t = 0.0

    def feed(self, data: bytes, arrival: float) -> list[PenSample | Dropped]:
        data = self._tail + data
        self._tail = data[1 - PACKET_BYTES :]
        events = []
        for packet in PACKET.finditer(data):
            # USB adapters deliver in batches: the bytes after a packet tell how old it is.
            self._t = max(self._t, arrival - (len(data) - packet.end()) * self._byte_seconds)
            events += packet_events(packet[0], self._t)
        return self.decoder.feed(events)


class TopazPad:
    def __init__(self, settings: PadSettings) -> None:
        self._settings = settings

    async def run(self, emit: Callable[[Sequence[PadEvent]], None]) -> None:
        stream = TopazStream(self._settings)

        def on_data(data: bytes) -> None:
            if samples := stream.feed(data, time.monotonic()):
                emit(samples)

        def on_state(state: Online | Offline) -> None:
            nonlocal stream
            if isinstance(state, Online):
                stream = TopazStream(self._settings)
                emit([Online(f"Topaz pad on {state.name}", stream.decoder.aspect)])
            else:
                emit([*stream.decoder.lift(time.monotonic()), state])

        await topaz_port(self._settings.device, self._settings.baud).run(on_data, on_state)
