"""The store as it grows, as tills share it, and as its server fails."""

import asyncio
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from multiprocessing.synchronize import Barrier
from pathlib import Path
from queue import Queue
from statistics import median, quantiles
from typing import Any

from edgesig.errors import FaultError
from edgesig.lab.bench.timing import (
    FULL,
    REFERENCES,
    USUAL_SECONDS,
    Effort,
    Table,
    once,
    side_by_side,
    signatures,
)
from edgesig.lab.scratch_postgres import Server, binaries, scratch_server
from edgesig.matching.verifier import Verifier
from edgesig.service.messages import EnrolRequest, Outcome, Request
from edgesig.service.policy import Judgement, Policy, Ticket
from edgesig.service.policy_settings import PolicySettings
from edgesig.service.shop import simulated_shop
from edgesig.signature import Signature
from edgesig.store import signers
from edgesig.store.settings import StoreSettings
from edgesig.store.store import Store

PAGE = 1000


class Lane:
    """One till, making sales that are all accepted."""

    def __init__(self, settings: StoreSettings, folder: Path, verifier: Verifier) -> None:
        self.store = Store.open(settings, folder)
        self.policy = Policy(self.store, verifier, PolicySettings(adapt=False))

    def close(self) -> None:
        self.store.close()

    def enrol(self, name: str, ink: list[Signature]) -> Judgement:
        enrolment = self.policy.begin_enrolment(EnrolRequest(signer=name))
        enrolment.save_files([("", each) for each in ink[:REFERENCES]])
        return self.policy.judge(self._admit(name), ink[-1])

    def _admit(self, name: str) -> Ticket:
        ticket = self.policy.admit(Request(source="socket", signer=name))
        assert isinstance(ticket, Ticket)
        return ticket

    def sell(self, name: str, judgement: Judgement) -> None:
        """All that a request asks of the store. Scoring does not touch it, and is done once."""
        unseen = replace(judgement, fingerprint=os.urandom(len(judgement.fingerprint)))
        if self.policy.commit(self._admit(name), unseen).outcome != Outcome.ACCEPTED:
            raise FaultError("the benchmark's signature was not accepted")


def _fill(store: Store, numbers: range) -> None:
    """Bystanders, with as many rows as a real signer and 100 bytes in each."""
    for start in numbers[::PAGE]:
        with store.transaction("write", patient=True) as db:
            page = [
                signers.Signer(
                    signers.new_id(), bytes(32), signers.Profile(name=str(n), kind="pen")
                )
                for n in range(start, min(start + PAGE, numbers.stop))
            ]
            rows: dict[str, list[tuple[Any, ...]]] = {
                "signer": [(each.id, each.tag(db), each.sealed_profile()) for each in page],
                "signer_key": [(each.id, each.wrapped_key(db)) for each in page],
            }
            for table, values in rows.items():
                marks = ",".join([f"({','.join('?' * len(values[0]))})"] * len(values))
                db.sql.run(f"INSERT INTO {table} VALUES {marks}", *(v for r in values for v in r))
            db.sql.run(
                "INSERT INTO item SELECT id, kind, number, substr(sealed, 1, 100) FROM signer, "
                f"(SELECT * FROM item LIMIT 10) AS real WHERE id IN ({','.join('?' * len(page))})"
                " ON CONFLICT DO NOTHING",
                *(each.id for each in page),
            )


def _by_size(
    urls: dict[str, list[str]], sizes: list[int], folder: Path, ink: list[Signature], sales: int
) -> Table:
    """A store for each size, timed in turns so that all meet the same load."""
    table = Table("Store's part of a request, ms, by signers", [f"{size:,}" for size in sizes])
    verifier = Verifier()
    for engine, stores in urls.items():
        with ExitStack() as stack:
            actions = []
            for size, url in zip(sizes, stores, strict=True):
                lane = stack.enter_context(closing(Lane(StoreSettings(url=url), folder, verifier)))
                judgement = lane.enrol("ada", ink)
                _fill(lane.store, range(size - 1))
                actions.append(partial(lane.sell, "ada", judgement))
            table.add(engine, *side_by_side(sales, *actions))
    return table


def _till(
    settings: StoreSettings, folder: Path, seconds: float, start: Barrier, results: "Queue[Any]"
) -> None:
    times: list[float] = []
    try:
        with closing(Lane(settings, folder, Verifier())) as lane:
            judgement = lane.enrol(folder.name, signatures(USUAL_SECONDS, REFERENCES + 1))
            start.wait()
            ends = time.monotonic() + seconds
            while time.monotonic() < ends:
                times.append(once(partial(lane.sell, folder.name, judgement)))
        results.put(times)
    except Exception as error:
        start.abort()
        results.put(str(error))


def _many_tills(server: Server, folder: Path, counts: list[int], seconds: float) -> Table:
    table = Table("Tills on one server", ["requests a second", "median ms", "99th percentile ms"])
    settings = StoreSettings(url=server.new_store(), key_file=folder / "master.key")
    context = multiprocessing.get_context("spawn")
    for count in counts:
        start, results = context.Barrier(count), context.Queue()
        tills = [
            context.Process(
                target=_till, args=(settings, folder / f"{n} of {count}", seconds, start, results)
            )
            for n in range(count)
        ]
        for till in tills:
            till.start()
        answers = [results.get() for _ in tills]
        for till in tills:
            till.join()
        if failures := [answer for answer in answers if isinstance(answer, str)]:
            raise FaultError(f"a till failed: {max(failures, key=len)}")
        times = [each for answer in answers for each in answer]
        slow = quantiles(times * 2, n=100, method="inclusive")[-1]
        table.add(str(count), len(times) / seconds, median(times), slow)
    return table


async def _outages(server: Server) -> Table:
    table = Table("Server failure, ms", ["request to fault", "server back to first answer"])
    async with simulated_shop(store=StoreSettings(url=server.new_store())) as shop:

        async def until(outcome: Outcome) -> float:
            began = time.perf_counter()
            while (
                await shop.station.verify(Request(source="socket", signer="x"))
            ).outcome != outcome:
                await asyncio.sleep(0.01)
            return 1000 * (time.perf_counter() - began)

        freeze, thaw = (partial(server.send, each) for each in (signal.SIGSTOP, signal.SIGCONT))
        for name, fail, mend in (("frozen", freeze, thaw), ("killed", server.kill, server.start)):
            fail()
            try:
                table.add(name, await until(Outcome.FAULT))
            finally:
                mend()
            table.add(name, await until(Outcome.UNKNOWN_SIGNER))
    return table


def measure(effort: Effort) -> Iterator[Table]:
    sizes, tills = ([100, 10_000, 100_000], [1, 20]) if effort is FULL else ([100], [2])
    ink = signatures(USUAL_SECONDS, REFERENCES + 1)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="edgesig-")))
        urls = {"SQLite": [f"sqlite://{folder}/{size}.db" for size in sizes]}
        server = None
        if binaries() and find_spec("psycopg"):
            server = stack.enter_context(scratch_server())
            urls["PostgreSQL"] = [server.new_store() for _ in sizes]
        else:
            print("No PostgreSQL: install its server and the postgres extra.", file=sys.stderr)
        yield _by_size(urls, sizes, folder, ink, effort.sales)
        if server:
            yield _many_tills(server, folder, tills, effort.idle_seconds / 4)
            yield asyncio.run(_outages(server))
