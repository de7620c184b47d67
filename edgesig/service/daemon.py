"""Start and stop everything that the configuration names."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, closing
from typing import TYPE_CHECKING, Any

from edgesig.service.backend import Backend
from edgesig.service.config import Config
from edgesig.service.socket_api import claim_socket, serving_socket
from edgesig.service.station import Station
from firmware_bridge.devices import Device, ImuEvent, PadEvent

if TYPE_CHECKING:
    from firmware_bridge.gpio.lines import Lines

WORKERS = 4  # Scoring, an operator's long job, and two for short calls on the store.
SETTLE_SECONDS = 3.0  # A board that restarts when its port opens is silent for about two.


@asynccontextmanager
async def running(
    config: Config,
    *,
    pad: Device[PadEvent] | None = None,
    imu: Device[ImuEvent] | None = None,
    lines: "Lines | None" = None,
) -> AsyncIterator[Station]:
    """Serve for as long as the block runs. Simulators are used only if they are passed in.

    If any part fails, the block is cancelled and that part's error is raised.
    """
    # A thread that is scoring hands the interpreter back to the pad and the wires within this.
    sys.setswitchinterval(0.001)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(
            claim_socket(config.socket_path, for_group=config.socket is not None)
        )
        backend = stack.enter_context(closing(Backend(config)))
        workers = stack.enter_context(ThreadPoolExecutor(WORKERS, "edgesig"))
        station = Station(config, backend, workers)
        parts = _parts(config, station, pad, imu, lines)
        try:
            async with asyncio.TaskGroup() as group:
                tasks = {name: group.create_task(part) for name, part in parts.items()}
                try:
                    await _settled(station, set(tasks))
                    async with serving_socket(station, listener):
                        yield station
                finally:
                    await _stop(station, tasks)
        except BaseExceptionGroup as errors:
            raise errors.exceptions[0] from None


def _parts(
    config: Config,
    station: Station,
    pad: Device[PadEvent] | None,
    imu: Device[ImuEvent] | None,
    lines: "Lines | None",
) -> dict[str, Coroutine[Any, Any, None]]:
    """Each part is imported only if it is configured, which keeps start-up short."""
    parts: dict[str, Coroutine[Any, Any, None]] = {}
    if config.gpio:
        from edgesig.service.gpio_link import serve_gpio

        parts["gpio"] = serve_gpio(station, config.gpio, lines, till=config.till is not None)
    if config.till:
        from edgesig.service.till_link import serve_till

        parts["till"] = serve_till(station, config.till)
    if config.web:
        from edgesig.service.web.browser_pad import BrowserPad
        from edgesig.service.web.server import serve_web

        browser = BrowserPad() if config.pad.kind == "browser" else None
        area = config.pad.area if config.pad.shared else None
        parts["web"] = serve_web(station, config.web, config.state_dir, browser, area=area)
        pad = pad or browser
    if pad is None and config.pad.kind != "none":
        from firmware_bridge.pads.open import open_pad

        pad = open_pad(config.pad)
    if pad:
        station.expect("pad")
        parts["pad"] = pad.run(station.pad_events)
    else:
        station.report("pad", "none is configured", vital=True)
    if imu is None and config.imu:
        from firmware_bridge.imus.open import open_imu

        imu = open_imu(config.imu)
    if imu:
        station.expect("imu")
        parts["imu"] = imu.run(station.imu_events)
    return parts


async def _settled(station: Station, parts: set[str]) -> None:
    """Wait for each part's first report, so that the first request finds it started."""
    limit = time.monotonic() + SETTLE_SECONDS
    while not parts <= station.devices.keys() and time.monotonic() < limit:
        await asyncio.sleep(0.005)


async def _stop(station: Station, tasks: dict[str, "asyncio.Task[None]"]) -> None:
    """Release the lines before anything that can take time; tell the tills before they go."""
    if "gpio" in tasks:
        tasks["gpio"].cancel()
    await station.stop()
    for task in tasks.values():
        task.cancel()
