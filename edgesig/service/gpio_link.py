"""Join the GPIO lines to the station: verdicts out, dry contacts in."""

import asyncio
import logging
import math
from collections.abc import Callable, Collection
from contextlib import ExitStack

from edgesig.service import notify
from edgesig.service.messages import Outcome, Prompt, Request, Verdict
from edgesig.service.station import Station
from firmware_bridge.devices import Offline, Online
from firmware_bridge.gpio.lines import Lines
from firmware_bridge.gpio.settings import GpioSettings
from firmware_bridge.reconnect import Report, keep_connected

log = logging.getLogger(__name__)

GAP = 0.2  # Seconds off between two pulses of one line, so that they can be told apart.


async def serve_gpio(
    station: Station, settings: GpioSettings, lines: Lines | None = None, *, till: bool = False
) -> None:
    """Run until cancelled. `till` says whether a serial till is configured."""
    if lines is None:
        from firmware_bridge.gpio.chip import ChipLines

        lines = ChipLines()
    if settings.shortlist:
        start_request(settings)  # A name that cannot be used stops start-up, not the first sale.
    owners = settings.owners(till=till)
    if settings.outputs and not station.shadow:
        log.info("the GPIO lines answer requests from: %s", ", ".join(owners))

    def report(state: Online | Offline) -> None:
        station.report("gpio", state.why if isinstance(state, Offline) else None, vital=True)

    await keep_connected(lambda up: _Link(station, settings, lines, owners).run(up), report)


def start_request(settings: GpioSettings) -> Request:
    return Request(
        source="gpio",
        signer=settings.shortlist_name,
        shortlist=settings.shortlist,
        deadline=settings.deadline,
    )


class _Link:
    def __init__(
        self, station: Station, settings: GpioSettings, lines: Lines, owners: Collection[str]
    ) -> None:
        self._station = station
        self._settings = settings
        self._lines = lines
        self._owners = owners
        self._outputs = {} if station.shadow else settings.outputs
        self._pulse: set[str] = set()
        self._steady: set[str] = set()
        self._pulse_ended = -math.inf
        self._loop = asyncio.get_running_loop()
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._watchdog = ExitStack()
        self._asking: asyncio.Task[None] | None = None
        self._turn = -1

    async def run(self, report: Report) -> None:
        with (
            self._watchdog,
            self._lines.claimed(self._settings, self._outputs),
            self._station.watch(self._on_prompt),
            self._station.on_verdict(self._on_verdict),
        ):
            report(Online("gpio"))
            try:
                while True:
                    self._on_press(await self._lines.pressed())
            finally:
                for timer in self._timers.values():
                    timer.cancel()
                if self._asking:
                    self._asking.cancel()

    def _on_press(self, name: str) -> None:
        if name != "start":
            self._station.control("done" if name == "done" else "cancel")
        elif self._asking is None or self._asking.done():
            self._end_pulse()
            self._asking = asyncio.create_task(self._ask())

    async def _ask(self) -> None:
        # The lines are this till's only answer, so it gets one even if the pad is busy or down.
        verdict = await self._station.verify(start_request(self._settings))
        self._signal(verdict.outcome)

    def _on_prompt(self, prompt: object) -> None:
        if not isinstance(prompt, Prompt):
            return
        ours = prompt.purpose == "verify" and prompt.source in self._owners
        signing = ours and prompt.state == "signing"
        if signing:
            self._end_pulse()  # The last sale's answer must not be read as this one's.
        self._stop("blink")
        if signing and prompt.notice and prompt.turn != self._turn:
            self._show(set())
            self._after("blink", GAP, lambda: self._show({"ready"}))
        elif signing:
            self._show({"ready"})
        else:
            self._show({"fault"} if prompt.state == "out_of_service" else set())
        self._turn = prompt.turn

    def _on_verdict(self, request: Request, verdict: Verdict) -> None:
        if request.source in self._owners and request.source != "gpio":
            self._signal(verdict.outcome)

    def _signal(self, outcome: Outcome) -> None:
        self._end_pulse()
        if outcome is Outcome.ACCEPTED:
            self._begin_pulse({"accept"})
            return
        names = {"reject", "fault"} if outcome is Outcome.FAULT else {"reject"}
        wait = self._pulse_ended + GAP - self._loop.time()
        if wait > 0:
            self._after("pulse", wait, lambda: self._begin_pulse(names))
        else:
            self._begin_pulse(names)

    def _begin_pulse(self, names: set[str]) -> None:
        self._after("pulse", self._settings.pulse, self._end_pulse)
        if "accept" in names & self._outputs.keys():
            self._watchdog.enter_context(notify.closely_watched())
        self._pulse = names
        self._drive()

    def _end_pulse(self) -> None:
        self._stop("pulse")
        if self._pulse:
            self._pulse, self._pulse_ended = set(), self._loop.time()
            self._drive()
            self._watchdog.close()

    def _show(self, steady: set[str]) -> None:
        self._steady = steady
        self._drive()

    def _drive(self) -> None:
        self._lines.drive((self._pulse | self._steady) & self._outputs.keys())

    def _after(self, timer: str, seconds: float, action: Callable[[], None]) -> None:
        self._timers[timer] = self._loop.call_later(seconds, action)

    def _stop(self, timer: str) -> None:
        if handle := self._timers.pop(timer, None):
            handle.cancel()
