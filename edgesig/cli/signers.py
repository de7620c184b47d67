"""`edgesig signers`: list, unlock, roll back, export and erase."""

import base64
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from edgesig.cli.common import ConfigOption, JsonFlag, call, print_json, print_table, write_private
from edgesig.service.records import SignerList, SignerSummary

app = typer.Typer()
group = typer.Typer(help="List, unlock, export and erase signers.")
app.add_typer(group, name="signers")

Name = Annotated[str, typer.Argument(help="The signer's name.")]


def _state(signer: SignerSummary) -> str:
    if not signer.locked:
        return "ok"
    return (
        f"locked for {signer.retry_after:.0f} s" if signer.retry_after else "locked until unlocked"
    )


@group.callback(invoke_without_command=True)
def bare(context: typer.Context, config: ConfigOption = None, as_json: JsonFlag = False) -> None:
    if context.invoked_subcommand is None:
        list_signers(config=config, as_json=as_json)
    elif config or as_json:
        raise typer.BadParameter(f"put the options after `{context.invoked_subcommand}`.")


@group.command("list")
def list_signers(
    search: Annotated[str, typer.Argument(help="Only names that contain this.")] = "",
    limit: Annotated[int, typer.Option(min=1, help="Show at most this many.")] = 1000,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List the signers and their lock-outs."""
    found = msgspec.convert(call("signers", config=config, search=search, limit=limit), SignerList)
    if as_json:
        print_json(found)
    elif not found.total:
        print("No name contains that." if search else "Nobody is enrolled: see `edgesig enroll`.")
    else:
        print_table(
            ("Name", "Kind", "Enrolled", "Signatures", "Learned", "Failures", "State"),
            (
                (
                    s.name,
                    s.kind,
                    (s.enrolled or "")[:10],
                    s.references,
                    s.adapted,
                    s.failures,
                    _state(s),
                )
                for s in found.signers
            ),
        )
        if found.total > limit:
            print(f"{limit:,} of {found.total:,}: search for a name, or raise --limit.")


def _do(op: str, name: str, config: Path | None, as_json: bool) -> None:
    result = call(op, config=config, signer=name)
    if as_json:
        print_json(result)
    else:
        print(result["done"])


@group.command()
def unlock(name: Name, config: ConfigOption = None, as_json: JsonFlag = False) -> None:
    """End the lock-out of a signer or a short list."""
    _do("unlock", name, config, as_json)


@group.command()
def rollback(name: Name, config: ConfigOption = None, as_json: JsonFlag = False) -> None:
    """Forget the signatures learned since enrolment."""
    _do("rollback", name, config, as_json)


@group.command()
def erase(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask at a terminal.")] = False,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Destroy a signer's signatures, receipts and name, for good."""
    if not yes and sys.stdin and sys.stdin.isatty():
        typer.confirm(f"Erase {name!r} for good?", abort=True, err=True)
    _do("erase", name, config, as_json)


@group.command()
def export(
    name: Name,
    file: Annotated[Path, typer.Argument(help="The zip file to write.")],
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write all that is kept about a person to a zip file."""
    write_private(file, base64.b64decode(call("export", config=config, signer=name)))
    if as_json:
        print_json({"signer": name, "file": str(file)})
    else:
        print(f"Wrote {file}. It is not encrypted: hand it over, and delete it.")
