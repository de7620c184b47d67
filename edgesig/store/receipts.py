"""Accepted signatures, kept for a while as evidence of their transactions."""

from edgesig.store.audit import Entry
from edgesig.store.signers import Signer
from edgesig.store.store import Session

DAY = 86_400.0


def written(db: Session, chain: str) -> int:
    """Each row holds the running total of bytes, so the size limit needs no sum."""
    row = db.sql.one(
        "SELECT position FROM receipt WHERE chain = ? ORDER BY seq DESC LIMIT 1", chain
    )
    return row[0] if row else 0


def keep(db: Session, entry: Entry, signer: Signer, sample: bytes) -> None:
    sealed = signer.seal(sample, "receipt", entry.chain, entry.seq)
    position = written(db, entry.chain) + len(sealed)
    db.sql.insert("receipt", entry.chain, entry.seq, signer.id, entry.time, position, sealed)


def _select(db: Session, column: str, entry: Entry) -> bytes | None:
    """One that has expired is gone from this moment, though its row waits for pruning."""
    row = db.sql.one(
        f"SELECT {column}, receipt_days FROM receipt JOIN chain ON id = receipt.chain "
        "WHERE receipt.chain = ? AND seq = ?",
        *(entry.chain, entry.seq),
    )
    return row[0] if row and db.now() - entry.time < row[1] * DAY else None


def exists(db: Session, entry: Entry) -> bool:
    return _select(db, "1", entry) is not None


def fetch(db: Session, entry: Entry, signer: Signer) -> bytes | None:
    sealed = _select(db, "sealed", entry)
    return sealed and signer.unseal(sealed, "receipt", entry.chain, entry.seq)


def discard(db: Session, chain: str, seq: int) -> None:
    db.sql.run("DELETE FROM receipt WHERE chain = ? AND seq = ?", chain, seq)
