"""The one way to a verdict, for the pad, files, the socket and the serial link alike.

`admit` reads, `judge` computes, and `commit` checks everything again under lock and writes.
Between them another till may have locked, replaced or erased the signer, or accepted the same ink.
"""

import hashlib
import logging
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from edgesig.errors import FaultError
from edgesig.matching.quality import check_usable
from edgesig.matching.replay import fingerprint, is_replay
from edgesig.service import lockout
from edgesig.service.enrolment import Enrolment
from edgesig.service.ledger import Ledger, fields
from edgesig.service.messages import EnrolRequest, Outcome, Request, Verdict
from edgesig.service.policy_settings import PolicySettings
from edgesig.service.templates import Built, Templates
from edgesig.signature import Sample, Signature
from edgesig.store import receipts, signers
from edgesig.store.audit import Chain
from edgesig.store.pruning import Pruner
from edgesig.store.request_ids import Result
from edgesig.store.samples import encode_receipt, encode_sample
from edgesig.store.signers import Profile, Signer
from edgesig.store.store import Session, Store

if TYPE_CHECKING:
    from edgesig.matching import verifier as matching

log = logging.getLogger(__name__)

# Once a signer's learned signatures are all there, one is renewed a day at most, so that a single
# sitting cannot replace them all.
RENEW_SECONDS = 20 * 3600.0
CHANGED = Result(Outcome.FAULT, detail="the enrolment changed during the request")


@dataclass(frozen=True, repr=False)
class Candidate:
    """A signer who may answer the request, as they were when it was admitted."""

    signer: Signer
    built: Built
    fingerprints: list[bytes]


@dataclass(frozen=True, repr=False)
class Ticket:
    request: Request
    candidates: list[Candidate]
    matched: bytes  # What a repeat of the id must match.
    actor: str = ""

    @property
    def references(self) -> list[Signature]:
        return [signature for each in self.candidates for signature in each.built.signatures]

    def as_admitted(self, signer: Signer) -> Profile | None:
        """None if they were no candidate, or have since lost references that were judged by."""
        then = (each.signer.profile for each in self.candidates if each.signer.id == signer.id)
        return next((profile for profile in then if profile.epoch == signer.profile.epoch), None)

    def seen_since(self, db: Session, signer: Signer) -> list[bytes]:
        """The fingerprints that other requests have stored since this one was admitted."""
        then = self.as_admitted(signer)
        assert then
        return [
            seen
            for kind in signers.FINGERPRINTS
            for seen in signers.items(db, signer, kind, start=then.numbers(kind).stop)
        ]


@dataclass(frozen=True, repr=False)
class Judgement:
    """Not a verdict: nothing of it may be shown before it is committed."""

    results: "dict[str, matching.Result]"  # By signer id.
    replay: bool
    fingerprint: bytes
    sample: bytes
    receipt: bytes


@dataclass(repr=False)
class _Standing:
    """Whether a request can be judged now."""

    guard: Signer | None  # Whose failures count: the signer, or the short list.
    members: list[Signer] = field(default_factory=list)
    refusal: Result | None = None


