"""The check field that ends every payload: a CRC-32, or with a shared key an HMAC.

The LRC alone would pass one garbled frame in 256. The sender's letter is checked with the body, so
a frame that is sent back to its sender fails.
"""

import hmac
import zlib
from pathlib import Path
from typing import Literal, TypeAlias

from firmware_bridge.devices import DeviceError

FS = b"\x1c"
MIN_KEY_BYTES = 16

Side: TypeAlias = Literal["T", "D"]  # The till and the daemon.


def seal(body: bytes, sender: Side, key: bytes | None) -> bytes:
    return body + FS + _check(body, sender, key)


def unseal(payload: bytes, sender: Side, key: bytes | None) -> bytes | None:
    """The body, if the payload is whole and comes from `sender`."""
    body, _, check = payload.rpartition(FS)
    return body if hmac.compare_digest(check.lower(), _check(body, sender, key)) else None


def _check(body: bytes, sender: Side, key: bytes | None) -> bytes:
    covered = sender.encode() + body
    if key is None:
        return b"%08x" % zlib.crc32(covered)
    return hmac.digest(key, covered, "sha256")[:16].hex().encode()


def read_key(path: Path | None) -> bytes | None:
    """The key in a file of hex digits, or None for no file."""
    if path is None:
        return None
    try:
        with path.open(encoding="utf-8-sig") as file:
            key = bytes.fromhex(file.read(4096))
    except OSError as error:
        raise DeviceError(f"cannot read the till's key {path}: {error.strerror}") from None
    except ValueError:
        key = b""
    if len(key) < MIN_KEY_BYTES:
        raise DeviceError(
            f"the till's key {path} must be plain ASCII text holding only hex digits, at least "
            f"{2 * MIN_KEY_BYTES} of them: make one with `openssl rand -hex 32`"
        )
    return key
