"""Write a sample as JSON, CSV, SVG or PNG."""

from typing import Literal, TypeAlias

from edgesig.formats.drawing import draw
from edgesig.formats.image import write_image
from edgesig.formats.named_columns import write_csv
from edgesig.formats.native import write_native
from edgesig.formats.svg import write_svg
from edgesig.signature import Sample, Scan

Kind: TypeAlias = Literal["json", "csv", "svg", "png"]


def write_signature(sample: Sample, kind: Kind) -> bytes:
    """JSON keeps everything, CSV all but motion; SVG and PNG keep only how the ink looks."""
    if kind == "png":
        return write_image(sample.pixels if isinstance(sample, Scan) else draw(sample.strokes))
    if kind == "svg":
        return write_svg(sample)
    return {"json": write_native, "csv": write_csv}[kind](sample)
