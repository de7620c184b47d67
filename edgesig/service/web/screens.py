"""The WebSockets that keep the kiosk and the operator's page up to date."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, TypeAlias

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from edgesig.service.messages import Ink, Prompt
from edgesig.service.web.access import SUBPROTOCOL, is_local, token_of
from edgesig.service.web.browser_pad import Batch, BrowserPad
from edgesig.service.web.tokens import Tokens

if TYPE_CHECKING:
    from edgesig.service.station import Station

BEAT = 5.0  # Seconds between signs of life, in each direction.
MAX_BACKLOG = 4096
MAX_MESSAGE = 256 * 1024
REPLACED = 4000  # The close code that tells a page not to take the pad back by itself.

Event: TypeAlias = Prompt | Ink


class Button(msgspec.Struct, tag="button", tag_field="event", forbid_unknown_fields=True):
    turn: int
    action: Literal["done", "clear", "cancel"]


_decode = msgspec.json.Decoder(Batch | Button).decode


class Screens:
    def __init__(self, station: "Station", tokens: Tokens, pad: BrowserPad | None) -> None:
        self._station = station
        self._tokens = tokens
        self._pad = pad
        self._open: set[web.WebSocketResponse] = set()

    async def kiosk(self, request: web.Request) -> web.StreamResponse:
        socket = await _accept(request)
        pad, station = self._pad, self._station

        def wanted(event: Event) -> bool:
            # A page that is the pad draws its own ink, and no other page may watch it.
            return isinstance(event, Prompt) or pad is None

        def obey(message: Batch | Button) -> None:
            if pad is not None and pad.page is not socket:
                return
            if isinstance(message, Button):
                station.control(message.action, turn=message.turn)
            elif pad is not None and station.prompt.state in ("signing", "checking"):
                pad.receive(socket, message, turn=station.prompt.turn, now=time.monotonic())

        if pad is None:
            return await self._converse(request, socket, wanted, obey)
        earlier = pad.page
        try:
            pad.attach(socket)
            if isinstance(earlier, web.WebSocketResponse):
                await earlier.close(code=REPLACED, drain=False)
            return await self._converse(request, socket, wanted, obey)
        finally:
            pad.detach(socket)

    async def operator(self, request: web.Request) -> web.StreamResponse:
        def wanted(event: Event) -> bool:
            enrolling = self._station.prompt.purpose == "enrol"
            return isinstance(event, Prompt) or (enrolling and is_local(request))

        return await self._converse(request, await _accept(request), wanted, lambda message: None)

    async def close(self, app: web.Application) -> None:
        closing = [socket.close(code=WSCloseCode.GOING_AWAY, drain=False) for socket in self._open]
        await asyncio.gather(*closing)

    async def _converse(
        self,
        request: web.Request,
        socket: web.WebSocketResponse,
        wanted: Callable[[Event], bool],
        obey: Callable[[Batch | Button], None],
    ) -> web.StreamResponse:
        backlog: asyncio.Queue[object] = asyncio.Queue()

        def queue(event: Event) -> None:
            if backlog.qsize() >= MAX_BACKLOG and request.transport is not None:
                request.transport.abort()  # A page that has stopped reading starts afresh.
            elif wanted(event):
                backlog.put_nowait(event)

        speaker = asyncio.create_task(self._speak(socket, backlog, token_of(request)))
        self._open.add(socket)
        try:
            with self._station.watch(queue):
                async for frame in socket:
                    if frame.type is not WSMsgType.TEXT:
                        break
                    obey(_decode(frame.data))
        except (msgspec.DecodeError, RecursionError):
            await socket.close(code=WSCloseCode.POLICY_VIOLATION, message=b"not a known message")
        finally:
            self._open.discard(socket)
            speaker.cancel()
        return socket

    async def _speak(
        self, socket: web.WebSocketResponse, backlog: asyncio.Queue[object], token: str
    ) -> None:
        with suppress(ConnectionError):
            while True:
                try:
                    async with asyncio.timeout(BEAT):
                        event = await backlog.get()
                except TimeoutError:
                    event = {"event": "beat"}  # Scripts cannot see the protocol's own pings.
                if not isinstance(event, Ink) and self._tokens.role_of(token) is None:
                    await socket.close(code=WSCloseCode.POLICY_VIOLATION, message=b"token replaced")
                    return
                await socket.send_str(msgspec.json.encode(event).decode())


async def _accept(request: web.Request) -> web.WebSocketResponse:
    socket = web.WebSocketResponse(
        protocols=[SUBPROTOCOL],
        heartbeat=2 * BEAT,
        max_msg_size=MAX_MESSAGE,
        compress=False,
        timeout=0.5,
    )
    await socket.prepare(request)
    return socket
