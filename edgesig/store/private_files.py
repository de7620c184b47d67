"""Files in the state folder: readable by their owner alone, and whole or absent."""

import os
import sys
import tempfile
from collections.abc import Iterator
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
    """Take turns with other processes. Windows runs only the demo, so it needs no lock."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    with _opened_folder(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def create_private(path: Path, data: bytes) -> None:
    """Create or replace a file so that it survives a power cut."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if sys.platform != "win32" and os.geteuid() == 0:
                # What root leaves in the service's folder must stay readable by the service.
                owner = (path if path.exists() else path.parent).stat()
                os.fchown(descriptor, owner.st_uid, owner.st_gid)
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if sys.platform != "win32":
        with _opened_folder(path.parent) as folder:
            os.fsync(folder)
