"""Files that only their owner can read, and that are whole or absent."""

import fcntl
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open`, which creates the file if it is missing."""
    return os.open(path, flags | os.O_CREAT, 0o600)


@contextmanager
def _opened_folder(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Take turns with other processes."""
    with _opened_folder(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def create_private(path: Path, data: bytes | Iterable[bytes], *, for_service: bool = False) -> None:
    """Create or replace a file so that it survives a power cut.

    With `for_service`, root leaves the file to the owner of the old one, or of the folder.
    """
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if for_service and os.geteuid() == 0:
                owner = (path if path.exists() else path.parent).stat()
                os.fchown(descriptor, owner.st_uid, owner.st_gid)
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    with _opened_folder(path.parent) as folder:
        os.fsync(folder)
