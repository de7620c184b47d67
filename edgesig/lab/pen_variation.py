"""Variations on real pen data: another day, another pad, and mock forgeries."""

import numpy as np

from edgesig.signature import Floats, Signature


def another_day(signature: Signature, rng: np.random.Generator, strength: float = 1) -> Signature:
    """The same hand with a slowly wandering tempo, size and direction, and another slant."""
    kept = signature.contact
    t = signature.t[kept] - signature.t[kept][0]

    def wander(spread: float, period: float = 0.25) -> Floats:
        knots = rng.normal(0, spread * strength, int(t[-1] / period) + 3)
        return np.interp(t / period + rng.random(), np.arange(len(knots)), knots)

    tempo, tilt, stretch, slant, firmness = rng.normal(0, strength, 5) * [
        0.06,
        0.07,
        0.1,
        0.08,
        0.2,
    ]
    times = np.cumsum(np.diff(t, prepend=0) * np.exp(tempo + wander(0.1)))
    points = signature.x[kept] + 1j * signature.y[kept]
    moves = np.diff(points, prepend=points[0]) * np.exp(wander(0.07) + 1j * (tilt + wander(0.05)))
    points = np.cumsum(moves)
    x = points.real * np.exp(stretch) + slant * points.imag
    pressure = signature.pressure
    if pressure is not None:
        share = pressure[kept].clip(0) / (np.abs(pressure).max() + 1e-9)
        pressure = share ** np.exp(firmness) * np.exp(wander(0.05, 0.5))
    return Signature(times, x, points.imag, signature.stroke[kept], pressure)


def on_screen(signature: Signature, rng: np.random.Generator) -> Signature:
    """As a touch screen might see it: 40 to 120 Hz, coarse and shaky pixels, late time stamps."""
    period = 1 / rng.uniform(40, 120)
    pixel = np.ptp(signature.x[signature.contact]) / rng.uniform(150, 600) + 1e-9
    columns = []
    for number, indices in enumerate(signature.stroke_indices()):
        t = signature.t[indices]
        ticks = np.arange(t[0] + min(rng.uniform(0, period), np.ptp(t)), t[-1] + 1e-6, period)
        x, y = (np.interp(ticks, t, axis[indices]) for axis in (signature.x, signature.y))
        columns.append([ticks, x, y, np.full(len(ticks), number)])
    t, x, y, stroke = np.concatenate(columns, axis=1)
    x, y = np.round(np.array([x, y]) / pixel + rng.normal(0, rng.uniform(0, 0.5), (2, len(t))))
    return Signature(np.sort(t + rng.uniform(0, 0.003, len(t))), x, y, stroke)


def mock_forgery(signature: Signature, rng: np.random.Generator) -> Signature:
    """Nearly the same ink, in a rhythm that is not the writer's and is usually slower."""
    copy = another_day(signature, rng, strength=2.5)
    slower = copy.t * np.exp(rng.uniform(0, 0.5))
    return Signature(slower, copy.x, copy.y, copy.stroke, copy.pressure)
