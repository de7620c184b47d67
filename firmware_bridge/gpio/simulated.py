"""Lines that exist only in memory, for the demo and for tests."""

import asyncio
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager

from firmware_bridge.gpio.settings import GpioSettings, Output


class SimulatedLines:
    def __init__(self) -> None:
        self.on: Set[str] = set()
        self.history: list[tuple[str, bool]] = []  # Every change, as (line, now on).
        self._presses: asyncio.Queue[str] = asyncio.Queue()

    def press(self, name: str) -> None:
        """Close the contact "start", "done" or "cancel"."""
        self._presses.put_nowait(name)

    def pulses(self, name: str) -> int:
        """How often this output has come on."""
        return self.history.count((name, True))

    @contextmanager
    def claimed(self, settings: GpioSettings, outputs: Mapping[str, Output]) -> Iterator[None]:
        try:
            yield
        finally:
            self.drive(set())

    def drive(self, on: Set[str]) -> None:
        self.history += [(name, name in on) for name in sorted(on ^ self.on)]
        self.on = on

    async def pressed(self) -> str:
        return await self._presses.get()
