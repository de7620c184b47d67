"""The real daemon with a simulated pad, relay and till, for the demo and the benchmarks."""

import asyncio
import math
import tempfile
from collections.abc import AsyncIterator, Awaitable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from edgesig.service.config import Config
from edgesig.service.daemon import running
from edgesig.service.messages import Enrolled, EnrolRequest, Ink, Prompt
from edgesig.service.station import Station
from firmware_bridge.devices import PenSample
from firmware_bridge.gpio.settings import GpioSettings
from firmware_bridge.gpio.simulated import SimulatedLines
from firmware_bridge.simulators.pad import SimulatedPad
from firmware_bridge.till.cable import Cable
from firmware_bridge.till.client import Till
from firmware_bridge.till.settings import TillSettings

T = TypeVar("T")


@dataclass
class Shop:
    config: Config
    station: Station
    pad: SimulatedPad
    lines: SimulatedLines
    till: Till

    async def sign(
        self, request: Awaitable[T], inks: Iterable[Sequence[PenSample]], *, done: bool = False
    ) -> T:
        """Make a request, and write the next ink each time that the pad asks for one."""
        turns: asyncio.Queue[None] = asyncio.Queue()
        asked = self.station.prompt.turn

        def on_prompt(event: Prompt | Ink) -> None:
            nonlocal asked
            if isinstance(event, Prompt) and event.state == "signing" and event.turn > asked:
                asked = event.turn
                turns.put_nowait(None)

        async def write() -> None:
            for ink in inks:
                await turns.get()
                await self.pad.play(ink)
                if done:
                    self.station.control("done")

        hand = asyncio.create_task(write())
        try:
            with self.station.watch(on_prompt):
                return await request
        finally:
            hand.cancel()

    async def enrol(self, signer: str, inks: Iterable[Sequence[PenSample]]) -> Enrolled:
        return await self.sign(self.station.enrol(EnrolRequest(signer=signer)), inks, done=True)


@asynccontextmanager
async def simulated_shop(speed: float = math.inf, **sections: Any) -> AsyncIterator[Shop]:
    """Its store is its own, and is deleted afterwards. `sections` replace parts of the Config."""
    with tempfile.TemporaryDirectory(prefix="edgesig-") as folder, Cable() as cable:
        usual: dict[str, Any] = {
            "state_dir": Path(folder),
            "gpio": GpioSettings(accept=17, reject=27, pulse=0.1),
            "till": TillSettings(port=cable.daemon_end),
        }
        config = Config(**usual | sections)
        pad, lines = SimulatedPad(speed), SimulatedLines()
        async with running(config, pad=pad, lines=lines) as station:
            with Till(cable.till_end) as till:
                yield Shop(config, station, pad, lines, till)
