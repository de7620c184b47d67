"""`edgesig inspect` and `edgesig convert`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast, get_args

import typer

from edgesig.cli.common import JsonFlag, print_json, write_private
from edgesig.errors import InputError, UnusableInkError

if TYPE_CHECKING:
    from edgesig.signature import Sample

app = typer.Typer()
FileArgument = Annotated[Path, typer.Argument(help="A signature in any format that edgesig reads.")]


@app.command()
def inspect(file: FileArgument, json: JsonFlag = False) -> None:
    """Show what is read from a file, and whether it could be enrolled."""
    from edgesig.formats.read import read_signature

    facts = _facts(read_signature(file))
    if json:
        print_json(facts)
        return
    for name, value in facts.items():
        if value is not None:
            shown = ("yes" if value else "no") if isinstance(value, bool) else value
            print(f"{name.replace('_', ' '):<14}{shown}")


@app.command()
def convert(
    file: FileArgument,
    output: Annotated[Path, typer.Argument(help="A name ending in .json, .csv, .svg or .png.")],
    force: Annotated[bool, typer.Option("--force", help="Replace OUTPUT if it exists.")] = False,
) -> None:
    """Write a signature as JSON (everything), CSV (the points), or SVG or PNG (its look)."""
    from edgesig.formats.read import read_signature
    from edgesig.formats.write import Kind, write_signature

    kind = output.suffix.lower().removeprefix(".")
    if kind not in get_args(Kind):
        raise InputError(f"{output}: the name must end in .json, .csv, .svg or .png")
    sample = read_signature(file)
    if output.exists() and output.samefile(file):
        raise InputError(f"{output} is the file being read: choose another name")
    if output.exists() and not force:
        raise InputError(f"{output} exists already: choose another name, or pass --force")
    write_private(output, write_signature(sample, cast(Kind, kind)), overwrite=force)


def _facts(sample: "Sample") -> dict[str, Any]:
    import numpy as np

    from edgesig.matching.quality import check_enrollable
    from edgesig.signature import Scan

    strokes = sample.strokes or []
    facts: dict[str, Any] = {
        "kind": "scan" if isinstance(sample, Scan) else "pen",
        "strokes": len(strokes),
        "points": sum(map(len, strokes)),
    }
    if strokes:
        facts["width"], facts["height"] = np.ptp(np.concatenate(strokes), axis=0).round(4).tolist()
    elif isinstance(sample, Scan) and sample.strokes is None:
        facts["height"], facts["width"] = sample.pixels.shape
    if not isinstance(sample, Scan):
        steps = np.diff(sample.t)
        facts |= {
            "seconds": round(sample.duration, 3),
            "rate_hz": round(1 / np.median(steps[steps > 1e-6])) if (steps > 1e-6).any() else None,
            "hover_points": len(sample.t) - facts["points"],
            "pressure": sample.pressure is not None,
            "tilt": sample.tilt is not None,
            "motion": sample.motion is not None,
        }
    try:
        check_enrollable(sample)
    except UnusableInkError as error:
        return facts | {"enrollable": False, "problem": str(error)}
    return facts | {"enrollable": True, "problem": None}
