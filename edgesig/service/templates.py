"""Templates of the signers seen lately, since building one takes longer than a verdict."""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from edgesig.signature import Signature
from edgesig.store.samples import decode_sample
from edgesig.store.signers import Signer

if TYPE_CHECKING:
    from edgesig.matching.verifier import Template, Verifier

KEPT = 16

Revision: TypeAlias = tuple[str, range]


@dataclass(frozen=True, repr=False)
class Built:
    revision: Revision
    template: "Template"
    signatures: list[Signature]  # The references that are pen data. Scans are too large to keep.


def _revision(signer: Signer) -> Revision:
    return signer.profile.epoch, signer.profile.numbers("adapted")


class Templates:
    def __init__(self, verifier: "Verifier") -> None:
        self._verifier = verifier
        self._lock = threading.Lock()
        self._built: OrderedDict[str, Built] = OrderedDict()

    def get(self, signer: Signer) -> Built | None:
        """Only if it is still that of the signer as just read from the store."""
        with self._lock:
            built = self._built.get(signer.id)
            if built is None or built.revision != _revision(signer):
                return None
            self._built.move_to_end(signer.id)
            return built

    def build(self, signer: Signer, stored: list[bytes]) -> Built:
        samples = [decode_sample(data) for data in stored]
        signatures = [sample for sample in samples if isinstance(sample, Signature)]
        built = Built(_revision(signer), self._verifier.enroll(samples), signatures)
        with self._lock:
            self._built[signer.id] = built
            if len(self._built) > KEPT:
                self._built.popitem(last=False)
        return built

    def clear(self) -> None:
        with self._lock:
            self._built.clear()
