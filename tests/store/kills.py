"""Kill the real daemon again and again: python -m tests.store.kills COUNT FOLDER URL

Each daemon is forked from this process, which has the models loaded, so a start costs little.
"""

import asyncio
import json
import os
import random
import select
import signal
import sys
import tempfile
import time
import traceback
from contextlib import closing
from itertools import count, takewhile
from pathlib import Path

from edgesig.matching.verifier import Verifier
from edgesig.service.backend import Backend
from edgesig.service.evidence import Evidence
from edgesig.service.ledger import Ledger
from edgesig.service.messages import EnrolRequest, Request
from edgesig.service.shop import simulated_shop
from edgesig.store import audit, postgres, signers
from edgesig.store.settings import StoreSettings
from edgesig.store.store import Store
from firmware_bridge.simulators.writers import SyntheticWriter

WRITER = SyntheticWriter(0, seconds=1.5)
GENUINE = [WRITER.sign(number) for number in range(40)]
FORGED = SyntheticWriter(4, seconds=1.5).sign(0)


async def work(number, enrolled, folder, settings, tell):
    """Enrol or verify for ever, and tell each result as a caller would have heard it."""
    chance = random.Random(number)
    async with simulated_shop(state_dir=folder, store=settings, gpio=None, till=None) as shop:
        tell("ready")
        for step in count():
            if not enrolled or number % 4 == 0:
                name = chance.choice([f"signer {number}", *enrolled[-1:]])
                asked = shop.station.enrol(EnrolRequest(signer=name, replace=True))
                result = await shop.sign(asked, GENUINE, done=True)
                assert result.outcome == "enrolled", result
                tell("enrolled", name)
            else:
                asked = Request(source="socket", signer=enrolled[-1], id=f"{number}-{step}")
                ink = chance.choice([FORGED, *chance.sample(GENUINE, 3)])
                result = await shop.sign(shop.station.verify(asked), [ink], done=True)
                assert result.outcome != "fault", result
                tell("verdict", result.id, result.outcome)


def daemon(pipe, *arguments):
    def tell(*message):
        os.write(pipe, json.dumps(message).encode() + b"\n")

    def announced(self, db, *rest):
        tell("writing")
        db.after_commit.append(lambda: tell("written"))
        begin(self, db, *rest)

    begin, audit.Chain.__init__ = audit.Chain.__init__, announced
    try:
        asyncio.run(work(*arguments, tell))
    finally:
        traceback.print_exc()
        os._exit(1)


def one_life(chance, *arguments):
    """What the daemon said before it was killed. Half the kills are aimed at a transaction."""
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        daemon(writing, *arguments)
    os.close(writing)
    if chance.random() < 0.5:
        cue, cues, delay = "writing", chance.randint(1, 3), chance.uniform(0, 0.004)
    else:
        cue, cues, delay = "ready", 1, chance.uniform(0, 0.5)
    said = []
    with os.fdopen(reading, "rb", buffering=0) as pipe:
        try:
            while cues and select.select([pipe], [], [], 120)[0] and (line := pipe.readline()):
                said.append(json.loads(line))
                cues -= said[-1] == [cue]
            time.sleep(delay)
        finally:
            os.kill(pid, signal.SIGKILL)
            status = os.waitpid(pid, 0)[1]
        assert not cues and os.WTERMSIG(status) == signal.SIGKILL, "the daemon failed by itself"
        return said + [json.loads(line) for line in pipe]


def check(store, enrolments, verdicts):
    evidence, ledger = Evidence(store, "check"), Ledger(store, "", shadow=False)
    assert evidence.audit_verify().ok
    for request_id, outcome in verdicts:
        assert ledger.earlier("socket", request_id).outcome == outcome
    entries = []
    while page := evidence.audit_page(entries[-1].entry if entries else "").entries:
        entries += page
    with store.transaction("read", patient=True) as db:
        everyone = list(signers.every(db))
        assert {signer.profile.name for signer in everyone} >= set(enrolments)
        for signer in everyone:
            own = [entry for entry in reversed(entries) if entry.subject == signer.id]
            assert sum(e.action != "verify" for e in own) >= max(1, enrolments.count(own[0].signer))
            assert len(signers.items(db, signer, "reference")) == 5
            accepted = [entry for entry in own if entry.outcome == "accepted"]
            assert len(signers.items(db, signer, "accepted")) == len(accepted)
            assert all(entry.receipt for entry in accepted)
            streak = takewhile(lambda e: e.action == "verify" and e.outcome != "accepted", own)
            assert signer.profile.failures == sum(e.outcome == "rejected" for e in streak)
        assert db.sql.one("SELECT count(DISTINCT holder) FROM item") == (len(everyone),)


def main(kills, folder, url):
    folder, settings, chance = Path(folder), StoreSettings(url=url), random.Random(0)
    tempfile.tempdir = str(folder)  # A killed daemon cannot tidy up.
    Backend.verifier = Verifier()
    postgres.PATIENCE = 60
    enrolments, verdicts, in_transaction = [], [], 0
    for number in range(int(kills)):
        said = one_life(chance, number, enrolments, folder, settings)
        enrolments += [rest[0] for kind, *rest in said if kind == "enrolled"]
        verdicts += [rest for kind, *rest in said if kind == "verdict"]
        in_transaction += said.count(["writing"]) > said.count(["written"])
    with closing(Store.open(settings, folder)) as store:
        check(store, enrolments, verdicts)
    assert enrolments and verdicts
    print(
        f"{kills} kills, {in_transaction} inside a write transaction: {len(enrolments)} "
        f"acknowledged enrolments and {len(verdicts)} acknowledged verdicts, none lost"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
