"""Backup, restore and key rotation.

The daemon cannot reach the operator's folders, and a backup need not fit in memory. So it waits,
encrypted, in the state folder, and crosses the socket in pieces.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, TypeAlias

from msgspec import Meta

from edgesig.errors import FaultError, InputError
from edgesig.service.records import PIECE, Backup
from edgesig.store import backup, rotation
from edgesig.store.audit import Chain, Entry
from edgesig.store.private_files import open_private
from edgesig.store.restore import Restored, restore
from edgesig.store.store import Store

ABANDONED_SECONDS = 600.0

Token: TypeAlias = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]


def remove_transfers(store: Store, older_than: float) -> None:
    for path in store.state_dir.glob("transfer-*"):
        with suppress(OSError):
            if abs(time.time() - path.stat().st_mtime) >= older_than:
                path.unlink()


class Custody:
    def __init__(self, store: Store, actor: str) -> None:
        self._store = store
        self._actor = actor

    @contextmanager
    def _transfer(self, token: str) -> Iterator[Path]:
        """Removed after a failure, so that a full disk has its room back."""
        path = self._store.state_dir / f"transfer-{token}"
        try:
            try:
                yield path
            except BaseException:
                path.unlink(missing_ok=True)
                raise
        except FileNotFoundError:
            raise InputError("that transfer has ended: start again") from None
        except OSError as error:
            raise FaultError(f"cannot use {path.parent} for a backup: {error.strerror}") from None

    def _new_token(self) -> str:
        remove_transfers(self._store, ABANDONED_SECONDS)
        return secrets.token_hex(16)

    def backup(self, passphrase: str) -> Backup:
        token = self._new_token()
        with self._transfer(token) as path:
            with open(path, "wb", opener=open_private) as file:
                count = backup.write_backup(self._store, file, passphrase)
            with self._store.transaction("write") as db:
                Chain(db).append(Entry(action="backup", actor=self._actor, note=f"{count} signers"))
        return Backup(token, count)

    def download(self, transfer: Token, offset: Annotated[int, Meta(ge=0, le=2**60)]) -> bytes:
        """The next piece. An empty one ends the transfer."""
        with self._transfer(transfer) as path:
            with path.open("rb") as file:
                file.seek(offset)
                piece = file.read(PIECE)
            if piece:
                path.touch()
            else:
                path.unlink()
        return piece

    def upload(self, data: bytes, transfer: Token | None = None) -> str:
        """Start a transfer, or add a piece to one."""
        token = transfer or self._new_token()
        with self._transfer(token) as path, open(path, "ab", opener=open_private) as file:
            file.write(data)
        return token

    def restore(self, transfer: Token, passphrase: str, merge: bool = False) -> Restored:
        with self._transfer(transfer) as path:
            with path.open("rb") as file:
                done = restore(self._store, file, passphrase, merge=merge, actor=self._actor)
            path.unlink(missing_ok=True)
        return done

    def rotate_keys(self) -> int:
        return rotation.rotate(self._store, self._actor)
