"""Keep the store's size bounded. Only use of the store prunes it, so an idle one is not written."""

import logging
import time
from itertools import islice

from edgesig.errors import FaultError
from edgesig.store import audit_reading, receipts
from edgesig.store.audit import Chain
from edgesig.store.receipts import DAY
from edgesig.store.store import Session, Store

log = logging.getLogger(__name__)

EVERY_USES = 50
EVERY_SECONDS = 3600.0
BATCH = 500  # Many times what EVERY_USES adds, and little enough to keep no request waiting.
# Request ids go by count alone, so that no clock or setting can make a till's repeat look new.
REQUEST_IDS = 100_000
# A clock that has just jumped years ahead must not delete the evidence.
STEADY_SECONDS = 3600.0


class Pruner:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._uses = 0
        self._due = 0.0

    def note_use(self) -> None:
        self._uses += 1
        if self._uses < EVERY_USES and time.monotonic() < self._due:
            return
        self._uses, self._due = 0, time.monotonic() + EVERY_SECONDS
        try:
            prune(self._store)
        except FaultError as error:
            log.warning("could not prune the store: %s", error)


def prune(store: Store) -> None:
    """Prune this device's chain, and one other, whose device may have been retired."""
    with store.transaction("write") as db:
        other = db.sql.one("SELECT id FROM chain WHERE id <> ? ORDER BY random() LIMIT 1", db.chain)
        _prune(db, Chain(db))
    if other:
        with store.transaction("write") as db:
            _prune(db, Chain(db, other[0]))


def _prune(db: Session, chain: Chain) -> None:
    head, settings = chain.head, db.store.settings
    own = head.id == db.chain
    now = db.now() if db.store.clock.steady_for() >= STEADY_SECONDS else 0.0
    _prune_entries(
        db,
        chain,
        up_to=head.last - settings.audit_entries if own else 0,
        before=now - (settings if own else head).audit_days * DAY,
    )
    before = now - (settings if own else head).receipt_days * DAY
    full = receipts.written(db, head.id) - settings.receipt_megabytes * 10**6 if own else 0
    oldest = db.sql.all(
        f"SELECT seq, time, position FROM receipt WHERE chain = ? ORDER BY seq LIMIT {BATCH}",
        head.id,
    )
    for seq, made, position in oldest:
        if seq <= head.pruned or made < before or position <= full:
            receipts.discard(db, head.id, seq)
    db.sql.run("DELETE FROM request WHERE chain = ? AND seq <= ?", head.id, head.last - REQUEST_IDS)


def _prune_entries(db: Session, chain: Chain, *, up_to: int, before: float) -> None:
    head = chain.head
    start, problem = head.pruned, ""
    for entry in islice(audit_reading.along(db, head.id, start), BATCH):
        if entry.seq > up_to and entry.time >= before:
            break
        # Or an entry could be made to vanish by editing its time.
        problem = problem or audit_reading.link_problem(db, entry, head.pruned, head.pruned_link)
        head.pruned, head.pruned_link = entry.seq, entry.link
    if head.pruned > start:
        db.sql.run("DELETE FROM entry WHERE chain = ? AND seq <= ?", head.id, head.pruned)
        chain.save()
    if problem:
        chain.raise_alarm(problem)
