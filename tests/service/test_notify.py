import asyncio
import socket
import uuid

import pytest

from edgesig.service.notify import closely_watched, keep_alive


@pytest.fixture
def hear(monkeypatch):
    name = uuid.uuid4().hex
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{name}")
        systemd.setblocking(False)
        yield lambda: asyncio.get_running_loop().sock_recv(systemd, 100)


async def test_ready_is_followed_by_pings(hear, monkeypatch):
    monkeypatch.setenv("WATCHDOG_USEC", "250000")
    task = asyncio.create_task(keep_alive())
    assert [await hear() for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
    task.cancel()


async def test_the_watchdog_is_short_only_while_it_must_be(hear, monkeypatch):
    monkeypatch.setenv("WATCHDOG_USEC", "15000000")
    with closely_watched():
        assert [await hear(), await hear()] == [b"WATCHDOG_USEC=1500000", b"WATCHDOG=1"]
    while (message := await hear()) == b"WATCHDOG=1":
        pass
    assert message == b"WATCHDOG_USEC=15000000"
