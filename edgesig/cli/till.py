"""`edgesig till`: act as a till, to try a cable, a key and the daemon."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from edgesig.cli.common import JsonFlag, print_json
from edgesig.errors import InputError
from firmware_bridge.till.client import Till
from firmware_bridge.till.messages import Pending, Result, Unknown
from firmware_bridge.till.seal import read_key
from firmware_bridge.till.settings import DEFAULT_BAUD

app = typer.Typer()
till = typer.Typer(help="Act as a till on a serial port. Each run is a till that has just started.")
app.add_typer(till, name="till")

Port = Annotated[str, typer.Option("--port", "-p", help="The till's end of the cable.")]
Baud = Annotated[int, typer.Option(min=1200, help="The port's speed.")]
KeyFile = Annotated[Path | None, typer.Option(help="The key shared with the daemon, in hex.")]

EXIT_CODES = {"accepted": 0, "rejected": 1}


@till.command()
def verify(
    signer: str,
    port: Port,
    id: Annotated[str | None, typer.Option(help="The sale's id; by default a random one.")] = None,
    reference: Annotated[str, typer.Option(help="Shown to the signer.")] = "",
    amount: Annotated[str, typer.Option(help="Shown to the signer.")] = "",
    deadline: Annotated[int, typer.Option(help="Seconds that the signer has.")] = 60,
    baud: Baud = DEFAULT_BAUD,
    key_file: KeyFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Ask for a signature. Ctrl-C cancels. Exits 0 if accepted, 1 if rejected, otherwise 3."""
    id = uuid.uuid4().hex[:8] if id is None else id
    with _connected(port, baud, key_file) as client:
        client.status()
        print(f"sale {id!r} of session {client.origin}: waiting for a signature", file=sys.stderr)
        answer: Result | Unknown
        try:
            answer = client.verify(
                signer,
                id=id,
                reference=reference,
                amount=amount,
                deadline=deadline,
                on_again=lambda reason: print(f"sign again ({reason})", file=sys.stderr),
            )
        except KeyboardInterrupt:
            answer = client.cancel(id)
    _finish(answer, client.origin, as_json)


@till.command()
def result(
    session: str,
    id: str,
    port: Port,
    baud: Baud = DEFAULT_BAUD,
    key_file: KeyFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Ask for an earlier sale's result, by the session and id that `verify` printed."""
    with _connected(port, baud, key_file) as client:
        _finish(client.query(id, session), session, as_json)


@till.command()
def status(
    port: Port, baud: Baud = DEFAULT_BAUD, key_file: KeyFile = None, as_json: JsonFlag = False
) -> None:
    """Ask whether the daemon is idle, busy or in fault. Exits 3 for a fault."""
    with _connected(port, baud, key_file) as client:
        state = client.status()
    if as_json:
        print_json(msgspec.structs.asdict(state))
    else:
        print(state.state + " (shadow mode)" * state.shadow)
    raise typer.Exit(3 if state.state == "fault" else 0)


@contextmanager
def _connected(port: str, baud: int, key_file: Path | None) -> Iterator[Till]:
    with Till(port, baud, read_key(key_file)) as client:
        try:
            yield client
        except ValueError as error:
            raise InputError(str(error)) from None


def _finish(answer: Result | Pending | Unknown, session: str | None, as_json: bool) -> None:
    outcome = answer.outcome if isinstance(answer, Result) else type(answer).__name__.lower()
    if as_json:
        print_json({"outcome": outcome, "session": session, **msgspec.structs.asdict(answer)})
    elif isinstance(answer, Result) and answer.retry_after:
        print(f"{outcome}: try again in {answer.retry_after} s")
    else:
        print(outcome)
    raise typer.Exit(EXIT_CODES.get(outcome, 3))
