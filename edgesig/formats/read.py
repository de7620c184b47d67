"""Read a signature file of any supported format, which its content gives away."""

import re
from pathlib import Path, PurePath

import msgspec
import numpy as np

from edgesig.errors import InputError
from edgesig.formats import image
from edgesig.formats.files import check_size, read_file
from edgesig.formats.inkml import read_inkml
from edgesig.formats.named_columns import find_header, read_csv
from edgesig.formats.native import read_native
from edgesig.formats.pen_samples import from_pen_samples
from edgesig.formats.points import MAX_HEADING_LINES, check_count
from edgesig.formats.signature_pad import read_signature_pad
from edgesig.formats.sigstring import read_sigstring
from edgesig.formats.tablet import read_tablet
from edgesig.signature import MAX_POINTS, Sample, Signature

MAX_VALUES = 16 * MAX_POINTS  # Counted before parsing, which takes far more memory than the text.
MAX_LINE = 10_000
# What people bring by mistake, by how it starts.
_OTHERS = {
    rb"%PDF": "a PDF; export the signature as PNG or JPEG",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a zip or an Office document; unpack it, or save it as CSV",
    rb"GIF8|RIFF|BM....\0\0|....ftyp": "a picture of another kind; save it as PNG, JPEG or TIFF",
    rb"\xff\xfe|\xfe\xff|[^\0]\0[^\0]\0|\0[^\0]\0[^\0]": "UTF-16 text; save it as UTF-8",
}
# Where XML or JSON begins: at the top, or under a title.
_DOCUMENT = re.compile(r'(?:[^\n]*\n){0,5}?[ \t]*(<[?!\w]|\{\s*(?:["}]|$)|\[\s*(?:[\[\]{]|$))')
_EVEMU = re.compile(r"^[ \t]*(?:E:[ \t]*\d+\.\d|A: [0-9a-f]{2} |# EVEMU)", re.I | re.M)


def read_signature(path: Path | str) -> Sample:
    """Pen data as a Signature; a picture, or ink without timing, as a Scan."""
    return parse_signature(read_file(path), str(path))


def parse_signature(data: bytes, name: str) -> Sample:
    """Like `read_signature`, for a file's content. Errors start with `name`."""
    check_size(len(data), name)
    try:
        with np.errstate(all="ignore"):  # What overflows is refused when the sample is built.
            return _parse(data, PurePath(name).suffix.lower())
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _parse(data: bytes, suffix: str) -> Sample:
    if data.startswith(image.MAGIC):
        return image.read_image(data)
    for magic, what in _OTHERS.items():
        if re.match(magic, data, re.DOTALL):
            raise InputError(f"this is {what}")
    text = data.decode("utf-8-sig", "replace").rstrip(" \t\r\n\x1a`")
    head = text[:100_000].lstrip()
    if not head:
        raise InputError("the file is empty")
    check_count(sum(map(text.count, ",;\r\n")) * MAX_POINTS // MAX_VALUES)
    if start := _DOCUMENT.match(head):
        body = text.lstrip()[start.start(1) :]
        return read_inkml(body) if body[0] == "<" else _read_json(body)
    if _EVEMU.search(head):
        return _read_evemu(data.decode("utf-8-sig", "replace"))
    if digits := _hexadecimal(text):
        return read_sigstring(digits)
    check_count(text.count("\n") // 3)  # Cheaply first, allowing for blank rows.
    lines = text.splitlines()
    check_count(sum(map(bool, lines)) - MAX_HEADING_LINES)
    if max(map(len, lines)) > MAX_LINE:
        raise InputError(f"no signature found: a table's lines are under {MAX_LINE:,} characters")
    header = find_header(lines)
    return read_tablet(text, suffix) if header is None else read_csv(lines, header)


def _hexadecimal(text: str) -> str | None:
    """A SigString's digits: on one line or wrapped, perhaps quoted, perhaps under a title."""
    start = re.search(r"(?m)^[ \t\"]*[0-9A-Fa-f]{24}", text[:1000])
    digits = text[start.start() :].translate(str.maketrans("", "", ' \t\r\n"')) if start else ""
    return digits if re.fullmatch("[0-9A-Fa-f]+", digits) else None


def _read_json(text: str) -> Sample:
    try:
        return read_native(text) if text[0] == "{" else read_signature_pad(text)
    except msgspec.ValidationError as error:
        raise InputError(f"this JSON is neither edgesig's nor signature_pad's: {error}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"the JSON is truncated or damaged: {error}") from None


def _read_evemu(text: str) -> Signature:
    from firmware_bridge.pads.evemu import read_recording

    last = text[-200:].splitlines()[-1].split()
    if last[:1] in (["E"], ["E:"]) and len(last) < 5:
        raise InputError("the recording is truncated; if the ink is whole, delete its last line")
    check_count(text.count(" 0000 0000 "))  # SYN_REPORT, which ends each point.
    try:
        return from_pen_samples(read_recording(text))
    except ValueError as error:
        raise InputError(str(error)) from None
