"""`edgesig audit`: list attempts, check the chains, export them, and fetch receipts."""

import base64
import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import typer

from edgesig.cli.common import ConfigOption, JsonFlag, call, print_json, print_table, write_private
from edgesig.errors import InputError
from edgesig.service.client import Client
from edgesig.service.records import ENTRY_ID, AuditRecord, AuditReport

app = typer.Typer()
group = typer.Typer(help="Check and export the audit trail, and fetch receipts.")
app.add_typer(group, name="audit")


@group.command("list")
def list_attempts(
    signer: Annotated[str, typer.Option(help="Only this signer's.")] = "",
    reference: Annotated[str, typer.Option(help="Only with this reference or request id.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="Show at most this many.")] = 20,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List the latest attempts at every till."""
    found = call("attempts", config=config, signer=signer, reference=reference, limit=limit)
    if as_json:
        print_json(found)
    elif not found["attempts"]:
        print("There are no such attempts.")
    else:
        columns = ("time", "device", "signer", "outcome", "reference", "amount", "entry", "note")
        for attempt in found["attempts"]:
            attempt["outcome"] += " (shadow)" * attempt["shadow"]
        rows = ([attempt[column] for column in columns] for attempt in found["attempts"])
        print_table([column.title() for column in columns], rows)


@group.command()
def verify(config: ConfigOption = None, as_json: JsonFlag = False) -> None:
    """Look for edits, gaps and truncation in every chain. Exits with 1 if there are any."""
    report = msgspec.convert(call("audit_verify", config=config), AuditReport)
    if as_json:
        print_json(report)
    else:
        print_table(
            ("Device", "Chain", "Entries", "Pruned", "Finding"),
            (
                (chain.device, chain.chain, chain.entries, chain.pruned, finding)
                for chain in report.chains
                for finding in chain.problems or ["intact"]
            ),
        )
        print("The audit is intact." if report.ok else "The audit has been altered or damaged.")
    raise typer.Exit(0 if report.ok else 1)


def spreadsheet_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    is_formula = isinstance(value, str) and re.match(r"\s*[=+\-@]", value)
    return f"'{value}" if is_formula and not re.fullmatch(r"-[0-9.,]+", str(value)) else value


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    # Quoted, because a spreadsheet in another locale would start a new cell at a semicolon.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(spreadsheet_cell, row) for row in rows)
    return text.getvalue().encode()


def _pages(client: Client) -> Iterator[list[dict[str, Any]]]:
    after = ""
    while page := client.call("audit_page", after=after)["entries"]:
        yield page
        after = page[-1]["entry"]


def _exported(client: Client, kind: str) -> Iterator[bytes]:
    if kind == "csv":
        yield _csv([AuditRecord.__struct_fields__])
    for page in _pages(client):
        if kind == "csv":
            yield _csv(entry.values() for entry in page)
        else:
            yield msgspec.json.Encoder().encode_lines(page)


@group.command()
def export(
    file: Annotated[
        Path | None, typer.Argument(help="A .csv or .jsonl file; none for standard output.")
    ] = None,
    kind: Annotated[
        Literal["csv", "jsonl"] | None,
        typer.Option("--format", case_sensitive=False, help="By default, as the file is named."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write every entry as CSV or JSON lines."""
    named_json = file and file.suffix.lower() in (".jsonl", ".ndjson", ".json")
    with Client(config) as client:
        pieces = _exported(client, kind or ("jsonl" if named_json else "csv"))
        if file:
            write_private(file, pieces)
        else:
            sys.stdout.buffer.writelines(pieces)


def _entry_of(client: Client, transaction: str) -> str:
    if re.fullmatch(ENTRY_ID, transaction):
        return transaction
    attempts = client.call("attempts", reference=transaction, limit=10_000)["attempts"]
    match [attempt for attempt in attempts if transaction and attempt["receipt"]]:
        case []:
            raise InputError(f"no accepted signature is kept for the transaction {transaction!r}")
        case [attempt]:
            return attempt["entry"]
        case several:
            entries = ", ".join(f"{each['entry']} ({each['time']})" for each in several[:5])
            raise InputError(f"several transactions have that reference. Name one: {entries}")


@group.command()
def receipt(
    transaction: Annotated[str, typer.Argument(help="Its reference, request id or audit entry.")],
    file: Annotated[Path, typer.Argument(help="The .png or .svg file to write.")],
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a picture of the signature that was accepted for a transaction."""
    kind = file.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg"):
        raise InputError("the receipt's file must end in .png or .svg")
    with Client(config) as client:
        entry = _entry_of(client, transaction)
        picture = client.call("receipt", entry=entry, kind=kind)
    write_private(file, base64.b64decode(picture["data"]))
    if as_json:
        print_json({"entry": entry, "file": str(file)})
    else:
        print(f"Wrote {file}, the signature of entry {entry}.")
