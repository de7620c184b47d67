"""The audit and the receipts, as the operator sees them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edgesig.errors import InputError
from edgesig.formats.svg import write_svg
from edgesig.formats.write import write_signature
from edgesig.service import records
from edgesig.service.ledger import VERIFY, VOID
from edgesig.service.messages import Outcome, signer_name
from edgesig.service.records import AuditRecord, iso_time
from edgesig.signature import Sample, Signature
from edgesig.store import audit_reading, receipts, request_ids, signers
from edgesig.store.audit import Chain, Detail, Entry, Holders
from edgesig.store.crypto import DamagedError
from edgesig.store.samples import decode_sample
from edgesig.store.signers import Signer
from edgesig.store.store import Session, Store

EXPORT_PAGE = 2000


def named(db: Session, name: str, *, lock: bool = False) -> list[Signer]:
    """The signer of this name, then any short list of this name."""
    name = signer_name(name)
    found = [signers.find(db, name, is_list=is_list, lock=lock) for is_list in (False, True)]
    if not any(found):
        raise InputError(f"there is no signer called {name}")
    return [signer for signer in found if signer]


def _place(entry: str) -> tuple[str, int]:
    if not (parts := re.fullmatch(records.ENTRY_ID, entry)):
        raise InputError("that is not an audit entry's id: `edgesig audit list` shows them")
    return parts[1], int(parts[2])


def readable(db: Session, entries: Iterable[Entry]) -> Iterator[tuple[Entry, AuditRecord]]:
    """`receipt` is left false, as it costs a query."""
    devices = {head.id: head.device for head in audit_reading.heads(db)}
    holders = Holders(db)
    for entry in entries:
        try:
            signer, note = holders[entry.holder], entry.note
            plain = entry.plain_detail(db, signer)
        except DamagedError as error:
            signer, plain, note = None, b"", str(error)
        detail = msgspec.msgpack.decode(plain, type=Detail) if plain else Detail(salt=b"")
        record = AuditRecord(
            entry=f"{entry.chain}-{entry.seq}",
            time=iso_time(entry.time),
            device=devices.get(entry.chain, ""),
            action=entry.action,
            outcome=entry.outcome,
            source=entry.source,
            actor=entry.actor,
            signer=signer.profile.name if signer else "",
            subject=entry.subject,
            request_id=detail.request_id,
            reference=detail.reference,
            amount=detail.amount,
            shortlist=detail.shortlist,
            score=detail.score,
            model=entry.model,
            shadow=bool(entry.shadow),
            note=note,
            receipt=False,
        )
        yield entry, record


def completed(db: Session, entry: Entry, record: AuditRecord) -> AuditRecord:
    """With the outcome that the caller was told, if the verdict was voided."""
    if entry.action == VERIFY and entry.outcome in (Outcome.ACCEPTED, Outcome.REJECTED):
        record.receipt = entry.outcome == Outcome.ACCEPTED and receipts.exists(db, entry)
        first = None if record.receipt else request_ids.find(db, entry.request)
        told = first.result.outcome if first and first.seq == entry.seq else entry.outcome
        if told not in (entry.outcome, Outcome.SHADOW):
            record.outcome, record.note = told, f"{VOID}: it was {entry.outcome}, but too late"
    return record


class Evidence:
    def __init__(self, store: Store, actor: str) -> None:
        self._store = store
        self._actor = actor

    def attempts(
        self,
        signer: str = "",
        reference: str = "",
        limit: Annotated[int, Meta(ge=1, le=10_000)] = 50,
    ) -> records.Attempts:
        """Newest first. `reference` matches a transaction's reference or its request id."""
        with self._store.transaction("read", patient=True) as db:
            entries = audit_reading.newest_first(db, named(db, signer)[0].id if signer else None)
            found = (
                completed(db, entry, record)
                for entry, record in readable(db, (e for e in entries if e.action == VERIFY))
                if not reference or reference in (record.reference, record.request_id)
            )
            return records.Attempts(list(islice(found, limit)))

    def audit_page(self, after: str = "") -> records.AuditPage:
        """Every entry, chain by chain. `after` is the last entry of the page before."""
        chain, seq = _place(after) if after else ("", 0)
        with self._store.transaction("read", patient=True) as db:
            entries = (
                entry
                for each in sorted(head.id for head in audit_reading.heads(db) if head.id >= chain)
                for entry in audit_reading.along(db, each, seq if each == chain else 0)
            )
            page = [completed(db, *pair) for pair in readable(db, islice(entries, EXPORT_PAGE))]
        if not after:
            self._audit("audit_export", None, "")
        return records.AuditPage(page)

    def audit_verify(self) -> records.AuditReport:
        with self._store.transaction("read") as db:
            witnessed = {db.chain: self._store.device.witnessed(db.chain)}
        with self._store.transaction("read", patient=True) as db:
            chains = [
                records.ChainReport(head.id, head.device, head.last - head.pruned, head.pruned, bad)
                for head, bad in audit_reading.check(db, witnessed)
            ]
        return records.AuditReport(not any(chain.problems for chain in chains), chains)

    def receipt(self, entry: str, kind: Literal["png", "svg"] = "png") -> records.Picture:
        return records.Picture(kind, write_signature(self._ink(entry, "receipt")[0], kind))

    def compare(self, entry: str) -> records.Comparison:
        """An accepted signature beside the references that its signer has now."""
        ink = self._ink(entry, "compare")
        if not all(isinstance(sample, Signature) for sample in ink):
            raise InputError("scans have no speed to show: fetch the receipt instead")
        drawn = [write_svg(sample, by_speed=True).decode() for sample in ink]
        return records.Comparison(drawn[0], drawn[1:])

    def _ink(self, entry_id: str, action: str) -> list[Sample]:
        chain, seq = _place(entry_id)
        with self._store.transaction("read") as db:
            entry = audit_reading.one(db, chain, seq)
            signer = entry and signers.by_id(db, entry.holder)
            sample = entry and signer and receipts.fetch(db, entry, signer)
            if not (signer and sample):
                raise InputError(
                    "there is no receipt for that entry: only accepted signatures have one, "
                    "until it expires or the signer is erased"
                )
            others = signers.items(db, signer, "reference") if action == "compare" else []
        self._audit(action, signer.id, f"{chain}-{seq}")
        return [decode_sample(data) for data in (sample, *others)]

    def _audit(self, action: str, signer_id: str | None, note: str) -> None:
        with self._store.transaction("write") as db:
            signer = signers.by_id(db, signer_id) if signer_id else None
            Chain(db).append(Entry(action=action, actor=self._actor, note=note), signer)
