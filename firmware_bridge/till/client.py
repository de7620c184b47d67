"""The reference till."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import Self

import msgspec

from firmware_bridge.devices import DeviceError
from firmware_bridge.serial_port import SerialPort
from firmware_bridge.till import messages
from firmware_bridge.till.messages import (
    AboutSale,
    Answer,
    Cancel,
    Command,
    Error,
    Fields,
    Header,
    Hello,
    Pending,
    Query,
    Result,
    State,
    Status,
    Unknown,
    Verify,
)
from firmware_bridge.till.settings import DEFAULT_BAUD
from firmware_bridge.till.wire import Wire

ASK_AGAIN = 3.0  # Seconds. Asking again finds a lost result, or a daemon that has restarted.
POLL = 0.002


class Till:
    """A blocking client, for one thread. Use it in a `with` block.

    Ids need only be unique for the life of this object. Methods raise ValueError for a request
    that the daemon refuses, and DeviceError after `patience` seconds without an answer.
    """

    def __init__(
        self, port: str, baud: int = DEFAULT_BAUD, key: bytes | None = None, patience: float = 15.0
    ) -> None:
        self._port = SerialPort(port, baud)
        self._wire = Wire("T", key, baud)
        self._patience = patience
        self._open = ExitStack()
        self._inbox: deque[Fields] = deque()
        self._session: str | None = None
        self._sent = self._heard = 0
        self._give_up_at = 0.0
        # The first session. Keep it with a sale's id to ask for that result after a restart.
        self.origin: str | None = None

    def __enter__(self) -> Self:
        self._open.enter_context(self._port.opened())
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def verify(
        self,
        signer: str,
        *,
        id: str | None = None,
        reference: str = "",
        amount: str = "",
        deadline: int = 60,
        on_again: Callable[[str], None] = lambda reason: None,
    ) -> Result:
        """Ask for a signature and wait. Approve the sale only if `.outcome == "accepted"`."""
        id = secrets.token_hex(8) if id is None else id
        sale = Verify(id=id, signer=signer, reference=reference, amount=amount, deadline=deadline)
        answers = self._ask(sale)
        while not isinstance(answer := next(answers), Result):
            if isinstance(answer, Pending) and answer.again:
                on_again(answer.again)
        return answer

    def cancel(self, id: str) -> Result | Unknown:
        """End a sale. The result is `accepted` if the signer was quicker."""
        return next(a for a in self._ask(Cancel(id=id)) if isinstance(a, Result | Unknown))

    def query(self, id: str, origin: str | None = None) -> Result | Pending | Unknown:
        """What became of a sale. This never asks anyone to sign."""
        answers = self._ask(Query(id=id, origin=origin))
        return next(a for a in answers if isinstance(a, Result | Pending | Unknown))

    def status(self) -> State:
        return next(a for a in self._ask(Status()) if isinstance(a, State))

    def _ask(self, command: Command) -> Iterator[Answer]:
        """The answers to a command, which is repeated for as long as the caller reads on."""
        self._wire.abandon()  # An earlier call that gave up must not start its sale now.
        self._give_up_at = time.monotonic() + self._patience
        since = self._sent + 1
        while True:
            if self._session is None:
                self._session, since = self._greet(), 1
                self.origin = self.origin or self._session
            if isinstance(command, AboutSale) and self.origin != self._session:
                command = msgspec.structs.replace(command, origin=command.origin or self.origin)
            self._sent += 1
            for fields in self._exchange(command, Header(self._session, self._sent)):
                if fields.get("session") != self._session:
                    continue
                if fields[""] == "expired":
                    self._session = None
                    break
                if answer := self._fresh_answer(fields, since):
                    self._give_up_at = time.monotonic() + self._patience
                    yield answer

    def _fresh_answer(self, fields: Fields, since: int) -> Answer | None:
        with suppress(msgspec.ValidationError):  # Such as a second welcome, or a later kind.
            header = messages.take_header(fields)
            if header.seq > self._heard and header.re >= since:
                self._heard = header.seq
                answer: Answer = msgspec.convert(fields, Answer, strict=False)
                if isinstance(answer, Error):
                    raise ValueError(answer.text)
                return answer
        return None

    def _greet(self) -> str:
        self._sent = self._heard = 0
        hello = Hello(secrets.token_hex(8))
        while True:
            for fields in self._exchange(hello):
                if fields[""] == "welcome" and fields.get("nonce") == hello.nonce:
                    return fields["session"]

    def _exchange(self, message: Command | Hello, header: Header | None = None) -> Iterator[Fields]:
        """Send one message, and yield what arrives until it is time to send it again."""
        self._wire.send(messages.encode(message, header))
        again_at = time.monotonic() + ASK_AGAIN
        while (now := time.monotonic()) < again_at or self._wire.due is not None:
            self._inbox.extend(map(messages.split, self._wire.receive(self._port.read_waiting())))
            if data := self._wire.outgoing(now):
                self._port.write(data)
            while self._inbox:
                yield self._inbox.popleft()
            if now > self._give_up_at:
                raise DeviceError(self._silence())
            time.sleep(POLL)

    def _silence(self) -> str:
        if self._wire.naks:
            advice = "it refuses our frames, so check that both ends have the same key, or none"
        else:
            advice = "check that it is running with a [till] section, the cable and the baud rate"
        return f"no answer from edgesig on {self._port.path}: {advice}"
