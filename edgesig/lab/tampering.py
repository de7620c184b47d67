"""What a cheat might do to a stolen sample, and the plain marks that someone might enrol."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO

import numpy as np
from numpy.random import Generator
from PIL import Image

from edgesig.signature import Scan, Signature


def moved(pen: Signature, rng: Generator) -> Signature:
    """Shifted, turned, mirrored, and scaled differently on each axis."""
    turn = np.exp(1j * rng.uniform(0, 2 * np.pi))
    path = (pen.x * rng.uniform(0.5, 2) - 1j * pen.y * rng.uniform(0.5, 2)) * turn + 1000
    return replace(pen, x=path.real, y=path.imag)


def stretched(pen: Signature, rng: Generator) -> Signature:
    return replace(pen, t=pen.t * 2 ** rng.uniform(-1, 1))


def warped(pen: Signature, rng: Generator) -> Signature:
    """With a pace that swings by a fifth either way."""
    swing = rng.integers(1, 4) * np.pi / np.ptp(pen.t)
    return replace(pen, t=pen.t + 0.2 * np.sin(swing * pen.t) / swing)


def paused(pen: Signature, rng: Generator) -> Signature:
    """With other times in the air."""
    drawn = pen.contact[1:] & (np.diff(pen.stroke) == 0)
    steps = np.diff(pen.t) * np.where(drawn, 1, rng.uniform(0.5, 2))
    return replace(pen, t=np.r_[0, steps.cumsum()])


def resampled(pen: Signature, rng: Generator, rate: float) -> Signature:
    """As a touch screen sees it: 300 pixels across the ink, no pressure and no hover."""
    down = pen.contact
    t, stroke = pen.t[down], pen.stroke[down]
    ticks = np.arange(t[0] + rng.random() / rate, t[-1], 1 / rate)
    after = np.searchsorted(t, ticks).clip(1)
    inked = stroke[after] == stroke[after - 1]
    x, y = (np.interp(ticks[inked], t, axis[down]) * 300 / _size(pen) for axis in (pen.x, pen.y))
    return Signature(ticks[inked], x.round(), y.round(), stroke[after[inked]])


def jittered(pen: Signature, rng: Generator, share: float) -> Signature:
    """With noise whose deviation is `share` of the ink's longer side."""
    dx, dy = rng.normal(0, share * _size(pen), (2, len(pen.t)))
    return replace(pen, x=pen.x + dx, y=pen.y + dy)


def _size(pen: Signature) -> float:
    return float(np.ptp(np.concatenate(pen.strokes), axis=0).max())


def rescaled(scan: Scan, rng: Generator, low: float, high: float) -> Scan:
    """Each axis by a factor of its own."""
    width, height = np.rint(scan.pixels.shape[::-1] * rng.uniform(low, high, 2)).astype(int)
    return Scan(np.asarray(Image.fromarray(scan.pixels).resize((width, height))))


def recompressed(scan: Scan, rng: Generator) -> Scan:
    file = BytesIO()
    Image.fromarray(scan.pixels).save(file, "JPEG", quality=int(rng.integers(20, 60)))
    return Scan(np.asarray(Image.open(file)))


def turned(scan: Scan, rng: Generator) -> Scan:
    """Mirrored, and turned by any angle on a larger sheet."""
    paper, angle = int(np.median(scan.pixels)), rng.uniform(0, 360)
    mirror = Image.fromarray(scan.pixels[:, ::-1])
    sheet = mirror.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)
    return Scan(np.asarray(sheet))


PEN_COPIES: dict[str, Callable[[Signature, Generator], Signature]] = {
    "shifted, scaled per axis, turned, mirrored": moved,
    "half to twice as fast": stretched,
    "pauses changed": paused,
    "pace swung by 20%": warped,
    "120 Hz screen": partial(resampled, rate=120),
    "60 Hz screen": partial(resampled, rate=60),
    "40 Hz screen": partial(resampled, rate=40),
    "jitter of 0.5%": partial(jittered, share=0.005),
    "jitter of 1%": partial(jittered, share=0.01),
    "60 Hz, jitter of 0.3%, moved and stretched": lambda pen, rng: stretched(
        moved(jittered(resampled(pen, rng, 60), rng, 0.003), rng), rng
    ),
}
SCAN_COPIES: dict[str, Callable[[Scan, Generator], Scan]] = {
    "shrunk to 50-80%": partial(rescaled, low=0.5, high=0.8),
    "enlarged to 120-200%": partial(rescaled, low=1.2, high=2),
    "JPEG of quality 20-60": recompressed,
    "turned and mirrored": turned,
    "rescaled, then JPEG": lambda scan, rng: recompressed(rescaled(scan, rng, 0.7, 1.4), rng),
}

_ROUND = np.exp(1j * np.linspace(0, 2 * np.pi, 40))
PLAIN_MARKS: dict[str, list[list[complex]]] = {
    "line": [[0, 1]],
    "line gone over": [[0, 1, 0, 1, 0, 1]],
    "arc": [list(_ROUND[:14] / 2)],
    "tick": [[0.5j, 0.3 + 0.9j, 1]],
    "X": [[0, 1 + 1j], [1, 1j]],
    "Z": [[0, 1, 1j, 1 + 1j]],
    "W": [[0, 0.25 + 0.7j, 0.5, 0.75 + 0.7j, 1]],
    "triangle": [[0, 1, 0.5 + 0.8j, 0]],
    "square": [[0, 1, 1 + 1j, 1j, 0]],
    "circle": [list(_ROUND / 2)],
}


def plain_mark(name: str, rng: Generator) -> Signature:
    """One of PLAIN_MARKS by an unsteady hand, at 100 Hz on a pad one unit wide."""
    strokes, points = PLAIN_MARKS[name], int(rng.integers(50, 150))
    progress = (1 - np.cos(np.linspace(0, np.pi, points))) / 2
    path = np.concatenate([np.interp(progress * (len(s) - 1), range(len(s)), s) for s in strokes])
    knots = rng.normal(0, 0.008, 8) + 1j * rng.normal(0, 0.008, 8)
    path = path + np.interp(np.linspace(0, 7, len(path)), range(8), knots)
    path *= rng.uniform(0.1, 0.6) * np.exp(1j * rng.normal(0, 0.2))
    stroke = np.repeat(np.arange(len(strokes), dtype=np.int32), points)
    t = np.arange(len(path)) / 100 + 0.2 * stroke
    return jittered(Signature(t, path.real, path.imag, stroke), rng, 0.002)
