"""Real writers put through the service's policy: who enrols, and what adaptation changes."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from edgesig.errors import InputError
from edgesig.lab import datasets
from edgesig.lab.bench.timing import REFERENCES, Table
from edgesig.lab.datasets import Writer
from edgesig.matching.verifier import Verifier
from edgesig.service.messages import EnrolRequest, Outcome, Request
from edgesig.service.policy import Policy
from edgesig.service.policy_settings import PolicySettings
from edgesig.service.roster import Roster
from edgesig.signature import Sample
from edgesig.store.settings import StoreSettings
from edgesig.store.store import Store

NAME = "writer"
SITTING = 10  # In SVC2004 the samples after the tenth were written at least a week later.


def _enrol(policy: Policy, writer: Writer[Sample]) -> int:
    """How many of the first five were kept; none if the writer was refused. Starts afresh."""
    with suppress(InputError):
        Roster(policy.store, "").erase(NAME)
    with suppress(InputError):
        files = [("", sample) for sample in writer.genuine[:REFERENCES]]
        return policy.begin_enrolment(EnrolRequest(signer=NAME)).save_files(files).references
    return 0


def _accepted(policy: Policy, samples: Sequence[Sample]) -> int:
    """Each is tried in turn, with the lock-out lifted."""
    count = 0
    for sample in samples:
        with suppress(InputError):
            verdict = policy.verify_file(Request(source="file", signer=NAME), sample)
            count += verdict.outcome == Outcome.ACCEPTED
        Roster(policy.store, "").unlock(NAME)
    return count


def _adaptation(policy: Policy, writers: list[Writer[Sample]]) -> list[float]:
    total: Counter[str] = Counter()
    for writer in writers:
        if not _enrol(policy, writer):
            continue
        later = writer.genuine[SITTING:]
        total.update(later=len(later), forged=len(writer.forged))
        total["rejected"] += len(later) - _accepted(policy, later)
        total["after use"] += _accepted(policy, writer.forged)
        _enrol(policy, writer)
        total["alone"] += _accepted(policy, writer.forged)
    shares = ("rejected", "later"), ("after use", "forged"), ("alone", "forged")
    return [100 * total[part] / max(1, total[whole]) for part, whole in shares]


def measure(data: list[Path]) -> Iterator[Table]:
    enrolment = Table("Enrolment from the first five", ["writers", "enrolled", "with an outlier"])
    adaptation = Table(
        "Adaptation, %",
        ["second sitting rejected", "forgeries accepted after it", "forger alone accepted"],
    )
    verifier = Verifier()
    with (
        tempfile.TemporaryDirectory(prefix="edgesig-") as folder,
        closing(Store.open(StoreSettings(receipt_days=0), Path(folder))) as store,
    ):
        off, on = (Policy(store, verifier, PolicySettings(adapt=adapt)) for adapt in (False, True))
        for path in data:
            writers = datasets.load(path)
            name = writers[0].dataset
            kept = [_enrol(off, writer) for writer in writers]
            enrolment.add(
                name, len(kept), sum(map(bool, kept)), sum(0 < n < REFERENCES for n in kept)
            )
            if "svc" in name.lower():
                adaptation.add(f"{name}, off", *_adaptation(off, writers))
                adaptation.add(f"{name}, on", *_adaptation(on, writers))
    yield enrolment
    if adaptation.rows:
        yield adaptation
