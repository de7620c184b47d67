"""A live IMU on a serial port."""

import asyncio
import time
from collections.abc import Callable, Sequence

from firmware_bridge.devices import Device, ImuEvent, Offline, Online
from firmware_bridge.imus.bno085 import Bno085Parser
from firmware_bridge.imus.clock import SampleClock
from firmware_bridge.imus.csv_lines import CsvParser
from firmware_bridge.imus.parser import Parser
from firmware_bridge.imus.settings import ImuSettings
from firmware_bridge.imus.witmotion import WitMotionParser, WitMotionSetup
from firmware_bridge.reconnect import Report, keep_connected
from firmware_bridge.serial_port import SerialPort

# Waking for each sample would cost several times the CPU. This is no multiple of 10 ms, or of a USB
# adapter's 16 ms, so now and then a read comes just after a sample, which the clock needs.
BATCH_SECONDS = 0.073
BOOT_SECONDS = 3.0  # Opening the port restarts many boards.
SILENCE_SECONDS = 0.5
FIXED_RATE = 100.0

Emit = Callable[[Sequence[ImuEvent]], None]


def open_imu(settings: ImuSettings) -> Device[ImuEvent]:
    """It need not be attached yet: running it waits for it."""
    return SerialImu(settings)


def parser_for(settings: ImuSettings) -> Parser:
    if settings.kind == "csv":
        return CsvParser(settings)
    return WitMotionParser() if settings.kind == "witmotion" else Bno085Parser()


class SerialImu:
    def __init__(self, settings: ImuSettings) -> None:
        self._settings = settings
        self._port = SerialPort(settings.port, settings.baud)
        self._name = f"{settings.kind} IMU on {settings.port}"

    async def run(self, emit: Emit) -> None:
        await keep_connected(lambda report: self._session(emit, report), lambda s: emit([s]))

    async def _session(self, emit: Emit, report: Report) -> None:
        """The port stays open through silence, as reopening would restart the board again."""
        setup = WitMotionSetup(self._port, self._settings.baud)
        with self._port.opened():
            while True:
                problem = await setup.problem() if self._settings.kind == "witmotion" else None
                problem = problem or await self._stream(emit, report)
                report(Offline(f"the {self._name} {problem}"))

    async def _stream(self, emit: Emit, report: Report) -> str:
        """Emit samples for as long as they come, then say what is wrong."""
        settings = self._settings
        parser = parser_for(settings)
        clock = SampleClock(settings.rate if settings.kind == "csv" else FIXED_RATE, settings.baud)
        deadline, unread = time.monotonic() + BOOT_SECONDS, 0
        while True:
            await asyncio.sleep(BATCH_SECONDS)
            asked = time.monotonic()
            data = self._port.read_waiting()
            arrival = time.monotonic()
            unread += len(data)
            if readings := parser.feed(data):
                report(Online(self._name))
                emit(clock.date(readings, len(data), arrival))
                deadline, unread = arrival + SILENCE_SECONDS, 0
            elif asked > deadline:
                if unread:
                    return "sends no sample that can be read: check `kind`, `baud` and `columns`"
                return "is silent: check its power and wiring"