class Policy:
    """Safe to use from several threads."""

    def __init__(
        self,
        store: Store,
        verifier: "matching.Verifier",
        settings: PolicySettings,
        *,
        shadow: bool = False,
    ) -> None:
        self.store = store
        self.verifier = verifier
        self.settings = settings
        self._templates = Templates(verifier)
        store.after_erasure.append(self._templates.clear)
        self._ledger = Ledger(store, verifier.version, shadow=shadow)
        self._pruner = Pruner(store)

    def begin_enrolment(self, request: EnrolRequest) -> Enrolment:
        return Enrolment(self.store, self.verifier, request, self.settings.signatures)

    def earlier(self, source: str, id: str) -> Verdict | None:
        return self._ledger.earlier(source, id)

    def admit(self, request: Request) -> Ticket | Verdict:
        """A verdict if no signature is needed; otherwise all that judging one needs."""
        return self._admit(request, fields(request), "")

    def _admit(self, request: Request, matched: bytes, actor: str) -> Ticket | Verdict:
        self._ledger.settle_voids()
        with self.store.transaction("read") as db:
            standing = self._standing(db, request, lock=False)
            if self._ledger.is_used(db, request):
                standing.refusal = Result(Outcome.FAULT)  # The first result is told instead.
            read = [] if standing.refusal else [self._read(db, each) for each in standing.members]
        if standing.refusal:
            return self._record(request, matched, standing.refusal, actor)
        candidates = [
            Candidate(signer, built or self._templates.build(signer, stored), fingerprints)
            for signer, built, stored, fingerprints in read
        ]
        self._pruner.note_use()
        return Ticket(request, candidates, matched, actor)

    def _read(
        self, db: Session, signer: Signer
    ) -> tuple[Signer, Built | None, list[bytes], list[bytes]]:
        built = self._templates.get(signer)
        stored = [] if built else signers.items_of(db, signer, signers.SAMPLES)
        return signer, built, stored, signers.items_of(db, signer, signers.FINGERPRINTS)

    def _standing(self, db: Session, request: Request, *, lock: bool) -> _Standing:
        # Sorted, so that tills with overlapping lists take their locks in one order.
        names = sorted(set(request.shortlist or [request.signer]))
        found = [signer for name in names if (signer := signers.find(db, name, lock=lock))]
        known = [s for s in found if s.profile.kind == "pen" or request.source == "file"]
        if request.shortlist:
            if lock and known:
                signers.create(db, Profile(name=request.signer, kind="list"))
            guard = signers.find(db, request.signer, is_list=True, lock=lock)
        else:
            guard = found[0] if found else None
        if not known:
            return _Standing(guard, refusal=Result(Outcome.UNKNOWN_SIGNER))
        # A list is no way round a member's own lock-out.
        waits = [lockout.remaining(signer.profile, self.store.clock) for signer in known]
        wait = max(min(waits), lockout.remaining(guard.profile, self.store.clock) if guard else 0)
        if wait:
            return _Standing(guard, refusal=Result(Outcome.LOCKED, lockout.retry_after(wait)))
        return _Standing(guard, [s for s, wait in zip(known, waits, strict=True) if not wait])

    def judge(self, ticket: Ticket, sample: Sample) -> Judgement:
        check_usable(sample)
        features = self.verifier.prepare(sample)
        count = len(set(ticket.request.shortlist)) or 1
        results = {
            each.signer.id: self.verifier.verify(each.built.template, features, candidates=count)
            for each in ticket.candidates
        }
        # Whatever the scores, so that the time taken tells nothing.
        mark = fingerprint(sample)
        replay = is_replay(mark, [seen for each in ticket.candidates for seen in each.fingerprints])
        return Judgement(results, replay, mark, encode_sample(sample), encode_receipt(sample))

    def commit(self, ticket: Ticket, judgement: Judgement) -> Verdict:
        """The verdict is on disk when this returns. After an error it is void, if it was stored."""
        try:
            self._ledger.settle_voids()
            with self.store.transaction("write") as db:
                chain = Chain(db)
                repeat = self._ledger.repeat(db, chain, ticket.request, ticket.matched)
                return repeat or self._decide(db, chain, ticket, judgement)
        except FaultError:
            self._ledger.note_void(ticket.request, Outcome.FAULT)
            raise

    def _decide(self, db: Session, chain: Chain, ticket: Ticket, judgement: Judgement) -> Verdict:
        request, results = ticket.request, judgement.results
        conclude = partial(
            self._ledger.conclude, db, chain, request, ticket.matched, actor=ticket.actor
        )
        standing = self._standing(db, request, lock=True)
        guard = standing.guard
        judged = [signer for signer in standing.members if ticket.as_admitted(signer)]
        if not (judged and guard):
            return conclude(standing.refusal or CHANGED, guard)[0]
        best = max(judged, key=lambda s: (results[s.id].accepted, results[s.id].score))
        score = float(results[best.id].score)
        replay = judgement.replay or is_replay(judgement.fingerprint, ticket.seen_since(db, best))
        if replay or not results[best.id].accepted:
            guard.profile.failures += 1
            guard.profile.failed = db.now()
            signers.save(db, guard)
            note = "a copy of an earlier signature" if replay else ""
            return conclude(Result(Outcome.REJECTED), guard, note=note, score=score)[0]
        verdict, entry = conclude(Result(Outcome.ACCEPTED), best, score=score)
        if self.store.settings.receipt_days:
            receipts.keep(db, entry, best, judgement.receipt)
        guard.profile.failures = 0
        self._remember(db, best, judgement)
        signers.save(db, best)
        if guard is not best:
            signers.save(db, guard)
        return verdict

    def _remember(self, db: Session, signer: Signer, judgement: Judgement) -> None:
        profile = signer.profile
        profile.accepted = db.now()
        signers.add_items(db, signer, "accepted", [judgement.fingerprint])
        has_room = len(profile.numbers("adapted")) < signers.KEPT["adapted"]
        if (
            self.settings.adapt
            and judgement.results[signer.id].clear
            and profile.kind == "pen"
            and (has_room or abs(db.now() - profile.adapted) > RENEW_SECONDS)
        ):
            signers.add_items(db, signer, "adapted", [judgement.sample])
            profile.adapted = db.now()

    def verify_file(self, request: Request, sample: Sample, actor: str = "") -> Verdict:
        check_usable(sample)
        matched = fields(request, hashlib.sha256(encode_sample(sample)).digest())
        ticket = self._admit(request, matched, actor)
        if isinstance(ticket, Verdict):
            return ticket
        return self.commit(ticket, self.judge(ticket, sample))

    def record(self, request: Request, outcome: Outcome, detail: str = "") -> Verdict:
        """End a request without a judgement. Nothing is counted against the signer."""
        self._ledger.settle_voids()
        return self._record(request, fields(request), Result(outcome, detail=detail), "")

    def _record(self, request: Request, matched: bytes, result: Result, actor: str) -> Verdict:
        with self.store.transaction("write") as db:
            chain = Chain(db)
            verdict = self._ledger.repeat(db, chain, request, matched)
            if verdict is None:
                signer = self._ledger.subject(db, request)
                verdict, _ = self._ledger.conclude(
                    db, chain, request, matched, result, signer, actor=actor
                )
        self._pruner.note_use()
        return verdict

    def conflict(self, request: Request) -> Verdict:
        """Refuse a request that has the id of the one in progress, and other fields."""
        with self.store.transaction("write") as db:
            return self._ledger.refuse_reuse(db, Chain(db), request)

    def void(self, request: Request, outcome: Outcome) -> Verdict:
        """Make `outcome` the request's result for good, whatever its commit has done or will do.

        A rejection that was counted stays counted. This works with the store down, too.
        """
        self._ledger.note_void(request, outcome)
        try:
            with self.store.transaction("write") as db:
                chain = Chain(db)
                if not self._ledger.is_used(db, request):
                    signer = self._ledger.subject(db, request)
                    result = Result(outcome)
                    self._ledger.conclude(db, chain, request, fields(request), result, signer)
            self._ledger.settle_voids()
        except FaultError as error:
            log.warning("a request will be voided when the store is back: %s", error)
        return Verdict(request.id, outcome)
