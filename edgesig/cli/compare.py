"""`edgesig compare`: how alike two signatures look."""

from pathlib import Path
from typing import Annotated

import typer

from edgesig.cli.common import JsonFlag, print_json, write_private
from edgesig.errors import InputError, UnusableInkError

app = typer.Typer()


@app.command()
def compare(
    a: Annotated[Path, typer.Argument(help="A scan, a photo or pen data.")],
    b: Annotated[Path, typer.Argument(help="The signature to compare it with.")],
    picture: Annotated[
        Path | None, typer.Option(help="Draw both into this new PNG file, with differences in red.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Say how alike two signatures look, from 0 to 1. To decide who signed, enrol and verify."""
    from edgesig.formats.read import read_signature
    from edgesig.matching.comparison import comparison_png
    from edgesig.matching.render import views
    from edgesig.matching.shape import ShapeModel, similarity

    if picture and picture.suffix.lower() != ".png":
        raise InputError(f"{picture}: the picture is a PNG, so give it a name that ends in .png")
    drawn = []
    for path in (a, b):
        try:
            drawn.append(views(read_signature(path)))
        except UnusableInkError as error:
            raise InputError(f"{path}: {error}") from None
    model = ShapeModel()
    first, second = map(model.describe_images, drawn)
    alike, score = similarity(first, second), model.score(model.enroll([first]), second)
    threshold = model.scan_threshold("standard", 1)
    if picture:
        levelled = [images[0] for images in drawn]
        write_private(picture, comparison_png(levelled, [first.views[0], second.views[0]]))
    if json:
        print_json(
            {"similarity": round(alike, 4), "score": round(score, 3), "threshold": threshold}
        )
        return
    print(f"similarity {alike:.3f}")
    finding = "the details match" if score >= threshold else "the details differ"
    print(f"score      {score:.2f}: {finding} (a match needs {threshold:.2f})")
