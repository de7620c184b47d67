"""Fetch a signature file's bytes. Free of NumPy, for commands that only pass them to the daemon."""

from pathlib import Path

from edgesig.errors import InputError

MAX_BYTES = 50_000_000


def check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name}: the file is over the limit of {MAX_BYTES // 10**6} MB")


def read_file(path: Path | str) -> bytes:
    """The file's content. An evemu `.events` file comes with its `.desc` in front."""
    path = Path(path)
    data = _read(path)
    if path.suffix.lower() == ".events":
        for description in (path.with_suffix(".desc"), path.with_suffix(".DESC")):
            if description.exists():
                return _read(description) + b"\n" + data
    return data


def _read(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, str(path))
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # A pipe has no size to check beforehand.
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    check_size(len(data), str(path))
    return data
