"""Checks that need a process to themselves: python -m tests.store.scenarios NAME [ARGUMENT...]"""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from edgesig.errors import FaultError
from edgesig.service.messages import Request
from edgesig.service.shop import simulated_shop
from firmware_bridge.simulators.writers import SyntheticWriter
from tests.store.tills import PASSPHRASE, Till


def failing_disk(folder):
    folder = Path(folder)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "edgesig-test", folder], check=True)
    till = Till(folder, "")
    till.enrol("ada")
    with suppress(OSError), (folder / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    told = {}
    for number in range(5):  # The journal may have room left for some.
        with suppress(FaultError):
            told[str(number)] = till.sign("ada", id=str(number))
    assert "4" not in told
    assert "is full" in till.store.health()
    for work in (lambda: till.enrol("ben"), lambda: till.call("backup", passphrase=PASSPHRASE)):
        with pytest.raises(FaultError, match=r"full|No space"):
            work()
    with pytest.raises(FaultError):
        till.call("rotate_keys")

    (folder / "filler").unlink()
    assert [till.sign("ada"), till.store.health(), till.names()] == ["accepted", "ok", ["ada"]]
    for number in "01234":
        earlier = till.policy.earlier("serial", number)
        assert (earlier.outcome if earlier else "fault") == told.get(number, "fault")
    assert not till.problems()

    till.store.close()
    subprocess.run(["mount", "-o", "remount,ro,bind", folder], check=True)
    with pytest.raises(FaultError, match=r"store\.db cannot be used") as refusal:
        Till(folder, "").sign("ada")
    print(refusal.value)


def network_use():
    """Counts of packets and connections, sent or refused, in this network namespace."""
    lines = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
    counts = {
        names[0] + name: int(value)
        for names, values in zip(lines[::2], lines[1::2], strict=True)
        for name, value in zip(names[1:], values[1:], strict=True)
    }
    with suppress(FileNotFoundError):
        for line in Path("/proc/net/snmp6").read_text().splitlines():
            counts[line.split()[0]] = int(line.split()[1])
    return {name: count for name, count in counts.items() if "Out" in name or "Opens" in name}


def quiet_daemon():
    """The namespace has only a loopback, so the counts are this process's and nothing can leave."""
    import fcntl
    import struct

    with socket.socket() as control:
        fcntl.ioctl(control, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: up.
    before = network_use()

    async def day():
        writer = SyntheticWriter(0, seconds=2)
        async with simulated_shop() as shop:
            await shop.enrol("ada", map(writer.sign, range(20)))
            asked = shop.station.verify(Request(source="socket", signer="ada"))
            assert (await shop.sign(asked, [writer.sign(20)], done=True)).outcome == "accepted"
            assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

            def files():
                paths = (path for path in shop.config.state_dir.iterdir() if path.is_file())
                return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in paths}

            await shop.station.health()
            idle = files()
            for _ in range(20):
                assert (await shop.station.health()).devices["store"] == "ok"
                await shop.station.operate("attempts", {}, "olga")
                await asyncio.sleep(0.05)
            assert files() == idle

    asyncio.run(day())
    assert network_use() == before
    with socket.create_server(("127.0.0.1", 0)) as own:  # The counts do show a connection.
        socket.create_connection(own.getsockname()).close()
    assert network_use() != before


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
