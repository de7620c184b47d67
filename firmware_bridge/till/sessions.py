"""The daemon's side of the conversation: who is talking, and whether a message is new. No I/O.

Every session is a fresh random token, and none outlives the daemon. So no recorded frame is ever
valid again, and nothing has to be stored to keep it that way.
"""

import secrets
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from firmware_bridge.till import messages
from firmware_bridge.till.messages import (
    VERSION,
    Answer,
    Command,
    Error,
    Expired,
    Fields,
    Header,
    Hello,
    Welcome,
)

KINDS = ("verify", "cancel", "query", "status")
MAX_ERROR = 200


class Asked(NamedTuple):
    header: Header
    command: Command


class Sessions:
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        # An offer takes over only once it is used, so a replayed hello disturbs nothing.
        self._offer: Welcome | None = None
        self._session: str | None = None
        self._heard = self._sent = 0

    def receive(self, body: bytes) -> Asked | None:
        """A command to carry out, unless the message was a greeting, a duplicate or wrong."""
        fields = messages.split(body)
        try:
            if fields[""] == "hello":
                self._greet(msgspec.convert(fields, Hello))
                return None
            header = messages.take_header(fields)
        except msgspec.ValidationError as error:
            self._send(messages.encode(refusal(error)))
            return None
        if not self._is_new(header):
            return None
        try:
            return Asked(header, _command(fields))
        except ValueError as error:
            self.answer(header, refusal(error))
            return None

    def answer(self, to: Header, answer: Answer) -> None:
        """Send an answer, unless the till that asked has since restarted."""
        if to.session == self._session:
            self._sent += 1
            self._send(messages.encode(answer, Header(to.session, self._sent, to.seq)))

    def _greet(self, hello: Hello) -> None:
        if self._offer is None or self._offer.nonce != hello.nonce:
            self._offer = Welcome(hello.nonce, secrets.token_hex(12), VERSION)
        self._send(messages.encode(self._offer))

    def _is_new(self, header: Header) -> bool:
        if self._offer and header.session == self._offer.session:
            self._session, self._offer = header.session, None
            self._heard = self._sent = 0
        if header.session != self._session:
            self._send(messages.encode(Expired(header.session)))
            return False
        if header.seq <= self._heard:
            return False
        self._heard = header.seq
        return True


def refusal(error: Exception) -> Error:
    return Error(messages.CONTROL.sub(" ", str(error).replace("`$.", "`"))[:MAX_ERROR])


def _command(fields: Fields) -> Command:
    if fields[""] not in KINDS:
        raise ValueError(f"a till may send only hello, {', '.join(KINDS)}")
    return msgspec.convert(fields, Command, strict=False)
