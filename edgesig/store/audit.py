"""Writing the audit: one keyed hash chain for each device.

An entry's plain columns hold nothing about the signer but an opaque id. The rest is sealed under
the signer's key, and the chain covers a salted digest of it, so erasure breaks no link.
"""

import hashlib
import secrets
from functools import partial

import msgspec
from msgspec.structs import astuple

from edgesig.store import signers
from edgesig.store.crypto import DamagedError, seal, unseal
from edgesig.store.signers import Signer
from edgesig.store.store import Session

ALARM = "alarm"  # The action of an entry that records damage to the chain, before it is built on.


class Detail(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The personal part of an entry."""

    salt: bytes = msgspec.field(default_factory=partial(secrets.token_bytes, 16))
    request_id: str = ""
    reference: str = ""
    amount: str = ""
    shortlist: str = ""
    score: float | None = None


class Entry(msgspec.Struct):
    """A row of `entry`, in the order of its columns."""

    chain: str = ""
    seq: int = 0
    time: float = 0.0
    action: str = ""
    outcome: str = ""
    source: str = ""
    actor: str = ""
    model: str = ""
    shadow: int = 0
    note: str = ""
    subject: str = ""
    request: bytes = b""
    digest: bytes = b""
    key_id: str = ""
    link: bytes = b""
    holder: str = ""  # The subject, unless a restore merged them into a signer with another id.
    detail: bytes = b""

    def expected_link(self, db: Session, previous: bytes) -> bytes:
        return db.keys.sign(self.key_id, "entry", previous, *astuple(self)[:-3])

    def seal_detail(self, db: Session, holder: Signer | None, plain: bytes) -> None:
        self.holder = holder.id if holder else ""
        self.detail = seal(self._key(db, holder), plain, "detail", self.chain, self.seq)

    def plain_detail(self, db: Session, holder: Signer | None) -> bytes:
        """Empty if there is none, or it was erased."""
        if not self.detail:
            return b""
        plain = unseal(self._key(db, holder), self.detail, "detail", self.chain, self.seq)
        if hashlib.sha256(plain).digest() != self.digest:
            raise DamagedError("an audit entry's details are not its own")
        return plain

    def _key(self, db: Session, holder: Signer | None) -> bytes:
        return holder.key if holder else db.keys.sealing(self.key_id)


class Head(msgspec.Struct):
    """A row of `chain`: where the chain starts and ends, sealed so that neither can be moved."""

    id: str
    device: str
    pruned: int = 0
    pruned_link: bytes = b""
    last: int = 0
    last_link: bytes = b""
    # The device's own settings, so that another device can prune for one that was retired.
    audit_days: int = 0
    receipt_days: int = 0
    key_id: str = ""
    seal: bytes = b""

    def expected_seal(self, db: Session) -> bytes:
        return db.keys.sign(self.key_id, "head", *astuple(self)[:-1])

    def sealed(self, db: Session) -> "Head":
        if self.id == db.chain:
            self.audit_days = db.store.settings.audit_days
            self.receipt_days = db.store.settings.receipt_days
        self.key_id = db.keys.current
        self.seal = self.expected_seal(db)
        return self

    def problem(self, db: Session, witnessed: int) -> str:
        if self.seal != self.expected_seal(db):
            return "the record of the chain's ends was edited"
        if self.last < witnessed:
            return f"the chain ended at entry {self.last}, but this device had written {witnessed}"
        return ""


class Holders:
    """The signers that entries belong to, each read once while a page is worked through."""

    def __init__(self, db: Session) -> None:
        self._db = db
        self._known: dict[str, Signer | None] = {"": None}

    def __getitem__(self, signer_id: str) -> Signer | None:
        if signer_id not in self._known:
            if len(self._known) > signers.PAGE:
                self._known = {"": None}
            self._known[signer_id] = signers.by_id(self._db, signer_id)
        return self._known[signer_id]


def _storable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text[:300])


class Chain:
    """A chain that this transaction has locked.

    A writer locks its device's chain first and signers after, so tills never deadlock, and
    two processes on one device cannot both claim a request id.
    """

    def __init__(self, db: Session, chain_id: str = "") -> None:
        self._db = db
        chain_id = chain_id or db.chain
        select = f"SELECT * FROM chain WHERE id = ? {db.sql.locking('chain')}"
        if not (row := db.sql.one(select, chain_id)):
            first = Head(chain_id, _storable(db.store.device.name)).sealed(db)
            db.sql.insert("chain", *astuple(first), on_conflict="ON CONFLICT DO NOTHING")
            [row] = db.sql.all(select, chain_id)
        self.head = Head(*row)
        witnessed = db.store.device.witnessed(chain_id) if chain_id == db.chain else 0
        if problem := self.head.problem(db, witnessed):
            self.head.last = max(self.head.last, witnessed)  # No number is used twice.
            self.raise_alarm(problem)

    def raise_alarm(self, problem: str) -> None:
        """Keep the evidence of tampering that the next write would cover up, and carry on."""
        newest = self._db.sql.one(
            "SELECT seq, link FROM entry WHERE chain = ? ORDER BY seq DESC LIMIT 1", self.head.id
        )
        if newest and newest[0] >= self.head.last:
            self.head.last, self.head.last_link = newest
        self.append(Entry(action=ALARM, note=problem))

    def append(
        self, entry: Entry, signer: Signer | None = None, detail: Detail | None = None
    ) -> Entry:
        db, head = self._db, self.head
        entry.chain, entry.seq, entry.time = head.id, head.last + 1, db.now()
        entry.actor, entry.note = _storable(entry.actor), _storable(entry.note)
        entry.key_id = db.keys.current
        if signer:
            entry.subject = entry.holder = signer.id
        if detail:
            plain = msgspec.msgpack.encode(detail)
            entry.digest = hashlib.sha256(plain).digest()
            entry.seal_detail(db, signer, plain)
        entry.link = entry.expected_link(db, head.last_link)
        db.sql.insert("entry", *astuple(entry))
        head.last, head.last_link = entry.seq, entry.link
        self.save()
        if head.id == db.chain:
            db.after_commit.append(partial(db.store.device.witness, head.id, entry.seq))
        return entry

    def save(self) -> None:
        self._db.sql.run(
            "UPDATE chain SET pruned = ?, pruned_link = ?, last = ?, last_link = ?, "
            "audit_days = ?, receipt_days = ?, key_id = ?, seal = ? WHERE id = ?",
            *astuple(self.head.sealed(self._db))[2:],
            self.head.id,
        )
