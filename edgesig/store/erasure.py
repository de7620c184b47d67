"""Erasing a signer, and remembering just enough that no backup brings them back."""

import math

from edgesig.store.signers import Signer
from edgesig.store.store import Session, Store


def _marked(db: Session, kind: str, value: str) -> float | None:
    marks = [db.keys.sign(key_id, "erased", kind, value) for key_id in db.keys.evidence]
    statement = f"SELECT max(time) FROM erased WHERE mark IN ({','.join('?' * len(marks))})"
    return db.sql.all(statement, *marks)[0][0]


def id_was_erased(db: Session, signer_id: str) -> bool:
    return _marked(db, "id", signer_id) is not None


def erased_at(db: Session, name: str) -> float:
    """When someone of this name was last erased; before all time if never."""
    return _marked(db, "name", name) or -math.inf


def keep_mark(db: Session, mark: bytes, time: float) -> None:
    later = (
        "ON CONFLICT (mark) DO UPDATE SET time = excluded.time WHERE excluded.time > erased.time"
    )
    db.sql.insert("erased", mark, time, on_conflict=later)


def mark_id(db: Session, signer_id: str) -> None:
    keep_mark(db, db.keys.sign(db.keys.current, "erased", "id", signer_id), 0.0)


def erase(db: Session, signer: Signer) -> None:
    """In an exclusive transaction, and followed by `scrub`."""
    mark_id(db, signer.id)
    for (alias,) in db.sql.all("SELECT DISTINCT subject FROM entry WHERE holder = ?", signer.id):
        mark_id(db, alias)
    if signer.profile.kind != "list":
        # The name too, as the same person may have been enrolled on another device.
        name = db.keys.sign(db.keys.current, "erased", "name", signer.profile.name)
        keep_mark(db, name, max(db.now(), signer.profile.enrolled))
    db.sql.run("UPDATE entry SET holder = '', detail = ? WHERE holder = ?", b"", signer.id)
    db.sql.run("UPDATE request SET holder = '', fields = ? WHERE holder = ?", b"", signer.id)
    for table, column in (
        ("receipt", "holder"),
        ("item", "holder"),
        ("signer_key", "signer"),
        ("signer", "id"),
    ):
        db.sql.run(f"DELETE FROM {table} WHERE {column} = ?", signer.id)
    owe_scrub(db)
    db.after_commit += db.store.after_erasure


def owe_scrub(db: Session) -> None:
    """Noted in the database, so that a power cut only postpones the scrub."""
    db.sql.run("UPDATE meta SET unscrubbed = unscrubbed + 1")


def scrub(store: Store) -> bool:
    """Do any scrub that is owed, and say whether there was one."""
    with store.transaction("read") as db:
        [(owed,)] = db.sql.all("SELECT unscrubbed FROM meta")
    if owed:
        store.engine.scrub()
        with store.transaction("write") as db:
            db.sql.run("UPDATE meta SET unscrubbed = 0 WHERE unscrubbed = ?", owed)
    return bool(owed)
