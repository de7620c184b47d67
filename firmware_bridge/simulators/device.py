"""What the simulated pad and IMU share: a cable that can be pulled."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from firmware_bridge.devices import Offline, Online

Reading = TypeVar("Reading")


class SimulatedDevice(Generic[Reading]):
    def __init__(self, online: Online) -> None:
        self._online = online
        self._plugged = True
        self._emit: Callable[[Sequence[Reading | Online | Offline]], None] | None = None
        self._running = asyncio.Event()

    async def run(self, emit: Callable[[Sequence[Reading | Online | Offline]], None]) -> None:
        self._emit = emit
        self._announce()
        self._running.set()
        try:
            await asyncio.Event().wait()
        finally:
            self._emit = None
            self._running.clear()

    def plug(self) -> None:
        if not self._plugged:
            self._plugged = True
            self._announce()

    def unplug(self) -> None:
        if self._plugged:
            self._plugged = False
            self._announce()

    def send(self, readings: Sequence[Reading]) -> None:
        if readings and self._plugged and self._emit:
            self._emit(readings)

    def _announce(self) -> None:
        if self._emit:
            gone = Offline(f"{self._online.name} was unplugged")
            self._emit([self._online if self._plugged else gone])
