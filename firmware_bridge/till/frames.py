"""STX, payload, ETX, LRC: finding frames in a stream of bytes. No I/O."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import reduce
from operator import xor

STX, ETX, ACK, NAK = 0x02, 0x03, 0x06, 0x15
MAX_PAYLOAD = 2048


class Signal(Enum):
    ACK = auto()
    NAK = auto()
    GARBLED = auto()  # A frame whose LRC is wrong.


def lrc(payload: bytes) -> int:
    return reduce(xor, payload, ETX)


def frame(payload: bytes) -> bytes:
    return bytes([STX, *payload, ETX, lrc(payload)])


class Deframer:
    """Payloads hold none of the four control bytes, so half a frame needs no timer to end it."""

    def __init__(self) -> None:
        self._payload: bytearray | None = None
        self._ended: bytes | None = None  # A payload whose LRC comes next.

    def feed(self, data: bytes) -> Iterator[bytes | Signal]:
        for byte in data:
            if (ended := self._ended) is not None:
                self._ended = None
                if byte == lrc(ended):
                    yield ended
                    continue
                yield Signal.GARBLED
                if byte != STX:  # An STX here may begin the next frame, after a lost LRC.
                    continue
            if byte == STX:
                self._payload = bytearray()
            elif byte in (ACK, NAK):
                self._payload = None
                yield Signal.ACK if byte == ACK else Signal.NAK
            elif self._payload is None:
                continue
            elif byte == ETX:
                self._ended, self._payload = bytes(self._payload), None
            elif len(self._payload) < MAX_PAYLOAD:
                self._payload.append(byte)
            else:
                self._payload = None
                yield Signal.GARBLED
