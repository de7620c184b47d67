"""`edgesig train` and `edgesig calibrate`: rebuild the models, or fit thresholds to your data."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from edgesig.cli.common import print_table
from edgesig.errors import InputError

if TYPE_CHECKING:
    from edgesig.lab.accuracy import Table

app = typer.Typer()
LAYOUT = "WRITER/genuine/* and WRITER/forged/*"


@app.command()
def train(
    data: Annotated[list[Path], typer.Argument(help=f"Folders or zips of {LAYOUT}.")],
    output: Annotated[Path, typer.Option(help="The folder of models to write.")] = Path("models"),
    hold_out: Annotated[
        Path | None,
        typer.Option(
            help="Pen data to measure on and never learn from. Adds the slower figures: "
            "each collection left out in turn, other pads, and scribbles."
        ),
    ] = None,
    only: Annotated[
        Literal["pen", "shape"] | None,
        typer.Option(help="Train one branch, and keep the other's files."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    steps: Annotated[
        int | None, typer.Option(min=10, help="Training steps, in place of each network's own.")
    ] = None,
) -> None:
    """Rebuild the models from pen data, scans and IMU recordings, and cross-validate them."""
    try:
        from edgesig.lab.rebuild import rebuild
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}: pip install 'edgesig[lab]'") from error

    for table in rebuild(data, output, hold_out=hold_out, only=only, seed=seed, steps=steps):
        _show(table)
    print(f"Wrote {output}. To use it, name it as `models` under [matching] in the configuration.")


@app.command()
def calibrate(
    data: Annotated[Path, typer.Argument(help=f"A folder or zip of {LAYOUT}.")],
    output: Annotated[Path, typer.Option(help="A new JSON file.")] = Path("calibration.json"),
    mount: Annotated[
        Literal["pen", "pad"], typer.Option(help="Where the IMU was, if the data has motion.")
    ] = "pen",
    models: Annotated[Path | None, typer.Option(help="A folder from `edgesig train`.")] = None,
) -> None:
    """Fit the three thresholds, and the IMU's limits, to your own signers and pads."""
    from edgesig.lab import site_calibration
    from edgesig.lab.provenance import record_training
    from edgesig.matching.onnx_model import MODELS

    if output.exists():
        raise InputError(f"{output} exists already: choose another --output, or remove it")
    if not output.parent.is_dir():
        raise InputError(f"cannot write {output}: there is no folder {output.parent}")
    calibration, writers, table, notes = site_calibration.calibrate(data, models or MODELS, mount)
    try:
        output.write_bytes(calibration.encode())
        record_training(output, writers)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error
    _show(table)
    print(*notes, sep="\n")
    print(f"Wrote {output}. To use it, name it as `calibration` under [matching].")


def _show(table: "Table") -> None:
    print(table.title)
    print_table(table.columns, table.rows)
    print()
