"""A device with its store, and signatures whose verdict the test chooses."""

import io
from dataclasses import replace
from functools import cache
from itertools import count
from types import SimpleNamespace

import msgspec
import numpy as np

from edgesig.formats.pen_samples import from_pen_samples
from edgesig.formats.read import parse_signature
from edgesig.formats.write import write_signature
from edgesig.service.messages import EnrolRequest, Request, Verdict
from edgesig.service.operations import Operations
from edgesig.service.policy import Policy
from edgesig.service.policy_settings import PolicySettings
from edgesig.signature import Scan
from edgesig.store import backup, restore
from edgesig.store.settings import StoreSettings
from edgesig.store.store import Store
from firmware_bridge.simulators.writers import SyntheticWriter

PASSPHRASE = "correct horse battery"
HANDS = {"ada": 1, "ben": 2, "cleo": 3, "forger": 9}


@cache
def _shape(number):
    ink = from_pen_samples(SyntheticWriter(number, seconds=2).sign(0)[::2])
    return replace(ink, x=ink.x - ink.x.min(), y=ink.y - ink.y.min())


def ink(hand, number, *, clear=False):
    """Each number is another shape. Where it lies on the page says whose hand it is."""
    shape = _shape(number)
    return replace(shape, x=shape.x + 10 * HANDS[hand], y=shape.y + 10 * clear)


def scan(number):
    return parse_signature(write_signature(_shape(number), "png"), "scan.png")


def as_file(sample, name="ink.json"):
    return {"name": name, "data": write_signature(sample, name.rpartition(".")[2])}


class ByPosition:
    """Stands in for the Verifier, so that these tests are about policy and not about accuracy."""

    version = "test-models"

    def __init__(self):
        self.built = 0

    def prepare(self, sample):
        return sample

    def _hand(self, sample):
        return 0 if isinstance(sample, Scan) else round(np.median(sample.x) / 10)

    def enroll(self, references):
        self.built += 1
        return self._hand(references[0])

    def verify(self, template, sample, *, candidates=1):
        self.candidates = candidates
        accepted = self._hand(sample) == template
        clear = accepted and (isinstance(sample, Scan) or sample.y.min() > 5)
        return SimpleNamespace(accepted=accepted, score=float(accepted), clear=clear)

    def outlier(self, references):
        hands = [self._hand(sample) for sample in references]
        alone = [place for place, hand in enumerate(hands) if hands.count(hand) == 1]
        return alone[0] if alone else None


class Till:
    def __init__(self, folder, url, numbers=None, *, shadow=False, adapt=True, **settings):
        self.folder, self.url = folder, url
        self.numbers = numbers or count(10)
        self.store = Store.open(StoreSettings(url=url, **settings), folder)
        self.verifier = ByPosition()
        self.policy = Policy(self.store, self.verifier, PolicySettings(adapt=adapt), shadow=shadow)
        self._operations = Operations(self.store, self.policy)

    def call(self, op, **args):
        return self._operations.call(op, msgspec.to_builtins(args), "olga")

    def fresh(self, hand, **how):
        return ink(hand, next(self.numbers), **how)

    def enrol(self, name, hand=None, *, first=0, replace=False):
        enrolment = self.policy.begin_enrolment(EnrolRequest(signer=name, replace=replace))
        for number in range(first, first + 5):
            enrolment.offer(ink(hand or name, number))
        return enrolment.save()

    def judged(self, name, sample=None, **fields):
        """A request that is ready to be committed."""
        ticket = self.policy.admit(request(name, **fields))
        return ticket, self.policy.judge(ticket, sample or self.fresh(name))

    def verdict(self, name, sample=None, **fields):
        ticket = self.policy.admit(request(name, **fields))
        if isinstance(ticket, Verdict):
            return ticket
        return self.policy.commit(ticket, self.policy.judge(ticket, sample or self.fresh(name)))

    def sign(self, name, sample=None, **fields):
        return self.verdict(name, sample, **fields).outcome

    def forge(self, name, times=1, **fields):
        return [self.sign(name, ink("forger", 9), **fields) for _ in range(times)]

    def signer(self, name):
        return next(each for each in self.call("signers").signers if each.name == name)

    def names(self):
        return [each.name for each in self.call("signers").signers]

    def problems(self):
        return [problem for chain in self.call("audit_verify").chains for problem in chain.problems]

    def sql(self, statement, *parameters):
        """As someone who has the database and no key."""
        with self.store.engine.transaction("write", patient=True) as sql:
            return sql.all(statement, *parameters)

    def dump(self):
        return {table: sorted(self.sql(f"SELECT * FROM {table}")) for table in TABLES}

    def backup(self):
        file = io.BytesIO()
        backup.write_backup(self.store, file, PASSPHRASE)
        return file.getvalue()

    def restore(self, data, *, merge=False, passphrase=PASSPHRASE):
        return restore.restore(self.store, io.BytesIO(data), passphrase, merge=merge, actor="olga")


TABLES = ["meta", "signer", "signer_key", "item", "erased", "chain", "entry", "request", "receipt"]


def request(name, source="serial", **fields):
    return Request(source=source, signer=name, **fields)
