"""One result for each request id: written with its audit entry, and told again on a repeat."""

import hashlib
from contextlib import suppress

import msgspec

from edgesig.service.messages import Outcome, Request, Verdict
from edgesig.store import audit_reading, receipts, request_ids, signers
from edgesig.store.audit import Chain, Detail, Entry, Holders
from edgesig.store.private_files import create_private
from edgesig.store.request_ids import Result
from edgesig.store.signers import Signer
from edgesig.store.store import Session, Store

VERIFY, VOID = "verify", "void"
REUSED_ID = "this id was already used for a different request"
TOO_LATE = "the verdict could not be stored in time"


def _verdict(request_id: str, result: Result, *, repeated: bool) -> Verdict:
    return Verdict(request_id, Outcome(result.outcome), repeated, result.retry_after, result.detail)


def fields(request: Request, content: bytes = b"") -> bytes:
    """What a repeat must match. `content` is the sample, for a file."""
    values = request.signer, request.reference, request.amount, float(request.deadline)
    return hashlib.sha256(msgspec.msgpack.encode((*values, request.shortlist, content))).digest()


class Ledger:
    def __init__(self, store: Store, model: str, *, shadow: bool) -> None:
        self._store = store
        self._model = model
        self._shadow = shadow
        self._voids: set[str] = set()
        self._void_prefix = f"void-{store.device.id}-"

    def _key(self, source: str, request_id: str) -> bytes:
        return request_ids.request_key(self._store.device, source, request_id)

    def earlier(self, source: str, request_id: str) -> Verdict | None:
        self.settle_voids()
        with self._store.transaction("read") as db:
            first = request_ids.find(db, self._key(source, request_id))
        return _verdict(request_id, first.result, repeated=True) if first else None

    def is_used(self, db: Session, request: Request) -> bool:
        return request_ids.find(db, self._key(request.source, request.id)) is not None

    def repeat(self, db: Session, chain: Chain, request: Request, matched: bytes) -> Verdict | None:
        """The answer to a request whose id has a result already."""
        first = request_ids.find(db, self._key(request.source, request.id), matched)
        if first is None:
            return None
        if first.same_fields or first.result.detail == TOO_LATE:
            return _verdict(request.id, first.result, repeated=True)
        return self.refuse_reuse(db, chain, request)

    def refuse_reuse(self, db: Session, chain: Chain, request: Request) -> Verdict:
        """Audited, but the id stays with the request that used it first."""
        entry = Entry(outcome=Outcome.FAULT, note=REUSED_ID)
        self.audit(chain, request, entry, self.subject(db, request))
        return Verdict(request.id, Outcome.FAULT, detail=REUSED_ID)

    def subject(self, db: Session, request: Request) -> Signer | None:
        return signers.find(db, request.signer, is_list=bool(request.shortlist))

    def audit(
        self,
        chain: Chain,
        request: Request,
        entry: Entry,
        signer: Signer | None,
        score: float | None = None,
    ) -> None:
        """An unknown signer's name is not kept: it may be that of someone who was erased."""
        entry.action, entry.source = VERIFY, request.source
        entry.model, entry.shadow = self._model, int(self._shadow)
        detail = Detail(
            request_id=request.id,
            reference=request.reference,
            amount=request.amount,
            shortlist=request.signer if request.shortlist else "",
            score=score,
        )
        chain.append(entry, signer, detail)

    def conclude(
        self,
        db: Session,
        chain: Chain,
        request: Request,
        matched: bytes,
        result: Result,
        signer: Signer | None,
        *,
        note: str = "",
        actor: str = "",
        score: float | None = None,
    ) -> tuple[Verdict, Entry]:
        """Write the one result of a request whose id is unused."""
        entry = Entry(outcome=result.outcome, note=note or result.detail, actor=actor)
        entry.request = self._key(request.source, request.id)
        self.audit(chain, request, entry, signer, score)
        judged = result.outcome in (Outcome.ACCEPTED, Outcome.REJECTED)
        if self._shadow and judged and request.source != "file":
            result = Result(Outcome.SHADOW)
        request_ids.claim(db, entry, matched, result)
        return _verdict(request.id, result, repeated=False), entry

    def note_void(self, request: Request, outcome: Outcome) -> None:
        """Remember, outside the database, that the caller was told `outcome` and nothing else."""
        name = f"{self._void_prefix}{self._key(request.source, request.id).hex()}-{outcome}"
        self._voids.add(name)
        with suppress(OSError):
            create_private(self._store.state_dir / name, b"")

    def settle_voids(self) -> None:
        """Must come before any earlier result is read."""
        noted = self._store.state_dir.glob(f"{self._void_prefix}*")
        for name in {*self._voids.copy(), *(path.name for path in noted)}:
            key, outcome = name.removeprefix(self._void_prefix).split("-")
            with self._store.transaction("write") as db:
                self._void(db, bytes.fromhex(key), Outcome(outcome))
            self._voids.discard(name)
            with suppress(OSError):
                (self._store.state_dir / name).unlink()

    def _void(self, db: Session, key: bytes, outcome: Outcome) -> None:
        chain = Chain(db)
        first = request_ids.find(db, key)
        if first and first.result.outcome in (outcome, Outcome.FAULT):
            return
        result = Result(outcome, detail=TOO_LATE if outcome == Outcome.FAULT else "")
        entry = Entry(action=VOID, outcome=outcome, note=TOO_LATE, request=key)
        if first is None:
            request_ids.claim(db, chain.append(entry), b"", result)
            return
        original = audit_reading.one(db, first.chain, first.seq)
        chain.append(entry, Holders(db)[original.holder] if original else None)
        request_ids.overrule(db, key, result)
        receipts.discard(db, first.chain, first.seq)
