"""Which device this is, and what it remembers outside the database."""

import hashlib
import socket
from contextlib import suppress
from pathlib import Path

from edgesig.store.private_files import open_private

# A board's serial number comes first, because a cloned card takes its machine id along.
HARDWARE_IDS = ("/sys/firmware/devicetree/base/serial-number", "/etc/machine-id")


def _hardware_id() -> bytes:
    for path in HARDWARE_IDS:
        with suppress(OSError):
            return Path(path).read_bytes()
    return b""


def short_digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


class Device:
    """Its id is stored nowhere, so a copy of a state folder is another device at once."""

    def __init__(self, name: str, state_dir: Path) -> None:
        self.name = name or socket.gethostname()
        self.id = short_digest(_hardware_id(), str(state_dir.resolve()), name)
        self._folder = state_dir

    def _witness(self, chain: str) -> Path:
        return self._folder / f"audit-{chain}.last"

    def witnessed(self, chain: str) -> int:
        """A length that the chain has had. It shows up a database put back to an earlier state."""
        with suppress(OSError, ValueError):
            return int(self._witness(chain).read_bytes())
        return 0

    def witness(self, chain: str, length: int) -> None:
        # In place and not synced: it delays no verdict, and an older value is still true.
        with suppress(OSError), open(self._witness(chain), "r+b", opener=open_private) as file:
            file.write(b"%020d" % length)
