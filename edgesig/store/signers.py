"""Signers: a sealed profile, a key of their own, and numbered items under that key."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import msgspec

from edgesig.store.crypto import DamagedError, new_key, seal, unseal
from edgesig.store.engine import Row
from edgesig.store.store import Session

# Samples: "reference" from enrolment, and "adapted", learned since.
# Fingerprints against replay: "offered" at enrolment, and "accepted" since.
ItemKind: TypeAlias = Literal["reference", "adapted", "offered", "accepted"]
Kind: TypeAlias = Literal["pen", "scan", "list"]

SAMPLES: tuple[ItemKind, ...] = ("reference", "adapted")
FINGERPRINTS: tuple[ItemKind, ...] = ("offered", "accepted")
KEPT: dict[ItemKind, int] = {"reference": 100, "adapted": 5, "offered": 500, "accepted": 2000}
PAGE = 500
_SELECT = "SELECT id, wrapped, profile FROM signer LEFT JOIN signer_key ON signer = id"


def new_id() -> str:
    return secrets.token_hex(12)


class Profile(msgspec.Struct, kw_only=True):
    name: str
    kind: Kind  # A short list is kept like a signer, for the sake of its lock-out.
    enrolled: float = 0.0
    # Changes when references are withdrawn, which voids any judgement that was made with them.
    epoch: str = msgspec.field(default_factory=new_id)
    failures: int = 0
    failed: float = 0.0
    accepted: float | None = None
    adapted: float = 0.0
    # The numbers of each kind's items, from the first to one past the last. Being sealed here,
    # they show up an item that was removed from the database or put back into it.
    spans: dict[ItemKind, tuple[int, int]] = {}

    def numbers(self, kind: ItemKind) -> range:
        return range(*self.spans.get(kind, (0, 0)))


@dataclass(repr=False)
class Signer:
    id: str  # Opaque: the audit holds this, never the name.
    key: bytes
    profile: Profile

    def seal(self, data: bytes, what: str, *place: object) -> bytes:
        return seal(self.key, data, what, self.id, *place)

    def unseal(self, sealed: bytes, what: str, *place: object) -> bytes:
        return unseal(self.key, sealed, what, self.id, *place)

    def sealed_profile(self) -> bytes:
        return self.seal(msgspec.msgpack.encode(self.profile), "profile")

    def wrapped_key(self, db: Session) -> bytes:
        return seal(db.keys.wrapping, self.key, "signer key", self.id)

    def tag(self, db: Session) -> bytes:
        return db.keys.tag(self.profile.name, is_list=self.profile.kind == "list")


def _opened(db: Session, row: Row) -> Signer:
    signer_id, wrapped, sealed = row
    key = unseal(db.keys.wrapping, wrapped, "signer key", signer_id)
    plain = unseal(key, sealed, "profile", signer_id)
    return Signer(signer_id, key, msgspec.msgpack.decode(plain, type=Profile))


def find(db: Session, name: str, *, is_list: bool = False, lock: bool = False) -> Signer | None:
    """With `lock`, nobody else changes the signer before this transaction ends."""
    tag = db.keys.tag(name, is_list=is_list)
    ending = db.sql.locking("signer") if lock else ""
    row = db.sql.one(f"{_SELECT} WHERE tag = ? {ending}", tag)
    if row is None:
        return None
    signer = _opened(db, row)
    if signer.tag(db) != tag:
        raise DamagedError("a name leads to another signer's record")
    return signer


def by_id(db: Session, signer_id: str) -> Signer | None:
    row = db.sql.one(f"{_SELECT} WHERE id = ?", signer_id)
    return _opened(db, row) if row else None


def ids(db: Session) -> list[str]:
    return [signer_id for (signer_id,) in db.sql.all("SELECT id FROM signer ORDER BY id")]


def every(db: Session) -> Iterator[Signer]:
    after = ""
    while rows := db.sql.all(f"{_SELECT} WHERE id > ? ORDER BY id LIMIT {PAGE}", after):
        yield from [_opened(db, row) for row in rows]
        after = rows[-1][0]


def create(db: Session, profile: Profile, signer_id: str = "") -> Signer | None:
    """None if the name is taken, also by a till that commits first."""
    signer = Signer(signer_id or new_id(), new_key(), profile)
    statement = "INSERT INTO signer VALUES (?, ?, ?) ON CONFLICT (tag) DO NOTHING RETURNING id"
    if not db.sql.one(statement, signer.id, signer.tag(db), signer.sealed_profile()):
        return None
    db.sql.insert("signer_key", signer.id, signer.wrapped_key(db))
    return signer


def save(db: Session, signer: Signer) -> None:
    """Needed after any change to the profile or the items."""
    db.sql.run("UPDATE signer SET profile = ? WHERE id = ?", signer.sealed_profile(), signer.id)


def items(db: Session, signer: Signer, kind: ItemKind, start: int = 0) -> list[bytes]:
    """Those numbered `start` or later, oldest first."""
    numbers = signer.profile.numbers(kind)
    wanted = range(max(start, numbers.start), numbers.stop)
    if not wanted:
        return []
    rows = db.sql.all(
        "SELECT sealed FROM item WHERE holder = ? AND kind = ? AND number >= ? ORDER BY number",
        *(signer.id, kind, wanted.start),
    )
    if len(rows) != len(wanted):
        raise DamagedError("a signer's records are missing")
    return [
        signer.unseal(sealed, "item", kind, number)
        for number, (sealed,) in zip(wanted, rows, strict=True)
    ]


def items_of(db: Session, signer: Signer, kinds: Iterable[ItemKind]) -> list[bytes]:
    return [data for kind in kinds for data in items(db, signer, kind)]


def add_items(db: Session, signer: Signer, kind: ItemKind, new: Iterable[bytes]) -> None:
    """The oldest go when the kind is full."""
    numbers = signer.profile.numbers(kind)
    stop = numbers.stop
    for data in new:
        db.sql.insert("item", signer.id, kind, stop, signer.seal(data, "item", kind, stop))
        stop += 1
    _keep(db, signer, kind, range(max(numbers.start, stop - KEPT[kind]), stop))


def clear_items(db: Session, signer: Signer, kind: ItemKind) -> None:
    stop = signer.profile.numbers(kind).stop
    _keep(db, signer, kind, range(stop, stop))


def _keep(db: Session, signer: Signer, kind: ItemKind, numbers: range) -> None:
    if numbers.start > signer.profile.numbers(kind).start:
        statement = "DELETE FROM item WHERE holder = ? AND kind = ? AND number < ?"
        db.sql.run(statement, signer.id, kind, numbers.start)
    signer.profile.spans[kind] = (numbers.start, numbers.stop)


def forget_adapted(db: Session, signer: Signer) -> None:
    clear_items(db, signer, "adapted")
    signer.profile.epoch = new_id()


def replace_references(db: Session, signer: Signer, references: Sequence[bytes]) -> None:
    """The memory against replay stays: an earlier signature is still one that was seen."""
    forget_adapted(db, signer)
    clear_items(db, signer, "reference")
    add_items(db, signer, "reference", references)
