"""What the operator's operations take and give. Times are ISO 8601, in UTC."""

from datetime import UTC, datetime, timedelta

from msgspec import Struct

ENTRY_ID = r"([0-9a-f]{16})-([0-9]{1,18})"  # The chain, and the number in it.
PIECE = 2 << 20  # Bytes of a backup in one message.


def iso_time(seconds: float) -> str:
    """Also for a damaged row's time, which must not stop the rest from being read."""
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=min(max(0.0, seconds), 2e11))
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class File(Struct, forbid_unknown_fields=True):
    name: str
    data: bytes


class Done(Struct):
    signer: str
    done: str  # A sentence for the operator.


class SignerSummary(Struct):
    name: str
    kind: str  # "pen", "scan", or "list" for a short list's lock-out.
    references: int
    adapted: int
    enrolled: str | None
    last_accepted: str | None
    failures: int
    locked: bool
    retry_after: float | None  # None while locked: only an operator can unlock.


class SignerList(Struct):
    total: int
    signers: list[SignerSummary]


class AuditRecord(Struct):
    entry: str
    time: str
    device: str
    action: str
    outcome: str
    source: str
    actor: str
    signer: str  # Empty if unknown or erased.
    subject: str  # The signer's opaque id.
    request_id: str
    reference: str
    amount: str
    shortlist: str
    score: float | None
    model: str
    shadow: bool
    note: str
    receipt: bool


class Attempts(Struct):
    attempts: list[AuditRecord]


class AuditPage(Struct):
    entries: list[AuditRecord]  # Empty after the last page.


class ChainReport(Struct):
    chain: str
    device: str
    entries: int
    pruned: int
    problems: list[str]


class AuditReport(Struct):
    ok: bool
    chains: list[ChainReport]


class Picture(Struct):
    kind: str
    data: bytes


class Comparison(Struct):
    """SVG documents, coloured by speed."""

    signature: str
    references: list[str]


class Backup(Struct):
    transfer: str  # For `download`.
    signers: int
