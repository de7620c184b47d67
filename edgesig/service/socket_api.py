"""The operators' Unix socket: one line of JSON in; prompts, then one result or error, out."""

import asyncio
import fcntl
import os
import socket
import struct
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from edgesig.errors import FaultError, InputError
from edgesig.service.client import MAX_MESSAGE, TOO_LARGE, user_name
from edgesig.service.jobs import describe
from edgesig.service.messages import Action, EnrolRequest, Ink, Prompt, Request
from edgesig.service.station import Station

PATIENCE = 60.0  # Seconds for a client to send its line, and to take its answer.
# A caller who could name a short list would get a fresh count of failures with each new name.
ONE_SIGNER = {"source": "socket", "shortlist": ()}


class Call(msgspec.Struct, forbid_unknown_fields=True):
    op: str
    args: dict[str, Any] = {}


class Control(msgspec.Struct, forbid_unknown_fields=True):
    action: Action
    id: str | None = None


@contextmanager
def claim_socket(path: Path, *, for_group: bool) -> Iterator[socket.socket]:
    """Bind the socket, unless another daemon has it. A dead daemon's socket is replaced."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    lock = os.open(path.with_suffix(".lock"), os.O_CREAT | os.O_RDWR, 0o600)
    with os.fdopen(lock, "rb"), socket.socket(socket.AF_UNIX) as listener:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FaultError(f"another daemon is already serving {path}") from None
        if path.is_socket():
            path.unlink()
        try:
            listener.bind(str(path))
            path.chmod(0o660 if for_group else 0o600)  # Nobody can connect before `listen`.
            if for_group:
                os.chown(path, -1, path.parent.stat().st_gid)
        except OSError as error:
            raise FaultError(f"cannot make the socket {path}: {error}") from None
        try:
            yield listener
        finally:
            path.unlink(missing_ok=True)


@asynccontextmanager
async def serving_socket(station: Station, listener: socket.socket) -> AsyncIterator[None]:
    converse = partial(_converse, station)
    with closing(await asyncio.start_unix_server(converse, sock=listener, limit=MAX_MESSAGE)):
        yield


async def _converse(
    station: Station, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    with closing(writer.transport), suppress(OSError, asyncio.CancelledError):
        try:
            answer = {"result": await _answer(station, reader, writer)}
        except (InputError, msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            answer = {"error": str(error), "kind": "input"}
        except Exception as error:
            answer = {"error": describe(error), "kind": "fault"}
        _send(writer, answer)
        await asyncio.wait_for(writer.drain(), PATIENCE)


async def _answer(
    station: Station, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> object:
    try:
        line = await asyncio.wait_for(reader.readline(), PATIENCE)
    except ValueError:
        raise InputError(TOO_LARGE) from None
    except OSError:
        raise InputError("no request came") from None
    call = msgspec.json.decode(line, type=Call)
    match call.op:
        case "status":
            return await station.health()
        case "control":
            control = msgspec.convert(call.args, Control)
            return station.control(control.action, id=control.id)
        case "verify":
            request = msgspec.convert(call.args | ONE_SIGNER, Request)
            return await _follow(station, request.id, station.verify(request), reader, writer)
        case "enroll":
            enrol = msgspec.convert(call.args | {"actor": _peer(writer)}, EnrolRequest)
            return await _follow(station, enrol.id, station.enrol(enrol), reader, writer)
    return await station.operate(call.op, call.args, _peer(writer))


async def _follow(
    station: Station,
    id: str,
    request: Awaitable[object],
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> object:
    """Pass on a request's prompts until it ends. A client that leaves frees the pad."""

    def tell(event: Prompt | Ink) -> None:
        if isinstance(event, Prompt) and event.id == id and event.state != "result":
            _send(writer, event)

    async def cancel_when_gone() -> None:
        with suppress(OSError):
            while await reader.read(4096):
                pass
        answer.cancel()

    answer = asyncio.ensure_future(request)
    watchman = asyncio.create_task(cancel_when_gone())
    try:
        with station.watch(tell):
            return await answer
    finally:
        watchman.cancel()


def _send(writer: asyncio.StreamWriter, message: object) -> None:
    if not writer.is_closing():
        writer.write(msgspec.json.encode(message) + b"\n")


def _peer(writer: asyncio.StreamWriter) -> str:
    """Who is calling, as the kernel knows it."""
    if not hasattr(socket, "SO_PEERCRED"):
        return user_name(os.getuid())
    link = writer.get_extra_info("socket")
    _, uid, _ = struct.unpack("iII", link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return user_name(uid)
