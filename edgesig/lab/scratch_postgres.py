"""A throwaway PostgreSQL server on loopback, for benchmarks and tests."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from edgesig.errors import FaultError

START_SECONDS = 120.0


def binaries() -> Path | None:
    """Debian keeps them off the PATH."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    return Path(found[0]).resolve().parent if found[0] else None


class Server:
    def __init__(self, folder: Path, programs: Path) -> None:
        self.folder = folder
        self._programs = programs
        self._as_user: dict[str, Any] = {"cwd": folder}
        password = secrets.token_hex(16)
        (folder / "password").write_text(password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            user = pwd.getpwnam("postgres")
            self._as_user |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (folder, folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
        options = "-D data -U edgesig -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N"
        command = [str(programs / "initdb"), *options.split()]
        subprocess.run(command, check=True, capture_output=True, **self._as_user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://edgesig:{password}@127.0.0.1:{self.port}/postgres"
        self._process: subprocess.Popen[Any] | None = None

    def start(self, *settings: str) -> None:
        import psycopg

        options = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        command = [str(self._programs / "postgres"), "-D", "data"]
        command += [f"--{setting}" for setting in (*options, *settings)]
        give_up = time.monotonic() + START_SECONDS
        while time.monotonic() < give_up:
            # After a kill, a start fails until the last old process has gone.
            if self._process is None or self._process.poll() is not None:
                with (self.folder / "log").open("ab") as log:
                    self._process = subprocess.Popen(
                        command, stdout=log, stderr=log, **self._as_user
                    )
            time.sleep(0.1)
            with suppress(psycopg.OperationalError):
                psycopg.connect(self.url).close()
                return
        raise FaultError(f"PostgreSQL did not start: {(self.folder / 'log').read_text()[-500:]}")

    def send(self, number: signal.Signals) -> None:
        """Signal the server and each of its workers."""
        assert self._process
        server = self._process.pid
        os.kill(server, signal.SIGSTOP)  # So that it neither starts nor reaps one meanwhile.
        workers = subprocess.run(["pgrep", "-P", str(server)], capture_output=True).stdout.split()
        for pid in (*map(int, workers), server):
            os.kill(pid, number)

    def kill(self) -> None:
        """As a power cut would."""
        if self._process:
            self.send(signal.SIGKILL)
            self._process.wait()
            self._process = None

    def stop(self) -> None:
        if self._process:
            self._process.send_signal(signal.SIGINT)
            self._process.wait()
            self._process = None

    def new_store(self) -> str:
        """The URL of an empty store. A schema is made far sooner than a database."""
        import psycopg

        name = f"store_{secrets.token_hex(6)}"
        with psycopg.connect(self.url) as connection:
            connection.execute(f"CREATE SCHEMA {name}".encode())
        return f"{self.url}?options=-csearch_path%3D{name}"


@contextmanager
def scratch_server() -> Iterator[Server]:
    if not (programs := binaries()):
        raise FaultError("PostgreSQL's server is not installed: apt install postgresql")
    with tempfile.TemporaryDirectory(prefix="edgesig-postgres-") as folder:
        server = Server(Path(folder), programs)
        try:
            server.start()
            yield server
        finally:
            server.stop()
