"""Bring a backup into a store, all of it or none, and never undo what has happened since."""

from dataclasses import dataclass, field
from typing import BinaryIO

import msgspec
from msgspec.structs import astuple, replace

from edgesig.errors import InputError
from edgesig.store import backup, backup_file, erasure, signers
from edgesig.store.audit import Chain, Entry, Holders
from edgesig.store.crypto import Keyring
from edgesig.store.signers import Signer
from edgesig.store.store import Session, Store


@dataclass
class Restored:
    """How many signers met each fate."""

    added: int = 0
    replaced: int = 0  # The backup's enrolment was the newer.
    kept: int = 0  # The store's enrolment was the same or newer.
    erased: int = 0  # Left out, because this store has erased them.


@dataclass
class _Restore:
    db: Session
    result: Restored = field(default_factory=Restored)
    local_ids: dict[str, str] = field(default_factory=dict)  # By the id in the backup.
    marks: list[backup.Erased] = field(default_factory=list)
    filling: Signer | None = None  # Who takes the samples that follow.
    new_chain: bool = False

    def __post_init__(self) -> None:
        self.holders = Holders(self.db)

    def take(self, record: backup.Record) -> None:
        db = self.db
        match record:
            case backup.Keys(evidence):
                own = db.keys.evidence
                foreign = {key_id: key for key_id, key in evidence.items() if key_id not in own}
                db.replace_keyring(Keyring(db.keys.master, foreign | own))
            case backup.Erased():
                self.marks.append(record)
            case backup.Person():
                self._take_signer(record)
            case backup.Reference(kind, data) if self.filling:
                signers.add_items(db, self.filling, kind, [data])
                signers.save(db, self.filling)
            case backup.ChainHead(head):
                self.new_chain = not db.sql.one("SELECT 1 FROM chain WHERE id = ?", head.id)
                if self.new_chain:
                    db.sql.insert("chain", *astuple(head))
            case backup.ChainEntry() if self.new_chain:
                self._take_entry(record)
            case backup.RequestId((key, chain, seq, holder, key_id, fields, sealed)):
                if self.new_chain:
                    local = self.local_ids.get(holder, "")
                    fields = b"" if holder and not local else fields
                    row = key, chain, seq, local, key_id, fields, sealed
                    db.sql.insert("request", *row, on_conflict="ON CONFLICT DO NOTHING")

    def _was_erased(self, record: backup.Person) -> bool:
        db, profile = self.db, record.profile
        if signers.by_id(db, record.id):
            return False
        by_name = profile.kind != "list" and erasure.erased_at(db, profile.name) >= profile.enrolled
        return by_name or erasure.id_was_erased(db, record.id)

    def _take_signer(self, record: backup.Person) -> None:
        db, theirs = self.db, record.profile
        is_person = theirs.kind != "list"
        self.filling = None
        if self._was_erased(record):
            erasure.mark_id(db, record.id)
            self.result.erased += is_person
            return
        signer = signers.find(db, theirs.name, is_list=not is_person)
        if signer is None:
            signer = self.filling = signers.create(db, replace(theirs, spans={}), record.id)
            assert signer  # The transaction is exclusive.
            self.result.added += is_person
        elif theirs.enrolled > signer.profile.enrolled:
            signers.replace_references(db, signer, [])
            signer.profile.kind, signer.profile.enrolled = theirs.kind, theirs.enrolled
            self.filling = signer
            self.result.replaced += is_person
        else:
            self.result.kept += is_person
        ours = signer.profile
        if theirs.failures > ours.failures and theirs.failed > ours.failed:
            ours.failures = theirs.failures
        if ours.failures and (self.filling or theirs.failed > ours.failed):
            ours.failed = db.now()  # The wait starts again: the other store's clock is unknown.
        for kind, fingerprints in record.fingerprints.items():
            known = set(signers.items(db, signer, kind))
            # Only into spare room: an old backup must not push out what was seen since.
            room = signers.KEPT[kind] - len(known)
            missing = [each for each in fingerprints if each not in known]
            signers.add_items(db, signer, kind, missing[max(0, len(missing) - room) :])
        signers.save(db, signer)
        self.local_ids[record.id] = signer.id

    def _take_entry(self, record: backup.ChainEntry) -> None:
        db, entry = self.db, record.entry
        signer = self.holders[self.local_ids.get(entry.holder, "")]
        if entry.holder and not signer:
            erasure.mark_id(db, entry.subject)
            entry.detail = b""
        entry.holder = signer.id if signer else ""
        if entry.detail:
            entry.seal_detail(db, signer, entry.detail)
        db.sql.insert("entry", *astuple(entry))
        if signer and record.receipt:
            position, sample = record.receipt
            sealed = signer.seal(sample, "receipt", entry.chain, entry.seq)
            row = entry.chain, entry.seq, signer.id, entry.time, position, sealed
            db.sql.insert("receipt", *row)


def restore(store: Store, file: BinaryIO, passphrase: str, *, merge: bool, actor: str) -> Restored:
    records = backup_file.Reader(file, passphrase)
    for _ in records:
        pass  # A damaged file is found before any till is kept waiting.
    decoder = msgspec.msgpack.Decoder(backup.Record)
    with store.transaction("exclusive") as db:
        if not merge and any(
            db.sql.one(f"SELECT 1 FROM {t} LIMIT 1") for t in ("signer", "erased")
        ):
            raise InputError("this store is in use: to add the backup's signers to it, use --merge")
        work = _Restore(db)
        try:
            for record in records:
                work.take(decoder.decode(record))
        except msgspec.DecodeError:
            raise InputError("the backup holds a record that this version cannot read") from None
        # Last, because they guard later restores and say nothing against this backup's signers.
        for erased in work.marks:
            erasure.keep_mark(db, erased.mark, erased.time)
        counts = ", ".join(f"{count} {fate}" for fate, count in vars(work.result).items())
        Chain(db).append(Entry(action="restore", actor=actor, note=f"signers: {counts}"))
    return work.result
