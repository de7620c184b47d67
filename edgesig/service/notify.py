"""Tell systemd that the daemon is ready and alive. Outside systemd this does nothing."""

import asyncio
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

PULSE_WATCHDOG = 1.5  # Seconds. It leaves as long again for systemd to switch the lines off.
PINGS = 5  # In each watchdog period.


async def keep_alive() -> None:
    """Ping from the event loop, so that a loop which hangs is killed."""
    _tell("READY=1")
    if period := int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6:
        await _ping(period)


@contextmanager
def closely_watched() -> Iterator[None]:
    """Shorten the watchdog while a hang would hold the accept line on.

    At other times a long period spares a busy Pi from needless restarts.
    """
    if not (usual := os.environ.get("WATCHDOG_USEC")):
        yield
        return
    _tell(f"WATCHDOG_USEC={round(PULSE_WATCHDOG * 1e6)}")
    pings = asyncio.create_task(_ping(PULSE_WATCHDOG))
    try:
        yield
    finally:
        pings.cancel()
        _tell(f"WATCHDOG_USEC={usual}")


async def _ping(period: float) -> None:
    while True:
        _tell("WATCHDOG=1")
        await asyncio.sleep(period / PINGS)


def _tell(message: str) -> None:
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link, suppress(OSError):
        link.sendto(message.encode(), socket.MSG_DONTWAIT, address)
