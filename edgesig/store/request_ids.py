"""The first result of each request id, kept apart from the audit so that it outlives pruning."""

import hashlib
from dataclasses import dataclass

import msgspec

from edgesig.store.audit import Entry
from edgesig.store.crypto import seal, unseal
from edgesig.store.device import Device
from edgesig.store.store import Session


class Result(msgspec.Struct, omit_defaults=True):
    """What the caller was told. It is sealed, so nobody can edit it into `accepted`."""

    outcome: str
    retry_after: float | None = None
    detail: str = ""


@dataclass(frozen=True)
class First:
    result: Result
    chain: str
    seq: int
    same_fields: bool


def request_key(device: Device, source: str, request_id: str) -> bytes:
    return hashlib.sha256(msgspec.msgpack.encode((device.id, source, request_id))).digest()[:20]


def _sealed(db: Session, key_id: str, key: bytes, result: Result) -> bytes:
    return seal(db.keys.sealing(key_id), msgspec.msgpack.encode(result), "request", key)


def find(db: Session, key: bytes, fields: bytes = b"") -> First | None:
    row = db.sql.one("SELECT chain, seq, key_id, fields, sealed FROM request WHERE key = ?", key)
    if row is None:
        return None
    chain, seq, key_id, digest, sealed = row
    plain = unseal(db.keys.sealing(key_id), sealed, "request", key)
    same = digest == db.keys.sign(key_id, "fields", key, fields)
    return First(msgspec.msgpack.decode(plain, type=Result), chain, seq, same)


def claim(db: Session, entry: Entry, fields: bytes, result: Result) -> None:
    key, key_id = entry.request, entry.key_id
    digest, sealed = db.keys.sign(key_id, "fields", key, fields), _sealed(db, key_id, key, result)
    db.sql.insert("request", key, entry.chain, entry.seq, entry.holder, key_id, digest, sealed)


def overrule(db: Session, key: bytes, result: Result) -> None:
    [(key_id,)] = db.sql.all("SELECT key_id FROM request WHERE key = ?", key)
    db.sql.run("UPDATE request SET sealed = ? WHERE key = ?", _sealed(db, key_id, key, result), key)
