"""Ink as SVG, for receipts and the operator's page."""

from base64 import b64encode
from itertools import groupby

import numpy as np

from edgesig.formats.drawing import PEN, fit
from edgesig.formats.image import write_image
from edgesig.signature import Floats, Sample, Scan, Signature

# Slow to fast. Lightness rises too, so the order survives colour blindness and grey print.
SPEED_COLOURS = ("#1b0c72", "#5801a4", "#8f0da4", "#bd3786", "#dd5e66", "#f2864a", "#f5a81c")
FASTEST = 2.4  # The top of the colour scale, in multiples of the signature's mean speed.


def write_svg(sample: Sample, *, by_speed: bool = False) -> bytes:
    """Black ink, or with `by_speed` from dark blue (slow) to orange (fast) where it has timing."""
    if isinstance(sample, Scan) and sample.strokes is None:
        height, width = sample.pixels.shape
        picture = b64encode(write_image(sample.pixels)).decode()
        body = f'<image width="{width}" height="{height}" href="data:image/png;base64,{picture}"/>'
    else:
        strokes, (width, height) = fit(sample.strokes or [])
        if by_speed and isinstance(sample, Signature):
            paths = _coloured(strokes, [sample.t[points] for points in sample.stroke_indices()])
        else:
            paths = [_path(stroke, "#000") for stroke in strokes]
        body = (
            f'<g fill="none" stroke-width="{PEN}" stroke-linecap="round" stroke-linejoin="round">'
            f"{''.join(paths)}</g>"
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}">{body}</svg>\n'
    ).encode()


def _path(points: Floats, colour: str) -> str:
    # A path of one point is invisible; a line of no length is drawn as a dot.
    first, *rest = (f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<path stroke="{colour}" d="M{first}L{" ".join(rest) or first}"/>'


def _coloured(strokes: list[Floats], times: list[Floats]) -> list[str]:
    travelled = [np.r_[0, np.hypot(*np.diff(stroke, axis=0).T).cumsum()] for stroke in strokes]
    length, seconds = sum(way[-1] for way in travelled), sum(np.ptp(t) for t in times)
    top = FASTEST * length / seconds if length and seconds > 1e-6 else 1.0
    reach = 0.02  # Seconds either side; evens out coarse pixels and repeated timestamps.
    paths = []
    for stroke, way, t in zip(strokes, travelled, times, strict=True):
        middle = (t[1:] + t[:-1]) / 2 if len(t) > 1 else t
        before, after = (np.clip(middle + lag, t[0], t[-1]) for lag in (-reach, reach))
        speed = (np.interp(after, t, way) - np.interp(before, t, way)) / (after - before + 1e-9)
        levels = np.minimum(speed / top * len(SPEED_COLOURS), len(SPEED_COLOURS) - 1)
        start = 0
        for level, run in groupby(levels.astype(int)):
            end = start + len(list(run))
            paths.append(_path(stroke[start : end + 1], SPEED_COLOURS[level]))
            start = end
    return paths
