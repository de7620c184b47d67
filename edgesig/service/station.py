"""One pad and everyone who wants it: the asyncio shell around the request machine."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar, cast

from msgspec.structs import replace

from edgesig import __version__
from edgesig.service.backend import Backend
from edgesig.service.capture import Capture
from edgesig.service.config import Config
from edgesig.service.jobs import EnrolJob, VerifyJob
from edgesig.service.machine import Close, Effect, Machine, Reply, Result, Work
from edgesig.service.messages import (
    Action,
    Enrolled,
    EnrolRequest,
    Health,
    Ink,
    Outcome,
    Prompt,
    Request,
    Source,
    Verdict,
)
from edgesig.service.metrics import Metrics
from firmware_bridge.devices import ImuEvent, ImuSample, Offline, Online, PadEvent, PenSample
from firmware_bridge.pad_meter import PadMeter

T = TypeVar("T")
P = ParamSpec("P")

STOPPING = "the daemon is stopping"

log = logging.getLogger(__name__)


class Listeners(Generic[P]):
    """Callbacks, none of which can stop the others by failing."""

    def __init__(self) -> None:
        self._callbacks: list[Callable[P, object]] = []

    @contextmanager
    def added(self, callback: Callable[P, object]) -> Iterator[None]:
        self._callbacks.append(callback)
        try:
            yield
        finally:
            self._callbacks.remove(callback)

    def tell(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for callback in list(self._callbacks):
            try:
                callback(*args, **kwargs)
            except Exception:
                log.exception("a listener failed")


@dataclass
class Claim:
    """The request that holds the pad."""

    job: VerifyJob | EnrolJob
    machine: Machine
    result: "asyncio.Future[Result]"
    waiters: int = 0


class Station:
    def __init__(self, config: Config, backend: Backend, workers: Executor) -> None:
        self.shadow = config.shadow
        self.prompt = Prompt("idle")
        self.metrics = Metrics()
        self.devices: dict[str, str | None] = {}  # What is wrong with each, if anything.
        self._config = config
        self._backend = backend
        self._policy = backend.policy
        self._workers = workers
        self._loop = asyncio.get_running_loop()
        self._started = time.monotonic()
        self._vital: set[str] = set()
        self._pad_aspect: float | None = None
        self._pad_meter = PadMeter()
        self._pen_is_down = self._stopping = False
        self._claim: Claim | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._operating = asyncio.Lock()  # A backup must leave threads free for the signer.
        self._watchers: Listeners[[Prompt | Ink]] = Listeners()
        self._verdict_watchers: Listeners[[Request, Verdict]] = Listeners()

    async def verify(self, request: Request) -> Verdict:
        """Get a verdict on live ink. Cancelling the awaiting task cancels the request."""
        job = VerifyJob(request, self._policy, self._config.capture)
        held = self._claim.job.request if self._claim else None
        if isinstance(held, Request) and (held.source, held.id) == (request.source, request.id):
            if held == request:
                return replace(cast(Verdict, await self._wait()), repeated=True)
            return await self._run(self._policy.conflict, request)
        return cast(Verdict, await self._serve(job))

    async def enrol(self, request: EnrolRequest) -> Enrolled:
        enrolment = await self._run(self._policy.begin_enrolment, request)
        job = EnrolJob(request, enrolment, self._config.capture.quiet_seconds)
        return cast(Enrolled, await self._serve(job))

    def control(
        self,
        action: Action,
        *,
        source: Source | None = None,
        id: str | None = None,
        turn: int | None = None,
    ) -> bool:
        """Act on the request in progress, if it fits every filter given. Say whether it did."""
        if not self._claim or not self._claim.machine.allows(action):
            return False
        machine = self._claim.machine
        actual = machine.prompt.source, machine.prompt.id, machine.prompt.turn
        if any(a not in (None, b) for a, b in zip((source, id, turn), actual, strict=True)):
            return False
        self._apply(machine.control(action, time.monotonic()))
        return True

    async def earlier(self, source: Source, id: str) -> Verdict | None:
        held = self._claim.job.prompt if self._claim else None
        if held and (held.source, held.id) == (source, id):
            return None  # Whatever is stored for it may yet be withdrawn.
        return await self._run(self._policy.earlier, source, id)

    async def operate(self, op: str, args: dict[str, Any], actor: str) -> object:
        async with self._operating:
            result = await self._run(self._backend.operations.call, op, args, actor)
        if isinstance(result, Verdict):
            self._note("file", result)
        return result

    async def health(self) -> Health:
        store = await self._run(self._backend.store.health)
        self.report("store", None if store == "ok" else store)
        return Health(
            version=__version__,
            models=self._backend.verifier.version,
            state="fault" if self._trouble or store != "ok" else "busy" if self._claim else "idle",
            shadow=self.shadow,
            uptime=time.monotonic() - self._started,
            devices={name: problem or "ok" for name, problem in sorted(self.devices.items())},
            pad_aspect=self._pad_aspect,
            pad_reading=self._pad_meter.reading,
        )

    @contextmanager
    def watch(self, callback: Callable[[Prompt | Ink], object]) -> Iterator[None]:
        """Follow what the signer should see, beginning with the present prompt."""
        callback(self.prompt)
        with self._watchers.added(callback):
            yield

    def on_verdict(
        self, callback: Callable[[Request, Verdict], object]
    ) -> AbstractContextManager[None]:
        """Follow the verdicts that may drive an output: stored, live, and told the first time."""
        return self._verdict_watchers.added(callback)

    def expect(self, device: str) -> None:
        """Count a vital device as down until its first report."""
        self._vital.add(device)

    def report(self, device: str, problem: str | None, *, vital: bool = False) -> None:
        """Note a device's state. While a vital one is down, requests end in `fault`."""
        if vital:
            self._vital.add(device)
        if device in self.devices and self.devices[device] == problem:
            return
        self.devices[device] = problem
        self.metrics.device_up.labels(device).set(problem is None)
        log.log(logging.WARNING if problem else logging.INFO, "%s: %s", device, problem or "ok")
        if self._claim and (trouble := self._trouble):
            self._apply(self._claim.machine.fail(trouble, time.monotonic()))
        elif not self._claim and self.prompt.state != "result":
            self._rest()

    def pad_events(self, events: Sequence[PadEvent]) -> None:
        self._pad_meter.feed(events)
        ink = []
        for event in events:
            if isinstance(event, Online):
                self._pad_aspect = event.aspect
                self.report("pad", None, vital=True)
            elif isinstance(event, Offline):
                self.report("pad", event.why, vital=True)
            else:
                ink.append(event)
            self._pen_is_down = isinstance(event, PenSample) and event.contact
        if self._claim and ink:
            self._apply(self._claim.machine.pen(ink, time.monotonic()))

    def imu_events(self, events: Sequence[ImuEvent]) -> None:
        for event in events:
            if not isinstance(event, ImuSample):
                self.report("imu", event.why if isinstance(event, Offline) else None, vital=True)
        if self._claim:
            samples = [event for event in events if isinstance(event, ImuSample)]
            self._apply(self._claim.machine.imu(samples, time.monotonic()))

    async def stop(self) -> None:
        """End the request in progress, and take no more."""
        self._stopping = True
        if claim := self._claim:
            self._apply(claim.machine.fail(STOPPING, time.monotonic()))
            await asyncio.wait([claim.result])
        self._wake(math.inf, self._rest)

    @property
    def _trouble(self) -> str | None:
        if self._stopping:
            return STOPPING
        problems = ((name, self.devices.get(name, "not ready yet")) for name in sorted(self._vital))
        return next((f"{name}: {problem}" for name, problem in problems if problem), None)

    async def _run(self, function: Callable[..., T], *args: object) -> T:
        return await self._loop.run_in_executor(self._workers, function, *args)

    async def _serve(self, job: VerifyJob | EnrolJob) -> Result:
        if self._claim or self._trouble:
            refusal = Close(Outcome.FAULT, self._trouble) if self._trouble else Close(Outcome.BUSY)
            result = cast(Result, await self._run(job.do, refusal))
            self._announce(job, result)
            return result
        now = time.monotonic()
        capture = Capture(now, self._pen_is_down, with_imu="imu" in self._vital)
        prompt = replace(job.prompt, turn=self.prompt.turn + 1)
        machine = Machine(prompt, now, job.seconds, capture)
        self._claim = Claim(job, machine, self._loop.create_future())
        self._apply(machine.tick(now))
        return await self._wait()

    async def _wait(self) -> Result:
        claim = self._claim
        assert claim
        claim.waiters += 1
        try:
            return await asyncio.shield(claim.result)
        finally:
            claim.waiters -= 1
            if claim is self._claim and not claim.waiters:
                self.control("cancel")

    def _apply(self, effects: list[Effect]) -> None:
        claim = self._claim
        assert claim
        self._wake(claim.machine.wake_at, lambda: self._apply(claim.machine.tick(time.monotonic())))
        for effect in effects:
            if isinstance(effect, Prompt | Ink):
                self._show(effect)
            elif isinstance(effect, Verdict | Enrolled):
                self._finish(claim, effect)
            else:
                self._workers.submit(self._work, claim, effect)

    def _work(self, claim: Claim, work: Work) -> None:
        with self.metrics.steps.labels(type(work).__name__.lower()).time():
            reply = claim.job.do(work)
        self._loop.call_soon_threadsafe(self._reply, claim, work, reply)

    def _reply(self, claim: Claim, work: Work, reply: Reply) -> None:
        if claim is self._claim:
            self._apply(claim.machine.reply(work, reply, time.monotonic()))

    def _finish(self, claim: Claim, result: Result) -> None:
        self._claim = None
        claim.result.set_result(result)
        self._announce(claim.job, result)
        if isinstance(result, Verdict) and result.repeated:
            self._rest()
            return
        shown = replace(
            claim.job.prompt,
            state="result",
            turn=claim.machine.prompt.turn + 1,
            outcome=str(result.outcome),
            retry_after=result.retry_after if isinstance(result, Verdict) else None,
        )
        self._show(shown)
        self._wake(time.monotonic() + self._config.capture.result_seconds, self._rest)

    def _announce(self, job: VerifyJob | EnrolJob, result: Result) -> None:
        is_news = isinstance(result, Verdict) and not result.repeated and not self.shadow
        if is_news and isinstance(job, VerifyJob):
            self._verdict_watchers.tell(job.request, cast(Verdict, result))
        self._loop.call_soon(self._note, job.prompt.source, result)  # The answer goes out first.

    def _note(self, source: Source | None, result: Result) -> None:
        if isinstance(result, Verdict) and not result.repeated:
            self.metrics.requests.labels(source, result.outcome).inc()
        what = f"{source} request {result.id!r}" if isinstance(result, Verdict) else "enrolment"
        log.info("%s: %s", what, " ".join(filter(None, (result.outcome, result.detail))))

    def _rest(self) -> None:
        idle = Prompt("out_of_service" if self._trouble else "idle", self.prompt.turn)
        if idle != self.prompt:
            self._show(idle)

    def _show(self, event: Prompt | Ink) -> None:
        if isinstance(event, Prompt):
            self.prompt = event
        self._watchers.tell(event)

    def _wake(self, when: float, callback: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_at(when, callback) if when < math.inf else None
