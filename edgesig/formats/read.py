"""Read a signature file of any supported format, which its content gives away."""

from pathlib import Path, PurePath

import msgspec

from edgesig.errors import InputError
from edgesig.formats import image
from edgesig.formats.files import check_size, read_file
from edgesig.formats.native import read_native
from edgesig.formats.tablet import read_tablet
from edgesig.signature import Sample


def read_signature(path: Path | str) -> Sample:
    """Pen data as a Signature; a picture, or ink without timing, as a Scan."""
    return parse_signature(read_file(path), str(path))


def parse_signature(data: bytes, name: str) -> Sample:
    """Like `read_signature`, for a file's content. Errors start with `name`."""
    check_size(len(data), name)
    try:
        return _parse(data, PurePath(name).suffix.lower())
    except (InputError, msgspec.DecodeError) as error:
        raise InputError(f"{name}: {error}") from None


def _parse(data: bytes, suffix: str) -> Sample:
    if data.startswith(image.MAGIC):
        return image.read_image(data)
    text = data.decode("utf-8-sig", "replace")
    if not text.strip():
        raise InputError("the file is empty")
    if text.lstrip().startswith("{"):
        return read_native(text)
    return read_tablet(text, suffix)
