"""WitMotion sensors: both kinds of frame, and setting one up for 100 Hz."""

import asyncio
import struct
import time

from firmware_bridge.imus.parser import Framer, Reading
from firmware_bridge.serial_port import SerialPort

ACCELERATION, TURN_RATES, COMBINED = 0x51, 0x52, 0x61
SHORT, LONG = 11, 20  # Bytes in a frame of one quantity, and in a combined one.
G, DEGREES = 16 / 32768, 2000 / 32768  # In one count.
VECTOR = struct.Struct("<3h")

UNLOCK = b"\xff\xaa\x69\x88\xb5"
SEND_MOTION_ONLY = b"\xff\xaa\x02\x06\x00"  # The other frames could overfill the line.
SEND_AT_100_HZ = b"\xff\xaa\x03\x09\x00"
SAVE = b"\xff\xaa\x00\x00\x00"
BAUD_CODES = {9600: 2, 115200: 6, 57600: 5, 230400: 7, 38400: 4, 19200: 3, 4800: 1}
COMMAND_SECONDS = 0.15
LISTEN_SECONDS = 0.3
FULL_RATE, LOWEST_RATE = 75, 20  # Samples a second, as measured over that short time.


def framer() -> Framer:
    return Framer(rb"\x55[\x50-\x5f\x61]", _measure)


def _measure(buffer: bytes, at: int) -> int | None:
    if buffer[at + 1] == COMBINED:  # No checksum, so the next frame's header must vouch for it.
        if at + LONG + 2 > len(buffer):
            return None
        return LONG if buffer.startswith(buffer[at : at + 2], at + LONG) else 0
    end = at + SHORT
    if end > len(buffer):
        return None
    return SHORT if sum(buffer[at : end - 1]) & 0xFF == buffer[end - 1] else 0


def _vector(frame: bytes, at: int, scale: float) -> tuple[float, ...]:
    x, y, z = VECTOR.unpack_from(frame, at)
    return x * scale, y * scale, z * scale


class WitMotionParser:
    def __init__(self) -> None:
        self._framer = framer()
        self._previous = b""  # The last frame, if nothing has come since.
        self._end = 0
        self._number = 0
        self._sample_at = 0
        self._cycle = 0  # Bytes from one sample to the next, by which lost ones are counted.
        self._unbroken = False

    def feed(self, data: bytes) -> list[Reading]:
        readings = []
        for offset, frame in self._framer.feed(data):
            if offset != self._end:
                self._previous, self._unbroken = b"", False
            if frame[1] == COMBINED:
                values = _vector(frame, 2, G) + _vector(frame, 8, DEGREES)
                readings.append(Reading(self._count(offset), values, held=1))
            elif frame[1] == TURN_RATES and self._previous and self._previous[1] == ACCELERATION:
                values = _vector(self._previous, 2, G) + _vector(frame, 2, DEGREES)
                readings.append(Reading(self._count(offset), values))
            self._previous, self._end = frame, offset + len(frame)
        return readings

    def _count(self, offset: int) -> int:
        distance = offset - self._sample_at
        if self._unbroken:
            self._cycle = distance
        self._number += max(1, round(distance / self._cycle)) if self._cycle else 1
        self._sample_at, self._unbroken = offset, True
        return self._number


class WitMotionSetup:
    """Finds the sensor at any speed, and moves it to ours and to 100 Hz if it is not there."""

    def __init__(self, port: SerialPort, baud: int) -> None:
        self._port, self._baud = port, baud
        self._tried: set[int] = set()  # Saving wears the sensor's flash, so it is not repeated.

    async def problem(self) -> str | None:
        """Set the sensor up. Returns what is wrong if it still cannot be used."""
        for baud in dict.fromkeys([self._baud, *BAUD_CODES]):
            if rate := await self._rate_at(baud):
                break
        else:
            return "is silent at every speed: check its wiring, and `kind` under [imu]"
        if (baud != self._baud or rate < FULL_RATE) and baud not in self._tried:
            self._tried.add(baud)
            await self._configure(baud)
            baud, rate = self._baud, await self._rate_at(self._baud)
        if baud != self._baud or rate < LOWEST_RATE:
            return "has not taken up 100 Hz: switch it off and on, and check that its RX is wired"
        return None

    async def _rate_at(self, baud: int) -> float:
        self._port.set_baud(baud)
        self._port.read_waiting()
        began = time.monotonic()
        await asyncio.sleep(LISTEN_SECONDS)
        readings = WitMotionParser().feed(self._port.read_waiting())
        return len(readings) / (time.monotonic() - began)

    async def _configure(self, found_at: int) -> None:
        await self._send(UNLOCK, SEND_MOTION_ONLY, SEND_AT_100_HZ, SAVE)
        if found_at != self._baud:
            # Some models change speed at once and others at power-on, so save at both speeds.
            await self._send(UNLOCK, b"\xff\xaa\x04%c\x00" % BAUD_CODES[self._baud], SAVE)
            self._port.set_baud(self._baud)
            await self._send(UNLOCK, SAVE)

    async def _send(self, *commands: bytes) -> None:
        for command in commands:
            self._port.write(command)
            await asyncio.sleep(COMMAND_SECONDS)
