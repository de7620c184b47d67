"""Data sets: a folder or zip of WRITER/genuine/* and WRITER/forged/*."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any, Generic, TypeVar, overload

import numpy as np

from edgesig.errors import InputError
from edgesig.formats.files import check_size, read_file
from edgesig.formats.read import parse_signature
from edgesig.lab.parallel import parallel_map
from edgesig.lab.peterpen import HEADER, read_peterpen
from edgesig.lab.provenance import digest
from edgesig.signature import Sample, Signature

T = TypeVar("T")
U = TypeVar("U")

_KINDS = ("genuine", "forged")
_LITTER = re.compile(r"\..*|__macosx|thumbs\.db|desktop\.ini|readme.*|.*~|.*\.desc", re.IGNORECASE)
_DAMAGE = zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError


@dataclass(frozen=True, eq=False, repr=False)
class Writer(Generic[T]):
    """One person's signatures, or what was computed from each, in the order of their names."""

    dataset: str
    name: str
    genuine: list[T]
    forged: list[T]  # Skilled forgeries; may be empty.
    digests: frozenset[str] = frozenset()  # Of the genuine samples as they were read.

    def map(self, function: Callable[[T], U]) -> "Writer[U]":
        genuine, forged = ([function(s) for s in kind] for kind in (self.genuine, self.forged))
        return Writer(self.dataset, self.name, genuine, forged, self.digests)


@overload
def load(path: Path) -> list[Writer[Sample]]: ...
@overload
def load(
    path: Path, prepare: Callable[[Sample], T], limit: int | None = None, skip: Collection[str] = ()
) -> list[Writer[T]]: ...
def load(
    path: Path,
    prepare: Callable[[Sample], Any] = lambda sample: sample,
    limit: int | None = None,
    skip: Collection[str] = (),
) -> list[Writer[Any]]:
    """Read every writer, or the first `limit`, on all cores. Those named in `skip` are left out.

    Only what `prepare` makes of each sample is kept, since a set of raw scans takes gigabytes.
    """
    path = Path(path)
    dataset = _printable(path.resolve().name if path.is_dir() else path.stem)
    with _opened(path) as (names, _):
        layout = _layout(path, names)

    def load_writer(name: str) -> Writer[Any]:
        prepared: dict[str, list[Any]] = {kind: [] for kind in _KINDS}
        digests = set()
        with _opened(path) as (_, read):
            for kind, file in layout[name]:
                data = read(file)
                parse = read_peterpen if data.startswith(HEADER) else parse_signature
                sample = parse(data, str(path / file))
                try:
                    prepared[kind].append(prepare(sample))
                except InputError as error:
                    raise InputError(f"{path / file}: {error}") from error
                if kind == "genuine":
                    digests.add(digest(sample))
        genuine, forged = prepared.values()
        return Writer(dataset, _printable(name), genuine, forged, frozenset(digests))

    wanted = [name for name in list(layout)[:limit] if _printable(name) not in skip]
    return parallel_map(load_writer, wanted, f"Reading {dataset}")


def cheap_screen(signature: Signature) -> Signature:
    """What a cheap touch screen would have seen: half the rate, coarse pixels, only contact."""
    kept = np.flatnonzero(signature.contact)[::2]
    x, y = signature.x[kept], signature.y[kept]
    # Sixteen of a tablet's units, but data that is already in pixels must stay legible.
    pixel = min(16, max(np.ptp(x), np.ptp(y)) / 64 or 1) if len(kept) else 1
    x, y = np.floor(x / pixel), np.floor(y / pixel)
    stroke = np.unique(signature.stroke[kept], return_inverse=True)[1].astype(np.int32)
    return Signature(signature.t[kept], x, y, stroke, motion=signature.motion)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Iterator[str], Callable[[str], bytes]]]:
    """The names of the files in a folder or zip, and a function that reads one."""
    if path.is_dir():
        walk = os.walk(path, followlinks=True)
        files = (Path(folder, name) for folder, _, names in walk for name in names)
        yield (f.relative_to(path).as_posix() for f in files), lambda name: read_file(path / name)
        return
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise InputError(f"cannot open {path}: {error.strerror}") from error
    except _DAMAGE:
        raise InputError(f"{path} is neither a folder nor a readable zip") from None

    def read(name: str) -> bytes:
        # As in a folder, an evemu recording's description goes in front of its events.
        description = re.sub(r"\.events$", ".desc", name)
        parts = [description] if description != name and description in archive.NameToInfo else []
        parts.append(name)
        check_size(sum(archive.getinfo(part).file_size for part in parts), str(path / name))
        try:
            return b"\n".join(archive.read(part) for part in parts)
        except _DAMAGE as error:
            raise InputError(f"cannot unpack {path / name}: {error}") from error

    with archive:
        yield (name for name in archive.namelist() if not name.endswith(("/", "\\"))), read


def _layout(path: Path, names: Iterator[str]) -> dict[str, list[tuple[str, str]]]:
    """Each writer's files, with their kind. Folders that wrap all the writers are left out."""
    found: dict[tuple[str, ...], list[tuple[str, str]]] = {}
    others, nested = [], False
    for name in sorted(names, key=_natural):
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if any(_LITTER.fullmatch(part) for part in parts):
            continue
        folders = [part.lower() for part in parts[:-1]]
        if levels := [level for level, folder in enumerate(folders) if folder in _KINDS]:
            found.setdefault(parts[: levels[-1]], []).append((folders[levels[-1]], name))
            nested |= "genuine" in folders[:-1]
        else:
            others.append(parts)
    # With genuine/WRITER/*, everybody would be taken for one writer.
    if not found or (len(found) == 1 and nested):
        raise InputError(f"{path} holds no files laid out as WRITER/genuine/* and WRITER/forged/*")
    groups = {writer[:-1] for writer in found if writer}
    for parts in others:
        # Passing over a misspelt folder would change the figures without a word.
        if len(parts) > 2 and parts[:-3] in groups:
            raise InputError(f"{path.joinpath(*parts[:-1])} should be named genuine or forged")
    wrapping = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*groups, strict=False))))
    return {"/".join(writer[wrapping:]) or path.stem: files for writer, files in found.items()}


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in name)


def _natural(name: str) -> list[tuple[int, str]]:
    """Sort 2 before 10, whatever the letter case."""
    pieces = re.split(r"([0-9]+)", name.lower())
    return [(int(piece), "") if odd % 2 else (0, piece) for odd, piece in enumerate(pieces)]
