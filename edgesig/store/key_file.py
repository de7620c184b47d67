"""The master key's file: one key a line, of which any may be the one that opens the store.

During a rotation it holds two, so that a power cut never leaves it without the right one.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from edgesig.errors import FaultError
from edgesig.store.private_files import create_private
from edgesig.store.settings import StoreSettings

NAME = "master.key"
PREFIX = "edgesig-key-1:"
MAX_BYTES = 10_000


def format_key(key: bytes) -> str:
    return PREFIX + key.hex()


def parse_keys(data: bytes) -> list[bytes]:
    found = re.findall(rb"%b([0-9a-f]{64})\b" % PREFIX.encode(), data, re.IGNORECASE)
    return [bytes.fromhex(digits.decode()) for digits in found]


@dataclass(frozen=True)
class KeyFile:
    path: Path
    is_credential: bool = False  # systemd's copy, which is read-only and guarded by systemd.

    @classmethod
    def find(cls, settings: StoreSettings, state_dir: Path) -> "KeyFile":
        if settings.key_file:
            return cls(settings.key_file)
        credentials = os.environ.get("CREDENTIALS_DIRECTORY")
        if credentials and Path(credentials, NAME).exists():
            return cls(Path(credentials, NAME), is_credential=True)
        return cls(state_dir / NAME)

    @property
    def writable(self) -> bool:
        return not self.is_credential and os.access(self.path.resolve().parent, os.W_OK)

    def read(self) -> list[bytes]:
        """Newest first; none if there is no file."""
        try:
            with self.path.open("rb") as file:
                shared = os.fstat(file.fileno()).st_mode & 0o077
                keys = parse_keys(file.read(MAX_BYTES))
        except FileNotFoundError:
            return []
        except OSError as error:
            raise FaultError(f"cannot read the master key {self.path}: {error.strerror}") from None
        if not keys:
            raise FaultError(
                f"wrong master key: {self.path} holds no line of {PREFIX} and 64 hex digits. "
                "Put the right file back, or move this one away and use `edgesig keys import`"
            )
        if shared and not self.is_credential:
            raise FaultError(f"other users can read the master key: run chmod 600 {self.path}")
        return keys

    def write(self, keys: list[bytes]) -> None:
        text = "".join(f"{format_key(key)}\n" for key in dict.fromkeys(keys))
        try:
            create_private(self.path.resolve(), text.encode(), for_service=True)
        except OSError as error:
            raise FaultError(f"cannot write the master key {self.path}: {error.strerror}") from None
