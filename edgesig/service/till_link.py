"""Join a till on a serial port to the station."""

import asyncio
import logging
import math
from contextlib import suppress
from dataclasses import dataclass

from edgesig.errors import FaultError, InputError
from edgesig.service.messages import Prompt, Request, Verdict
from edgesig.service.station import Station
from firmware_bridge.devices import Offline, Online
from firmware_bridge.serial_port import SerialPort
from firmware_bridge.till.messages import (
    AboutSale,
    Cancel,
    Command,
    Error,
    Header,
    Pending,
    Result,
    State,
    Unknown,
    Verify,
)
from firmware_bridge.till.seal import read_key
from firmware_bridge.till.sessions import Asked, Sessions, refusal
from firmware_bridge.till.settings import TillSettings
from firmware_bridge.till.wire import Wire

log = logging.getLogger(__name__)

MAX_WAITING = 64
SUSPECT_KEY_AFTER = 4  # Noise seldom gets past the LRC this often.


async def serve_till(station: Station, settings: TillSettings) -> None:
    await _Link(station, settings).run()


@dataclass
class _Sale:
    id: str
    request: Request
    header: Header  # Of the till's latest repeat, which the result answers.
    task: asyncio.Task[None]


class _Link:
    def __init__(self, station: Station, settings: TillSettings) -> None:
        self._station = station
        self._port = SerialPort(settings.port, settings.baud)
        self._wire = Wire("D", read_key(settings.key_file), settings.baud)
        self._sessions = Sessions(self._send)
        self._commands: asyncio.Queue[Asked] = asyncio.Queue(MAX_WAITING)
        self._sales: dict[str, _Sale] = {}
        self._tasks = asyncio.TaskGroup()
        self._resend: asyncio.TimerHandle | None = None
        self._turn = -1

    async def run(self) -> None:
        try:
            with self._station.watch(self._on_prompt):
                async with self._tasks:
                    self._tasks.create_task(self._obey())
                    await self._port.run(self._on_data, self._on_state)
        finally:
            if self._resend:
                self._resend.cancel()

    def _on_state(self, state: Online | Offline) -> None:
        self._station.report("till", state.why if isinstance(state, Offline) else None)

    def _on_data(self, data: bytes) -> None:
        before = self._wire.bad_checks
        for body in self._wire.receive(data):
            if asked := self._sessions.receive(body):
                with suppress(asyncio.QueueFull):  # A till asks again.
                    self._commands.put_nowait(asked)
        self._flush()
        if before < SUSPECT_KEY_AFTER <= self._wire.bad_checks:
            log.warning("frames from the till fail their check: do both ends have the same key?")

    def _send(self, body: bytes) -> None:
        self._wire.send(body)
        self._flush()

    def _flush(self) -> None:
        loop = asyncio.get_running_loop()
        if data := self._wire.outgoing(loop.time()):
            self._port.write(data)
        if self._resend:
            self._resend.cancel()
        due = self._wire.due
        self._resend = None if due is None else loop.call_at(due, self._flush)

    def _on_prompt(self, prompt: object) -> None:
        if not isinstance(prompt, Prompt) or prompt.source != "serial" or not prompt.notice:
            return
        if prompt.turn != self._turn and (sale := self._sales.get(prompt.id)):
            self._turn = prompt.turn
            self._sessions.answer(sale.header, Pending(sale.id, again=prompt.notice))

    async def _obey(self) -> None:
        """One command at a time, so that a cancel cannot overtake its sale."""
        session = None
        while True:
            header, command = await self._commands.get()
            if header.session != session:  # The till has restarted, and forgotten its sale.
                session = header.session
                for sale in list(self._sales.values()):
                    await self._cancel(sale)
            try:
                await self._carry_out(header, command)
            except InputError as error:
                self._sessions.answer(header, refusal(error))
            except FaultError:
                self._sessions.answer(header, Error("the store cannot be read: ask again later"))

    async def _carry_out(self, header: Header, command: Command) -> None:
        if not isinstance(command, AboutSale):
            health = await self._station.health()
            self._sessions.answer(header, State(health.state, health.shadow))
            return
        # Scoped by a token that only the daemon issues, so a restarted till's ids are new ids.
        stored_id = f"{command.origin or header.session}/{command.id}"
        sale = self._sales.get(stored_id)
        if isinstance(command, Verify):
            await self._verify(header, command, stored_id)
        elif sale and not isinstance(command, Cancel):
            self._sessions.answer(header, Pending(command.id))
        else:
            if sale:
                await self._cancel(sale)
            verdict = await self._station.earlier("serial", stored_id)
            answer = _result(command.id, verdict) if verdict else Unknown(command.id)
            self._sessions.answer(header, answer)

    async def _verify(self, header: Header, command: Verify, stored_id: str) -> None:
        request = Request(
            source="serial",
            id=stored_id,
            signer=command.signer,
            reference=command.reference,
            amount=command.amount,
            deadline=command.deadline,
        )
        if (sale := self._sales.get(stored_id)) is None:
            task = self._tasks.create_task(self._sell(request))
            self._sales[stored_id] = _Sale(command.id, request, header, task)
            await asyncio.sleep(0)  # Let the station take it before the next command.
        elif sale.request == request:
            sale.header = header
            self._sessions.answer(header, Pending(command.id))
        else:
            self._sessions.answer(header, Result(command.id, "fault"))

    async def _sell(self, request: Request) -> None:
        verdict = await self._station.verify(request)
        sale = self._sales.pop(request.id)
        self._sessions.answer(sale.header, _result(sale.id, verdict))

    async def _cancel(self, sale: _Sale) -> None:
        self._station.control("cancel", source="serial", id=sale.request.id)
        await asyncio.wait([sale.task])


def _result(id: str, verdict: Verdict) -> Result:
    wait = None if verdict.retry_after is None else math.ceil(verdict.retry_after)
    return Result(id, verdict.outcome.value, verdict.repeated, wait)
