"""`edgesig backup` and `edgesig restore`."""

import base64
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from edgesig.cli.common import ConfigOption, JsonFlag, print_json, write_private
from edgesig.errors import InputError
from edgesig.service.client import Client
from edgesig.service.records import PIECE
from edgesig.store.backup_file import read_header

app = typer.Typer()

LONGEST_PASSPHRASE = 1000

PassphraseFile = Annotated[
    Path | None,
    typer.Option(help="A file that holds the passphrase. Without it: asked for, or piped in."),
]


def _passphrase(file: Path | None, *, is_new: bool) -> str:
    if file:
        with file.open("rb") as source:
            data = source.read(LONGEST_PASSPHRASE + 1)
    elif sys.stdin.isatty():
        typed = typer.prompt("Passphrase", hide_input=True, confirmation_prompt=is_new, err=True)
        data = typed.encode(errors="surrogateescape")
    else:
        data = sys.stdin.buffer.readline(LONGEST_PASSPHRASE + 1)
    if len(data) > LONGEST_PASSPHRASE:
        raise InputError(f"the passphrase is longer than {LONGEST_PASSPHRASE} bytes")
    try:
        text = data.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise InputError("the passphrase is not UTF-8 text") from None
    if len(text.splitlines()) != 1:
        raise InputError("give a passphrase of one line: piped in, or with --passphrase-file")
    return text


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the file, once the new one is whole.")
    ] = False,
    passphrase_file: PassphraseFile = None,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write the signers, the audit and the receipts to one file, under a passphrase."""
    made = {}

    def pieces(client: Client) -> Iterator[bytes]:
        made.update(client.call("backup", passphrase=_passphrase(passphrase_file, is_new=True)))
        offset = 0
        while text := client.call("download", transfer=made["transfer"], offset=offset):
            piece = base64.b64decode(text)
            offset += len(piece)
            yield piece

    with Client(config) as client:
        write_private(file, pieces(client), overwrite=overwrite)
    if as_json:
        print_json({"file": str(file), "signers": made["signers"]})
    else:
        print(f"Wrote {file}. Signers: {made['signers']}. Only the passphrase opens it.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `edgesig backup` wrote.")],
    merge: Annotated[
        bool, typer.Option("--merge", help="Add to a store that is already in use.")
    ] = False,
    passphrase_file: PassphraseFile = None,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Read a backup into the store. Erasures, lock-outs and newer enrolments stay as they are."""
    with file.open("rb") as source, Client(config) as client:
        piece = read_header(source)
        passphrase, transfer = _passphrase(passphrase_file, is_new=False), None
        while piece:
            transfer = client.call("upload", data=piece, transfer=transfer)
            piece = source.read(PIECE)
        fates = client.call("restore", transfer=transfer, passphrase=passphrase, merge=merge)
    if as_json:
        print_json(fates)
    else:
        print(
            "Restored. Signers added: {added}; replaced by a newer enrolment: {replaced}; "
            "kept as they were: {kept}; left out because they were erased: {erased}.".format(
                **fates
            )
        )
