"""What all wired devices share: waiting for input, and coming back after an unplug."""

import asyncio
from collections.abc import Awaitable, Callable

from firmware_bridge.devices import DeviceError, Offline, Online

RETRY_SECONDS = 1.0

Report = Callable[[Online | Offline], None]


async def keep_connected(session: Callable[[Report], Awaitable[None]], report: Report) -> None:
    """Run `session` again whenever it raises DeviceError. It reports `Online` itself.

    One outage is reported once, however often it is found again, so the log says it once.
    """
    up: bool | None = None

    def track(state: Online | Offline) -> None:
        nonlocal up
        if up is not isinstance(state, Online):
            up = isinstance(state, Online)
            report(state)

    while True:
        try:
            await session(track)
        except DeviceError as error:
            track(Offline(str(error)))
        await asyncio.sleep(RETRY_SECONDS)


async def readable(descriptor: int) -> None:
    loop = asyncio.get_running_loop()
    ready = asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)
