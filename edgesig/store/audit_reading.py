"""Reading the audit back, and checking its chains."""

from collections.abc import Iterator
from itertools import islice

from edgesig.store import erasure
from edgesig.store.audit import ALARM, Entry, Head, Holders
from edgesig.store.crypto import DamagedError
from edgesig.store.store import Session

PAGE = 500
MOST_PROBLEMS = 20


def heads(db: Session) -> list[Head]:
    return [Head(*row) for row in db.sql.all("SELECT * FROM chain ORDER BY device, id")]


def one(db: Session, chain: str, seq: int) -> Entry | None:
    row = db.sql.one("SELECT * FROM entry WHERE chain = ? AND seq = ?", chain, seq)
    return Entry(*row) if row else None


def along(db: Session, chain: str, after: int = -(2**63)) -> Iterator[Entry]:
    """One chain's entries, in the order in which they were written."""
    statement = f"SELECT * FROM entry WHERE chain = ? AND seq > ? ORDER BY seq LIMIT {PAGE}"
    while page := [Entry(*row) for row in db.sql.all(statement, chain, after)]:
        yield from page
        after = page[-1].seq


def newest_first(db: Session, holder: str | None = None) -> Iterator[Entry]:
    """Every device's entries, or only one signer's."""
    whose, values = ("", ()) if holder is None else ("holder = ? AND", (holder,))
    statement = (
        f"SELECT * FROM entry WHERE {whose} (time, chain, seq) < (?, ?, ?) "
        f"ORDER BY time DESC, chain DESC, seq DESC LIMIT {PAGE}"
    )
    before = (1e300, "", 0)
    while page := [Entry(*row) for row in db.sql.all(statement, *values, *before)]:
        yield from page
        before = (page[-1].time, page[-1].chain, page[-1].seq)


def link_problem(db: Session, entry: Entry, seq_before: int, link_before: bytes) -> str:
    if entry.seq <= seq_before:
        return f"entry {entry.seq} was put in before the start of the chain"
    if entry.seq > seq_before + 1:
        return _missing(seq_before + 1, entry.seq - 1)
    if entry.link != entry.expected_link(db, link_before):
        return f"entry {entry.seq} was edited"
    return ""


def _missing(first: int, last: int) -> str:
    return (
        f"entry {first} is missing" if first == last else f"entries {first} to {last} are missing"
    )


def _detail_problem(db: Session, entry: Entry, holders: Holders) -> str:
    try:
        if entry.plain_detail(db, holders[entry.holder]) or not entry.digest:
            return ""
        if erasure.id_was_erased(db, entry.subject):
            return ""
    except DamagedError:
        return f"the details of entry {entry.seq} were edited"
    return f"the details of entry {entry.seq} were removed, though nobody was erased"


def _problems(db: Session, head: Head, witnessed: int) -> Iterator[str]:
    yield head.problem(db, witnessed)
    holders = Holders(db)
    seq, link = head.pruned, head.pruned_link
    for entry in along(db, head.id):
        yield link_problem(db, entry, seq, link) or _detail_problem(db, entry, holders)
        if entry.action == ALARM:
            yield f"before entry {entry.seq} was written, {entry.note}"
        if entry.seq > seq:
            seq, link = entry.seq, entry.link
    if seq < head.last:
        yield f"the chain was cut short: {_missing(seq + 1, head.last)}"
    elif (seq, link) != (head.last, head.last_link):
        yield "the chain does not end where its record says"


def check(db: Session, witnessed: dict[str, int]) -> Iterator[tuple[Head, list[str]]]:
    """Each chain with its problems. `witnessed` must be older than the transaction."""
    known = heads(db)
    for head in known:
        found = filter(None, _problems(db, head, witnessed.get(head.id, 0)))
        yield head, list(islice(found, MOST_PROBLEMS))
    expected = {chain for chain, length in witnessed.items() if length}
    for table in ("entry", "request"):
        expected |= {chain for (chain,) in db.sql.all(f"SELECT DISTINCT chain FROM {table}")}
    for chain in sorted(expected - {head.id for head in known}):
        yield Head(chain, "unknown"), ["the chain, or the record of its ends, was removed"]
