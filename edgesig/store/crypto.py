"""Sealing, keyed digests, and the keys that the master key opens."""

import hmac
import secrets
from contextlib import suppress
from typing import Self

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from edgesig.errors import FaultError

KEY_BYTES = 32
NONCE_BYTES = 12


class DamagedError(FaultError):
    """Stored data fails its check."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the store is damaged or was altered: {what}")


def new_key() -> bytes:
    return secrets.token_bytes(KEY_BYTES)


def keyed(key: bytes, *parts: object) -> bytes:
    """HMAC-SHA-256 of the parts. The first names the purpose, so that no two uses collide."""
    return hmac.digest(key, msgspec.msgpack.encode(parts), "sha256")


def seal(key: bytes, data: bytes, *place: object) -> bytes:
    """Encrypt for one place in the store. ChaCha20, because a Pi 4 has no AES instructions."""
    nonce = secrets.token_bytes(NONCE_BYTES)
    return nonce + ChaCha20Poly1305(key).encrypt(nonce, data, msgspec.msgpack.encode(place))


def unseal(key: bytes, sealed: bytes, *place: object) -> bytes:
    try:
        nonce, body = sealed[:NONCE_BYTES], sealed[NONCE_BYTES:]
        return ChaCha20Poly1305(key).decrypt(nonce, body, msgspec.msgpack.encode(place))
    except (InvalidTag, TypeError, ValueError):
        raise DamagedError(f"a record ({place[0]}) fails its check") from None


class Keyring:
    """The store's own keys.

    The master key wraps the signers' keys and hides their names. Evidence keys sign the audit;
    each rotation adds one, and the earlier ones stay so that earlier entries still verify.
    """

    def __init__(self, master: bytes, evidence: dict[str, bytes]) -> None:
        self.master = master
        self.evidence = evidence  # Oldest first.
        self.wrapping = keyed(master, "wrapping")
        self._names = keyed(master, "names")

    @classmethod
    def renewed(cls, master: bytes, evidence: dict[str, bytes]) -> Self:
        return cls(master, {**evidence, secrets.token_hex(4): new_key()})

    @classmethod
    def opened(cls, masters: list[bytes], sealed: bytes, store: str) -> Self | None:
        for master in masters:
            with suppress(DamagedError):
                plain = unseal(keyed(master, "wrapping"), sealed, "keyring", store)
                return cls(master, msgspec.msgpack.decode(plain, type=dict[str, bytes]))
        return None

    def sealed(self, store: str) -> bytes:
        return seal(self.wrapping, msgspec.msgpack.encode(self.evidence), "keyring", store)

    @property
    def current(self) -> str:
        """The id of the evidence key for new records."""
        return next(reversed(self.evidence))

    def tag(self, name: str, *, is_list: bool) -> bytes:
        """What a name is looked up by."""
        return keyed(self._names, "list" if is_list else "signer", name)

    def sign(self, key_id: str, *parts: object) -> bytes:
        """With an id that is not on the ring, a value that matches nothing."""
        return keyed(self.evidence.get(key_id) or new_key(), *parts)

    def sealing(self, key_id: str) -> bytes:
        """The key for records that belong to no signer."""
        return self.sign(key_id, "sealing")
