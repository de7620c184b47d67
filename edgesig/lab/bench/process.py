"""`edgesig serve` as a process: its start, size and idle cost, and files sent to it."""

import os
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from edgesig.formats.write import write_signature
from edgesig.lab.bench.library import by_size, photo
from edgesig.lab.bench.timing import (
    EDGESIG,
    REFERENCES,
    USUAL_SECONDS,
    Effort,
    Table,
    by_length,
    command,
    over,
    side_by_side,
    signatures,
)
from edgesig.service.client import Client
from firmware_bridge.till.cable import Cable

CONFIG = """\
state_dir = "."
pad.kind = "browser"
web.port = {port}
till.port = "{till}"
imu = {{ kind = "csv", port = "{imu}" }}
policy.adapt = false
"""


class Site:
    """A configuration with every part that runs without hardware, and its own store."""

    def __init__(self, folder: Path, till: Cable, imu: Cable) -> None:
        self.folder = folder
        self.config = folder / "edgesig.toml"
        text = CONFIG.format(port=free_port(), till=till.daemon_end, imu=imu.daemon_end)
        self.config.write_text(text)

    def run(self, *arguments: str | Path) -> None:
        command(*arguments, "--config", self.config)

    @contextmanager
    def daemon(self) -> Iterator[tuple[int, float]]:
        """The process's id, and the milliseconds until it told systemd that it was ready."""
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.bind("")
            systemd.settimeout(120)
            environment = os.environ | {
                "NOTIFY_SOCKET": "@" + systemd.getsockname()[1:].decode(),
                "WATCHDOG_USEC": "10000000",
            }
            start = time.perf_counter()
            serve = [*EDGESIG, "serve", "--config", str(self.config)]
            with subprocess.Popen(serve, env=environment, stderr=subprocess.DEVNULL) as process:
                try:
                    systemd.recv(100)
                    yield process.pid, 1000 * (time.perf_counter() - start)
                finally:
                    process.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _site() -> Iterator[Site]:
    stop = threading.Event()

    def sense(cable: Cable) -> None:
        start, line = time.monotonic(), 0
        while not stop.wait(start + (line := line + 1) / 100 - time.monotonic()):
            cable.inject("T", b"0.01,0.02,0.%d,0.1,0.2,0.3\r\n" % (990 + line % 9))

    with tempfile.TemporaryDirectory(prefix="edgesig-") as folder, Cable() as till, Cable() as imu:
        sensor = threading.Thread(target=sense, args=(imu,))
        sensor.start()
        try:
            yield Site(Path(folder), till, imu)
        finally:
            stop.set()
            sensor.join()


def measure(effort: Effort) -> Iterator[Table]:
    table = Table("The daemon, with a till, the pages and a 100 Hz IMU", [""])
    table.add("edgesig --help, ms", *side_by_side(effort.rounds, partial(command, "--help")))
    count = REFERENCES + 3 * effort.rounds
    with _site() as site:
        starts = []
        for _ in range(effort.rounds):
            with site.daemon() as (_, milliseconds):
                starts.append(milliseconds)
        table.add("start to ready, ms", median(starts))

        pens, scans = by_length("Verifying a file, ms", effort), by_size("A scan, ms", effort)
        with site.daemon() as (pid, _):
            table.add("resident when ready, MB", _megabytes(pid, "VmRSS"))
            before = _cpu_seconds(pid)
            time.sleep(effort.idle_seconds)
            table.add("idle CPU, %", 100 * (_cpu_seconds(pid) - before) / effort.idle_seconds)
            left = []
            for seconds in effort.lengths:
                files = [write_signature(each, "json") for each in signatures(seconds, count)]
                left.append(_send(site, pens, f"{seconds}.json", files))
            table.add("most resident after these signatures, MB", _megabytes(pid, "VmHWM"))
            for width in effort.widths:
                files = [photo(each, width) for each in signatures(USUAL_SECONDS, count)]
                left.append(_send(site, scans, f"{width}.jpg", files))
            table.add("most resident after these scans too, MB", _megabytes(pid, "VmHWM"))
        for results, name, paths in left:
            results.add("CLI, no daemon", over(paths, partial(site.run, "verify", name)))
    yield from (table, pens, scans)


def _send(site: Site, table: Table, name: str, files: list[bytes]) -> tuple[Table, str, list[Path]]:
    """Time the daemon on some of the files, and return the rest."""
    paths = [site.folder / f"{number}-{name}" for number in range(len(files))]
    for path, data in zip(paths, files, strict=True):
        path.write_bytes(data)
    site.run("enroll", name, *paths[:REFERENCES])
    first, second, third = (paths[REFERENCES + n :: 3] for n in range(3))

    def over_socket(path: Path) -> None:
        file = {"name": path.name, "data": path.read_bytes()}
        Client(site.config).ask("verify_file", {"signer": name, "file": file})

    table.add("socket", over(first, over_socket))
    table.add("CLI, with the daemon", over(second, partial(site.run, "verify", name)))
    return table, name, third


def _megabytes(pid: int, field: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def _cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
