"""`edgesig bench`."""

import os
import platform
import sys
from collections.abc import Iterator
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edgesig.cli.common import JsonFlag, print_json, print_table

if TYPE_CHECKING:
    from edgesig.lab.bench.timing import Table

app = typer.Typer()


class Part(StrEnum):
    """Each is a module of `edgesig.lab.bench`, with a function `measure`."""

    LIBRARY = "library"
    PEERS = "peers"
    PROCESS = "process"
    LIVE = "live"
    SCALING = "scaling"  # It takes minutes, so it runs only when named.


@app.command()
def bench(
    parts: Annotated[
        list[Part] | None, typer.Argument(help="What to time; all but scaling by default.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="One size, timed once.")] = False,
    pauses: Annotated[
        list[Path] | None, typer.Option(help="Only try the quiet time on this data. May repeat.")
    ] = None,
    policy: Annotated[
        list[Path] | None,
        typer.Option(help="Only try enrolment and adaptation on this data. May repeat."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Time every stage and interface on synthetic signatures, on one thread."""
    for name in ("EDGESIG_STATE_DIR", "EDGESIG_STORE"):  # The benchmarks make their own stores.
        os.environ.pop(name, None)
    machine = f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    tables = _tables(parts, quick, {"pauses": pauses, "policy": policy})
    if as_json:
        print_json({"machine": machine, "tables": list(tables)})
        return
    print(machine)
    for table in tables:
        print()
        rows = ([name, *map(_short, figures)] for name, figures in table.rows.items())
        print_table([table.title, *table.columns], rows)


def _tables(
    parts: list[Part] | None, quick: bool, data: dict[str, list[Path] | None]
) -> Iterator["Table"]:
    from threadpoolctl import threadpool_limits

    from edgesig.lab.bench import timing

    if any(data.values()):
        for name, paths in data.items():
            if paths:
                yield from import_module(f"edgesig.lab.bench.{name}").measure(paths)
        return
    for part in parts or [each for each in Part if each is not Part.SCALING]:
        try:
            module = import_module(f"edgesig.lab.bench.{part}")
        except ModuleNotFoundError as error:
            if parts:
                raise
            print(f'No {part}: {error.name} is missing (pip install ".[bench]").', file=sys.stderr)
            continue
        with threadpool_limits(1):
            yield from module.measure(timing.QUICK if quick else timing.FULL)


def _short(figure: float) -> str:
    return f"{figure:.0f}" if figure >= 100 else f"{figure:.3g}"
