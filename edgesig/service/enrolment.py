"""Collect a signer's references. Nothing is stored until all of them are there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from edgesig.errors import InputError, UnusableInkError
from edgesig.matching.quality import check_enrollable, check_usable
from edgesig.matching.replay import fingerprint, is_replay
from edgesig.service.messages import Enrolled, EnrolRequest
from edgesig.service.policy_settings import MAX_REFERENCES, MIN_REFERENCES
from edgesig.signature import Sample, Scan
from edgesig.store import erasure, signers
from edgesig.store.audit import Chain, Entry
from edgesig.store.samples import encode_sample
from edgesig.store.signers import Profile
from edgesig.store.store import Store

if TYPE_CHECKING:
    from edgesig.matching.verifier import Features, Verifier


def check_file_count(count: int) -> None:
    if not MIN_REFERENCES <= count <= MAX_REFERENCES:
        raise InputError(
            f"enrolment takes {MIN_REFERENCES} to {MAX_REFERENCES} files, not {count}; "
            "five work well"
        )


@dataclass(frozen=True, repr=False)
class _Kept:
    sample: Sample
    features: "Features"
    fingerprint: bytes
    name: str


class Enrolment:
    def __init__(
        self, store: Store, verifier: "Verifier", request: EnrolRequest, needed: int
    ) -> None:
        self.needed = needed
        self._store = store
        self._verifier = verifier
        self._request = request
        self._kept: list[_Kept] = []
        # Also those dropped or redone: somebody may have recorded them all the same.
        self._offered: list[bytes] = []
        with store.transaction("read") as db:
            if signers.find(db, request.signer) and not request.replace:
                raise self._taken()

    def _taken(self) -> InputError:
        return InputError(
            f"{self._request.signer} is enrolled already: to enrol them anew, ask to replace "
            "the enrolment (--replace)"
        )

    @property
    def collected(self) -> int:
        return len(self._kept)

    @property
    def complete(self) -> bool:
        return self.collected >= self.needed

    def offer(self, sample: Sample) -> None:
        """Take a sample from the pad. UnusableInkError means that one more is needed."""
        self._keep(sample, "")
        if self.complete and (odd := self._outlier()) is not None:
            del self._kept[odd]
            raise UnusableInkError(
                "outlier", f"signature {odd + 1} was unlike the others, so one more is needed"
            )

    def redo(self) -> None:
        """Forget the last sample."""
        del self._kept[-1:]

    def _keep(self, sample: Sample, name: str) -> None:
        check_usable(sample)
        mark = fingerprint(sample)
        self._offered.append(mark)
        check_enrollable(sample)
        if self._kept and type(sample) is not type(self._kept[0].sample):
            raise InputError("pen data and scans cannot be mixed in one enrolment")
        for earlier in self._kept:
            if is_replay(mark, [earlier.fingerprint]):
                original = earlier.name or "an earlier one"
                raise UnusableInkError("duplicate", f"this is the same signature as {original}")
        self._kept.append(_Kept(sample, self._verifier.prepare(sample), mark, name))

    def _outlier(self) -> int | None:
        return self._verifier.outlier([kept.features for kept in self._kept])

    def save_files(self, files: Sequence[tuple[str, Sample]]) -> Enrolled:
        """Nobody can be asked again here, so outliers are dropped while enough samples remain."""
        check_file_count(len(files))
        for name, sample in files:
            try:
                self._keep(sample, name)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        dropped = []
        while (odd := self._outlier()) is not None:
            dropped.append(f"{self._kept.pop(odd).name} is unlike the others")
            if self.collected < MIN_REFERENCES:
                raise InputError(
                    f"{'; '.join(dropped)}. That leaves fewer than {MIN_REFERENCES} signatures "
                    "that agree: add more"
                )
        self.needed = self.collected
        return self.save(tuple(dropped))

    def save(self, dropped: tuple[str, ...] = ()) -> Enrolled:
        """One transaction, so that a signer is enrolled wholly or not at all."""
        if not self.complete:
            raise InputError(f"only {self.collected} of {self.needed} signatures were collected")
        request = self._request
        self._verifier.enroll([kept.features for kept in self._kept])  # Fail now, not at a till.
        references = [encode_sample(kept.sample) for kept in self._kept]
        kind: signers.Kind = "scan" if isinstance(self._kept[0].sample, Scan) else "pen"
        with self._store.transaction("write") as db:
            chain = Chain(db)
            signer = signers.create(db, Profile(name=request.signer, kind=kind))
            action = "enrol" if signer else "replace"
            if not signer and request.replace:
                signer = signers.find(db, request.signer, lock=True)
            if not signer:
                raise self._taken()
            profile = signer.profile
            profile.kind, profile.failures = kind, 0
            # A restore goes by this order of events, so it must hold whatever the clock says.
            before = max(profile.enrolled, erasure.erased_at(db, profile.name))
            profile.enrolled = max(db.now(), before + 0.001)
            signers.replace_references(db, signer, references)
            known = set(signers.items(db, signer, "offered"))
            fresh = [mark for mark in dict.fromkeys(self._offered) if mark not in known]
            signers.add_items(db, signer, "offered", fresh)
            signers.save(db, signer)
            entry = Entry(action=action, actor=request.actor, model=self._verifier.version)
            entry.note = f"{len(references)} signatures"
            chain.append(entry, signer)
        return Enrolled(request.signer, "enrolled", len(references), dropped)
