"""Replace the master key, and then every signer's key."""

import time

from edgesig.errors import InputError
from edgesig.store import audit_reading, erasure, signers
from edgesig.store.audit import Chain, Entry
from edgesig.store.crypto import Keyring, new_key
from edgesig.store.signers import Signer
from edgesig.store.store import Session, Store

TURN_SECONDS = 0.1


def rotate(store: Store, actor: str) -> int:
    """Returns the number of signers. A power cut at any moment leaves a store that opens."""
    file = store.key_file
    with store.transaction("exclusive") as db:
        old, held = db.keys.master, file.read()
        if file.writable:
            master = new_key()
            file.write([master, *held])
        elif (master := held[0]) == old:
            raise InputError(
                f"edgesig cannot write {file.path}: put a line from `edgesig keys generate` "
                "first in the key's file, restart the service and rotate again"
            )
        _change_master(db, master)
        Chain(db).append(Entry(action="rotate_keys", actor=actor))
    if file.writable:
        # Under the lock, or a second rotation's new key could be lost between read and write.
        with store.transaction("exclusive"):
            file.write([key for key in file.read() if key != old])
    count = _change_signer_keys(store)
    erasure.scrub(store)
    return count


def _change_master(db: Session, master: bytes) -> None:
    everyone = list(signers.every(db))
    db.replace_keyring(Keyring.renewed(master, db.keys.evidence))
    for signer in everyone:
        db.sql.run("UPDATE signer SET tag = ? WHERE id = ?", signer.tag(db), signer.id)
        _wrap(db, signer)
    erasure.owe_scrub(db)


def _wrap(db: Session, signer: Signer) -> None:
    statement = "UPDATE signer_key SET wrapped = ? WHERE signer = ?"
    db.sql.run(statement, signer.wrapped_key(db), signer.id)


def _change_signer_keys(store: Store) -> int:
    """In short turns with pauses between them, in which tills are served."""
    with store.transaction("read", patient=True) as db:
        waiting = signers.ids(db)
    count = 0
    while waiting:
        with store.transaction("exclusive") as db:
            ends = time.monotonic() + TURN_SECONDS
            while waiting and time.monotonic() < ends:
                if signer := signers.by_id(db, waiting.pop()):
                    _reseal(db, signer)
                    count += signer.profile.kind != "list"
            erasure.owe_scrub(db)
        if waiting:
            time.sleep(2 * TURN_SECONDS)
    return count


def _reseal(db: Session, old: Signer) -> None:
    new = Signer(old.id, new_key(), old.profile)
    for table, first, second in (("item", "kind", "number"), ("receipt", "chain", "seq")):
        where = f"WHERE holder = ? AND {first} = ? AND {second} = ?"
        for place in db.sql.all(f"SELECT {first}, {second} FROM {table} WHERE holder = ?", old.id):
            [(sealed,)] = db.sql.all(f"SELECT sealed FROM {table} {where}", old.id, *place)
            sealed = new.seal(old.unseal(sealed, table, *place), table, *place)
            db.sql.run(f"UPDATE {table} SET sealed = ? {where}", sealed, old.id, *place)
    for entry in audit_reading.newest_first(db, old.id):
        if plain := entry.plain_detail(db, old):
            entry.seal_detail(db, new, plain)
            statement = "UPDATE entry SET detail = ? WHERE chain = ? AND seq = ?"
            db.sql.run(statement, entry.detail, entry.chain, entry.seq)
    signers.save(db, new)
    _wrap(db, new)
