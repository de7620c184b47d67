"""One end of the cable: ACK, NAK and resends. No I/O and no clock."""

import math
from collections import deque

from firmware_bridge.till.frames import ACK, MAX_PAYLOAD, NAK, Deframer, Signal, frame
from firmware_bridge.till.seal import Side, seal, unseal

ACK_WAIT = 1.0  # Seconds, from the frame's last byte.
SENDS = 4  # The first, and three resends.
BACKLOG = 16
BITS_PER_BYTE = 10


class Wire:
    """Give it bytes that arrived and bodies to send; write what `outgoing` returns."""

    def __init__(self, side: Side, key: bytes | None, baud: int) -> None:
        self._side = side
        self._peer: Side = "D" if side == "T" else "T"
        self._key = key
        self._baud = baud
        self._deframer = Deframer()
        self._replies = bytearray()
        self._queue: deque[bytes] = deque()
        self._sends = 0
        self._resend_at = -math.inf
        self.naks = 0  # Frames of ours that the peer refused.
        self.bad_checks = 0  # Frames that arrived whole by their LRC, but with a wrong check.

    @property
    def due(self) -> float | None:
        """When `outgoing` next has something to do, if nothing arrives before."""
        return self._resend_at if self._queue else None

    def send(self, body: bytes) -> None:
        payload = seal(body, self._side, self._key)
        if len(payload) > MAX_PAYLOAD:
            raise ValueError(f"the message is longer than {MAX_PAYLOAD} bytes")
        if len(self._queue) == BACKLOG:  # Nobody is listening; a till that returns asks again.
            self._advance()
        self._queue.append(frame(payload))

    def abandon(self) -> None:
        """Forget what has not been acknowledged."""
        while self._queue:
            self._advance()

    def receive(self, data: bytes) -> list[bytes]:
        """The bodies of the sound frames that these bytes complete."""
        bodies = []
        for item in self._deframer.feed(data):
            if item is Signal.GARBLED:
                self._replies.append(NAK)
            elif isinstance(item, Signal):
                self._answered(item)
            elif (body := unseal(item, self._peer, self._key)) is None:
                self.bad_checks += 1
                self._replies.append(NAK)
            else:
                self._replies.append(ACK)
                bodies.append(body)
        return bodies

    def outgoing(self, now: float) -> bytes:
        data, self._replies = bytes(self._replies), bytearray()
        if self._sends == SENDS and now >= self._resend_at:
            self._advance()
        if self._queue and now >= self._resend_at:
            data += self._queue[0]
            self._sends += 1
            self._resend_at = now + len(data) * BITS_PER_BYTE / self._baud + ACK_WAIT
        return data

    def _answered(self, signal: Signal) -> None:
        if not self._sends:
            return
        if signal is Signal.ACK:
            self._advance()
        else:
            self.naks += 1
            self._resend_at = -math.inf

    def _advance(self) -> None:
        self._queue.popleft()
        self._sends = 0
        self._resend_at = -math.inf
