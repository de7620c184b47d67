"""The operator's work on signers."""

import heapq
import io
import zipfile
from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta

from edgesig.errors import FaultError, InputError
from edgesig.formats.write import write_signature
from edgesig.service import lockout
from edgesig.service.evidence import completed, named, readable
from edgesig.service.records import Done, SignerList, SignerSummary, iso_time
from edgesig.signature import Signature
from edgesig.store import audit_reading, erasure, receipts, signers
from edgesig.store.audit import Chain, Entry
from edgesig.store.samples import decode_sample
from edgesig.store.signers import Profile
from edgesig.store.store import Store


def _sample_files(stem: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    sample = decode_sample(data)
    if isinstance(sample, Signature):
        yield f"{stem}.json", write_signature(sample, "json")
        yield f"{stem}.svg", write_signature(sample, "svg")
    else:
        yield f"{stem}.png", write_signature(sample, "png")


class Roster:
    def __init__(self, store: Store, actor: str) -> None:
        self._store = store
        self._actor = actor

    def _summary(self, profile: Profile) -> SignerSummary:
        wait = lockout.remaining(profile, self._store.clock)
        return SignerSummary(
            name=profile.name,
            kind=profile.kind,
            references=len(profile.numbers("reference")),
            adapted=len(profile.numbers("adapted")),
            enrolled=None if profile.kind == "list" else iso_time(profile.enrolled),
            last_accepted=None if profile.accepted is None else iso_time(profile.accepted),
            failures=profile.failures,
            locked=wait > 0,
            retry_after=lockout.retry_after(wait),
        )

    def signers(self, search: str = "", limit: Annotated[int, Meta(ge=1)] = 1000) -> SignerList:
        """By name. A short list appears only while failures count against it."""
        total = 0

        def matching(profile: Profile) -> bool:
            nonlocal total
            shown = profile.kind != "list" or profile.failures > 0
            found = shown and search.casefold() in profile.name.casefold()
            total += found
            return found

        with self._store.transaction("read", patient=True) as db:
            profiles = filter(matching, (signer.profile for signer in signers.every(db)))
            first = heapq.nsmallest(limit, profiles, key=lambda p: (p.name.casefold(), p.name))
        return SignerList(total, [self._summary(profile) for profile in first])

    def unlock(self, signer: str) -> Done:
        with self._store.transaction("write") as db:
            chain = Chain(db)
            for found in named(db, signer, lock=True):
                note = f"after {found.profile.failures} failures"
                found.profile.failures = 0
                signers.save(db, found)
                chain.append(Entry(action="unlock", actor=self._actor, note=note), found)
        return Done(found.profile.name, f"Unlocked {found.profile.name}.")

    def rollback(self, signer: str) -> Done:
        with self._store.transaction("write") as db:
            chain = Chain(db)
            found = named(db, signer, lock=True)[0]
            note = f"{len(found.profile.numbers('adapted'))} learned signatures forgotten"
            signers.forget_adapted(db, found)
            signers.save(db, found)
            chain.append(Entry(action="rollback", actor=self._actor, note=note), found)
        name = found.profile.name
        return Done(name, f"{name} is back to the enrolled signatures: {note}.")

    def erase(self, signer: str) -> Done:
        try:
            with self._store.transaction("exclusive") as db:
                for found in named(db, signer):
                    Chain(db).append(Entry(action="erase", actor=self._actor), found)
                    erasure.erase(db, found)
        except InputError:
            if not self._scrub():
                raise
            return Done(signer, "Finished an earlier erasure.")
        self._scrub()
        return Done(found.profile.name, f"Erased {found.profile.name}.")

    def _scrub(self) -> bool:
        try:
            return erasure.scrub(self._store)
        except FaultError as error:
            raise FaultError(
                f"the signer is gone, but the database's files are not wiped yet ({error}): "
                "erase them again to finish"
            ) from None

    def export(self, signer: str) -> bytes:
        """All that is kept about a person, as a zip of JSON and pictures."""
        buffer = io.BytesIO()
        with (
            self._store.transaction("read", patient=True) as db,
            zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            found = named(db, signer)[0]
            for kind in signers.SAMPLES:
                for number, data in enumerate(signers.items(db, found, kind), 1):
                    for file in _sample_files(f"{kind}/{number:02}", data):
                        archive.writestr(*file)
            history = []
            for entry, record in readable(db, audit_reading.newest_first(db, found.id)):
                # Scores would help a forger who got hold of the file.
                history.append(msgspec.structs.asdict(completed(db, entry, record)))
                del history[-1]["score"]
                if record.receipt and (receipt := receipts.fetch(db, entry, found)):
                    for file in _sample_files(f"receipts/{record.entry}", receipt):
                        archive.writestr(*file)
            remembered = sum(len(found.profile.numbers(kind)) for kind in signers.FINGERPRINTS)
            document = {
                "format": "edgesig-export",
                "version": 1,
                "signer": self._summary(found.profile),
                "replay_fingerprints": remembered,
                "history": history,
            }
            archive.writestr("signer.json", msgspec.json.format(msgspec.json.encode(document)))
        with self._store.transaction("write") as db:
            Chain(db).append(Entry(action="export", actor=self._actor), signers.by_id(db, found.id))
        return buffer.getvalue()
