"""The BNO085 in UART-RVC mode: 100 Hz, with acceleration and no turn rates."""

import struct

from firmware_bridge.imus.parser import Framer, Reading

# Header, index, yaw, pitch, roll (0.01 degrees), acceleration (mg), reserved, checksum.
FRAME = struct.Struct("<2xB3h3h3xx")


def framer() -> Framer:
    return Framer(rb"\xaa\xaa", _measure)


def _measure(buffer: bytes, at: int) -> int | None:
    end = at + FRAME.size
    if end > len(buffer):
        return None
    return FRAME.size if sum(buffer[at + 2 : end - 1]) & 0xFF == buffer[end - 1] else 0


class Bno085Parser:
    def __init__(self) -> None:
        self._framer = framer()
        self._number = 0

    def feed(self, data: bytes) -> list[Reading]:
        readings = []
        for _, frame in self._framer.feed(data):
            index, _, _, _, x, y, z = FRAME.unpack(frame)
            self._number += (index - self._number - 1) % 256 + 1
            readings.append(Reading(self._number, (x / 1000, y / 1000, z / 1000)))
        return readings
