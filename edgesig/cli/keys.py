"""`edgesig keys`: rotate the master key, and carry it to another device."""

import sys
from contextlib import closing
from pathlib import Path

import typer

from edgesig.cli.common import ConfigOption, JsonFlag, call, print_json
from edgesig.errors import FaultError, InputError
from edgesig.service.config import load_config
from edgesig.store.crypto import new_key
from edgesig.store.key_file import MAX_BYTES, format_key, parse_keys
from edgesig.store.store import DATABASE, Store

app = typer.Typer()
group = typer.Typer(help="Rotate the master key, or give it to another device.")
app.add_typer(group, name="keys")


def _unopened_store(config: Path | None) -> closing[Store]:
    """Never through the daemon: the key is only for those who can read its file."""
    settings = load_config(config)
    return closing(Store(settings.store, settings.state_dir))


@group.command()
def rotate(config: ConfigOption = None, as_json: JsonFlag = False) -> None:
    """Replace the master key and every signer's key. Backups stay readable."""
    count = call("rotate_keys", config=config)
    if as_json:
        print_json({"signers": count})
    else:
        print(
            f"The keys are new. Signers encrypted anew: {count}. Any other device that shares "
            "this store now needs the key: see `edgesig keys import --help`."
        )


@group.command()
def export(config: ConfigOption = None) -> None:
    """Print the master key. Whoever has it and the database can read every signature."""
    with _unopened_store(config) as store:
        held = store.key_file.read()
        if not (key := held and store.key_among(held)):
            raise FaultError(f"{store.key_file.path} holds no master key that opens this store")
    print(format_key(key))


@group.command("import")
def import_key(config: ConfigOption = None) -> None:
    """Take the master key from standard input, if it opens the store.

    For example: ssh till-1 sudo edgesig keys export | sudo edgesig keys import
    """
    if sys.stdin.isatty():
        given = parse_keys(typer.prompt("Master key", hide_input=True, err=True).encode())
    else:
        given = parse_keys(sys.stdin.buffer.read(MAX_BYTES))
    if not given:
        raise InputError("that is not a key: pipe in the line that `edgesig keys export` prints")
    with _unopened_store(config) as store:
        if not (key := store.key_among(given)):
            raise InputError(
                f"that key does not open the store {store.engine.name}, so nothing was changed. "
                "For a shared store, set its URL in the configuration first"
            )
        # An earlier key is kept only if this device has a database of its own that may need it.
        own_store = (store.state_dir / DATABASE).exists()
        store.key_file.write([key, *(store.key_file.read() if own_store else [])])
    print(f"The key opens {store.engine.name}, and is now in {store.key_file.path}.")


@group.command()
def generate() -> None:
    """Print a new random master key, to keep as a systemd credential."""
    print(format_key(new_key()))
