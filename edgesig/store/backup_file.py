"""The backup's container: a stream of records under a passphrase.

After a header (magic, version, salt) come frames, each a 4-byte length and one encrypted record.
A frame's nonce is its number and an empty record ends the file, so none can be moved or cut off.
"""

import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import BinaryIO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from edgesig.errors import InputError
from edgesig.store.crypto import KEY_BYTES, NONCE_BYTES

MAGIC = b"edgesig backup\n"
VERSION = 1
SALT_BYTES = 16
MAX_FRAME = 64 << 20
SHORTEST_PASSPHRASE = 10


def _cipher(passphrase: str, header: bytes) -> ChaCha20Poly1305:
    text = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogatepass")
    # 32 MiB, three times over: it runs inside the daemon, on a Pi.
    return ChaCha20Poly1305(Scrypt(header, KEY_BYTES, n=2**15, r=8, p=3).derive(text))


def write(file: BinaryIO, passphrase: str, records: Iterable[bytes]) -> None:
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise InputError(f"the passphrase needs at least {SHORTEST_PASSPHRASE} characters")
    header = MAGIC + bytes([VERSION]) + secrets.token_bytes(SALT_BYTES)
    cipher = _cipher(passphrase, header)
    file.write(header)
    for number, record in enumerate(chain(records, [b""])):
        frame = cipher.encrypt(number.to_bytes(NONCE_BYTES), record, None)
        file.write(len(frame).to_bytes(4) + frame)


def read_header(file: BinaryIO) -> bytes:
    header = file.read(len(MAGIC) + 1 + SALT_BYTES)
    if not header.startswith(MAGIC) or len(header) <= len(MAGIC) + SALT_BYTES:
        raise InputError("this is not a file that `edgesig backup` wrote")
    if header[len(MAGIC)] > VERSION:
        raise InputError("this backup is from a newer version of edgesig: upgrade this device")
    return header


class Reader:
    """The records of an open file, which can be read more than once."""

    def __init__(self, file: BinaryIO, passphrase: str) -> None:
        header = read_header(file)
        self._file, self._start = file, len(header)
        self._cipher = _cipher(passphrase, header)

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(self._start)
        for number in count():
            length = int.from_bytes(self._file.read(4))
            if not 0 < length <= MAX_FRAME or len(frame := self._file.read(length)) < length:
                raise InputError("the backup is damaged or cut short")
            try:
                record = self._cipher.decrypt(number.to_bytes(NONCE_BYTES), frame, None)
            except InvalidTag:
                cause = "" if number else "the passphrase is wrong, or "
                raise InputError(f"{cause}the backup is damaged") from None
            if not record:
                return
            yield record
