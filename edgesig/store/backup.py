"""What a backup holds: the whole store at one moment, free of its master key and its engine."""

from collections.abc import Iterator
from typing import BinaryIO, TypeAlias

import msgspec
from msgspec import Struct

from edgesig.store import audit_reading, backup_file, signers
from edgesig.store.audit import Entry, Head, Holders
from edgesig.store.signers import ItemKind, Profile
from edgesig.store.store import Session, Store

PAGE = 500


# Records come in the order of these classes. Each chain's entries, receipts and request ids follow
# its head.
class Keys(Struct, tag="keys"):
    evidence: dict[str, bytes]


class Erased(Struct, tag="erased"):
    mark: bytes
    time: float


class Person(Struct, tag="signer"):
    id: str
    profile: Profile
    fingerprints: dict[ItemKind, list[bytes]]


class Reference(Struct, tag="sample"):
    """Of the signer before it. A record each, since scans are large."""

    kind: ItemKind
    data: bytes


class ChainHead(Struct, tag="chain"):
    head: Head


class ChainEntry(Struct, tag="entry"):
    entry: Entry  # With its detail in the clear.
    receipt: tuple[int, bytes] | None  # Its position, and the sample.


class RequestId(Struct, tag="request"):
    row: tuple[bytes, str, int, str, str, bytes, bytes]


Record: TypeAlias = Keys | Erased | Person | Reference | ChainHead | ChainEntry | RequestId


def _people(db: Session) -> Iterator[Record]:
    for signer in signers.every(db):
        fingerprints = {kind: signers.items(db, signer, kind) for kind in signers.FINGERPRINTS}
        yield Person(signer.id, signer.profile, fingerprints)
        for kind in signers.SAMPLES:
            yield from (Reference(kind, data) for data in signers.items(db, signer, kind))


def _chain(db: Session, head: Head) -> Iterator[Record]:
    yield ChainHead(head)
    holders = Holders(db)
    for entry in audit_reading.along(db, head.id):
        signer, receipt = holders[entry.holder], None
        entry.detail = entry.plain_detail(db, signer)
        statement = "SELECT position, sealed FROM receipt WHERE chain = ? AND seq = ?"
        if signer and (row := db.sql.one(statement, entry.chain, entry.seq)):
            receipt = row[0], signer.unseal(row[1], "receipt", entry.chain, entry.seq)
        yield ChainEntry(entry, receipt)
    statement = f"SELECT * FROM request WHERE chain = ? AND seq > ? ORDER BY seq LIMIT {PAGE}"
    after = 0
    while rows := db.sql.all(statement, head.id, after):
        yield from map(RequestId, rows)
        after = rows[-1][2]


def write_backup(store: Store, file: BinaryIO, passphrase: str) -> int:
    """Reads one snapshot, so tills carry on meanwhile. Returns the number of signers."""
    count = 0

    def records() -> Iterator[Record]:
        nonlocal count
        with store.transaction("read", patient=True) as db:
            yield Keys(db.keys.evidence)
            yield from (Erased(*row) for row in db.sql.all("SELECT mark, time FROM erased"))
            for record in _people(db):
                count += isinstance(record, Person) and record.profile.kind != "list"
                yield record
            for head in audit_reading.heads(db):
                yield from _chain(db, head)

    backup_file.write(file, passphrase, map(msgspec.msgpack.encode, records()))
    return count
