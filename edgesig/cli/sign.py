"""`edgesig enroll` and `edgesig verify`, from files or at the pad."""

import math
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from edgesig.cli.common import ConfigOption, JsonFlag, call, print_json
from edgesig.cli.main import FAULT
from edgesig.errors import FaultError
from edgesig.formats.files import read_file
from edgesig.service.client import Client
from edgesig.service.messages import (
    DEFAULT_DEADLINE,
    Enrolled,
    EnrolRequest,
    Outcome,
    Prompt,
    Request,
    Verdict,
    new_id,
)

app = typer.Typer()

Name = Annotated[str, typer.Argument(help="The signer's name.")]
KEYS = {b"": "done", b"c": "clear", b"r": "redo", b"q": "cancel"}
EXIT_CODES = {Outcome.ACCEPTED: 0, Outcome.REJECTED: 1}


@app.command()
def enroll(
    name: Name,
    files: Annotated[
        list[Path] | None, typer.Argument(help="Three or more signatures; none to use the pad.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a signer who is already enrolled.")
    ] = False,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Enrol a signer, from files or at the pad."""
    request = EnrolRequest(signer=name, replace=replace)
    if files:
        uploads = [_upload(path) for path in files]
        answer = call("enroll_files", config=config, signer=name, files=uploads, replace=replace)
    else:
        answer = _at_the_pad(Client(config), "enroll", request)
    result = msgspec.convert(answer, Enrolled)
    if as_json:
        print_json(result)
    elif result.outcome == "enrolled":
        done = f"Enrolled {result.signer} with {result.references} signatures."
        print(*result.dropped, done, sep="\n")
    else:
        print(f"Nothing was stored: {result.detail or result.outcome}")
    if result.outcome != "enrolled":
        raise typer.Exit(FAULT)


@app.command()
def verify(
    name: Name,
    file: Annotated[Path | None, typer.Argument(help="A signature; none to use the pad.")] = None,
    reference: Annotated[str, typer.Option(help="The transaction's reference.")] = "",
    amount: Annotated[str, typer.Option(help="The amount to show and to record.")] = "",
    id: Annotated[
        str | None, typer.Option(help="The request's id. Repeating it gives the first result.")
    ] = None,
    deadline: Annotated[float, typer.Option(help="Seconds to wait at the pad.")] = DEFAULT_DEADLINE,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Verify a signature. Exits with 0 if accepted, 1 if rejected, 2 for bad input, else 3."""
    fields = {"signer": name, "id": id or new_id(), "reference": reference, "amount": amount}
    request = Request(source="socket", deadline=deadline, shortlist=(), **fields)
    if file:
        answer = call("verify_file", config=config, file=_upload(file), **fields)
    else:
        answer = _at_the_pad(Client(config), "verify", request)
    verdict = msgspec.convert(answer, Verdict)
    if as_json:
        print_json(verdict)
    else:
        print(verdict.outcome + _remark(verdict))
    raise typer.Exit(EXIT_CODES.get(verdict.outcome, FAULT))


def _upload(path: Path) -> dict[str, object]:
    return {"name": os.fsencode(path).decode(errors="replace"), "data": read_file(path)}


def _remark(verdict: Verdict) -> str:
    if verdict.retry_after is not None:
        return f": try again in {math.ceil(verdict.retry_after)} s"
    if verdict.outcome is Outcome.LOCKED:
        return ": an operator must run `edgesig signers unlock`"
    return f": {verdict.detail}" if verdict.detail else ""


def _at_the_pad(client: Client, op: str, request: Request | EnrolRequest) -> Any:
    if sys.stdin and sys.stdin.isatty():
        threading.Thread(target=_pass_keys, args=(client, request.id), daemon=True).start()
    return client.ask(op, request, _guide)


def _guide(prompt: Prompt) -> None:
    if prompt.state != "signing":
        return
    if prompt.notice_text:
        print(f"Not counted: {prompt.notice_text}", file=sys.stderr)
    keys = "Enter: done, c: clear, q: cancel"
    ask = "Sign on the pad."
    if prompt.purpose == "enrol":
        bar = "#" * prompt.collected + "." * (prompt.needed - prompt.collected)
        ask = f"[{bar}] Signature {prompt.collected + 1} of {prompt.needed}: sign on the pad."
        keys += ", r: redo the last" if prompt.collected else ""
    print(f"{ask} ({keys})" if sys.stdin and sys.stdin.isatty() else ask, file=sys.stderr)


def _pass_keys(client: Client, id: str) -> None:
    # Unbuffered, since a thread that is blocked in sys.stdin would hold its lock at exit.
    with suppress(FaultError, OSError):
        while line := os.read(sys.stdin.fileno(), 256):
            if action := KEYS.get(line.strip().lower()):
                client.ask("control", {"action": action, "id": id})
