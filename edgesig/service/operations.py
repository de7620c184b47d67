"""Every operator's operation, by name: for the socket, the HTTP API and the command line alike."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec

from edgesig.errors import InputError
from edgesig.formats.read import parse_signature
from edgesig.service.custody import Custody, remove_transfers
from edgesig.service.enrolment import check_file_count
from edgesig.service.evidence import Evidence
from edgesig.service.messages import Enrolled, EnrolRequest, Request, Verdict, new_id
from edgesig.service.policy import Policy
from edgesig.service.records import File
from edgesig.service.roster import Roster
from edgesig.store.pruning import Pruner
from edgesig.store.store import Store


class Files:
    """Enrolment and verification from files. Only these need the models."""

    def __init__(self, policy: Policy, actor: str) -> None:
        self._policy = policy
        self._actor = actor

    def enroll_files(self, signer: str, files: list[File], replace: bool = False) -> Enrolled:
        request = EnrolRequest(signer=signer, replace=replace, actor=self._actor)
        check_file_count(len(files))
        samples = [(file.name, parse_signature(file.data, file.name)) for file in files]
        return self._policy.begin_enrolment(request).save_files(samples)

    def verify_file(
        self, signer: str, file: File, id: str = "", reference: str = "", amount: str = ""
    ) -> Verdict:
        request = Request(
            source="file", signer=signer, id=id or new_id(), reference=reference, amount=amount
        )
        return self._policy.verify_file(request, parse_signature(file.data, file.name), self._actor)


# Each public method of these classes is an operation, and its annotations check its arguments.
GROUPS: dict[str, type] = {
    name: group
    for group in (Files, Roster, Evidence, Custody)
    for name in vars(group)
    if not name.startswith("_")
}
# These add an audit entry, so they count towards the next pruning.
AUDITED = {"enroll_files", "unlock", "rollback", "erase", "export", "receipt", "compare", "backup"}


@cache
def _arguments(op: str) -> type[msgspec.Struct]:
    _, *parameters = inspect.signature(getattr(GROUPS[op], op)).parameters.values()
    fields: list[Any] = [
        (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default)
        for p in parameters
    ]
    return msgspec.defstruct(op, fields, forbid_unknown_fields=True)


class Operations:
    def __init__(self, store: Store, policy: Policy | Callable[[], Policy]) -> None:
        """Given as a function, the policy and its models are loaded only if they are needed."""
        self._store = store
        self._get_policy = policy if callable(policy) else lambda: policy
        self._pruner = Pruner(store)
        store.after_erasure.append(lambda: remove_transfers(store, older_than=0))

    def call(self, op: str, args: dict[str, Any], actor: str) -> Any:
        """The result is something that msgspec encodes as JSON."""
        if op not in GROUPS:
            raise InputError(f"there is no operation {op[:40]!r}")
        try:
            arguments = msgspec.structs.asdict(msgspec.convert(args, _arguments(op)))
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(f"{op}: {error}") from None
        group = GROUPS[op]
        operation = getattr(group(self._get_policy() if group is Files else self._store, actor), op)
        result = operation(**arguments)
        if op in AUDITED:
            self._pruner.note_use()
        return result
