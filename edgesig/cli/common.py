"""Options and output that the commands share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from edgesig.errors import InputError
from edgesig.service.client import Client
from edgesig.store.private_files import create_private

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", "-c", help="The configuration file.", show_default=False),
]


def call(op: str, *, config: Path | None = None, **args: object) -> Any:
    """Run an operator's operation. The result is as JSON gives it, so bytes are base64."""
    with Client(config) as client:
        return client.call(op, **args)


def print_json(value: object) -> None:
    print(msgspec.json.encode(value).decode())


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    for column in table.columns:
        column.overflow = "fold"
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000
    console.print(table)


def write_private(path: Path, data: bytes | Iterable[bytes], *, overwrite: bool = False) -> None:
    """Write a whole file or nothing, readable by its owner alone."""
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists already: choose another name, or remove it")
    try:
        create_private(path, data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
