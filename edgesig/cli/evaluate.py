"""`edgesig evaluate`: error rates on a data set."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from edgesig.cli.common import JsonFlag, print_json, print_table, write_private
from edgesig.errors import InputError
from edgesig.lab.methods import METHODS

app = typer.Typer()


@app.command()
def evaluate(
    data: Annotated[
        Path, typer.Argument(help="A folder or zip of WRITER/genuine/* and WRITER/forged/*.")
    ],
    method: Annotated[str, typer.Option(help=f"One of: {', '.join(METHODS)}.")] = "edgesig",
    references: Annotated[
        int | None, typer.Option(min=1, help="References for each writer.  [default: 5]")
    ] = None,
    draws: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=100,
            help="Random draws of references, besides the first ones.  "
            "[default: 5, or 0 for a method that trains on each]",
        ),
    ] = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Divide the data as the method's paper does.")
    ] = False,
    cheap_screen: Annotated[
        bool,
        typer.Option("--cheap-screen", help="Halve the rate, coarsen the pixels, drop pressure."),
    ] = False,
    photos: Annotated[
        bool, typer.Option("--photos", help="Turn each scan into a tilted, shadowed photo.")
    ] = False,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="Leave out writers that the models were trained on.")
    ] = False,
    models: Annotated[Path | None, typer.Option(help="A folder from `edgesig train`.")] = None,
    calibration: Annotated[
        Path | None, typer.Option(help="A file from `edgesig calibrate`.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML page of curves to this file.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Measure error rates on a data set, with one threshold for all writers."""
    from edgesig.lab import evaluation, summary
    from edgesig.lab.methods.method import open_method
    from edgesig.lab.report import page

    own = {name: path for name, path in [("models", models), ("calibration", calibration)] if path}
    if own and method != "edgesig":
        raise InputError(f"--{next(iter(own))} is for edgesig's own verifier, not for {method}")
    if cheap_screen and photos:
        raise InputError("--cheap-screen is for pen data and --photos for scans; give one")
    degraded: evaluation.Degraded = (
        "a cheap screen" if cheap_screen else "photos" if photos else None
    )
    if report:
        _check_report(report)
    chosen = open_method(method, **own)
    protocol = chosen.paper if paper else chosen.protocol
    if protocol is None:
        raise InputError(f"{method} has no paper's protocol; leave out --paper")
    if references is not None:
        protocol = replace(protocol, references=references)
    if draws is not None:
        protocol = replace(protocol, draws=draws, first=protocol.first or not draws)

    prepared = evaluation.prepare(
        chosen, data, degraded=degraded, limit=protocol.writers, unseen=unseen
    )
    result = evaluation.evaluate(chosen, prepared, protocol)
    name = prepared[0].dataset
    figures = summary.summarise(result, method, name, degraded=degraded, note=chosen.note)
    if report:
        write_private(report, page(result, figures).encode(), overwrite=True)
    if json:
        print_json(figures)
        return
    print(summary.headline(figures), *figures.notes, sep="\n")
    for title, table in summary.tables(figures).items():
        print(f"\n{title}")
        print_table(*table)
    if report:
        print(f"\nWrote {report}")


def _check_report(path: Path) -> None:
    """Refuse a bad name before the long work, and never write over a data set or a signature."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"--report needs the name of an HTML file, such as report.html: {path}")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
