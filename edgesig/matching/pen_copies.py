"""How closely one piece of pen data can be laid on another.

Each is reduced to three tracks of equally spaced points. One is spaced in time, and survives coarse
resampling and jitter. The next is the same without stray dots at the ends, which a slow pad may
miss or a cheat may add. The last is spaced along the ink, and survives tampering with the clock.
"""

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray

from edgesig.signature import Floats, Signature

POINTS = 128
# Each track has x, y, and the share of each point that is in contact.
OUTLINE = np.dtype([("tracks", "<i2", (3, 3, POINTS)), ("seconds_of_ink", "<f4")])
UNIT = 4096  # Tracks are kept as 16-bit fixed-point numbers.
# For each track: the degree of the polynomial by which a copy's pace may differ, and the misfit
# under which it is a copy. Real writers' closest pairs are a little above.
DEGREES = (2, 2, 7)
LIMITS = (0.026, 0.026, 0.016)
# Longer ink has finer detail, and more samples to average noise over, so its limits tighten.
LONG_SECONDS = 4.0
DOT = 0.035  # Of the time in contact.
SHORT_LIST = 2
HOPELESS = 0.45  # A first estimate of the misfit above this never refines to a copy's.

_GRID = np.arange(POINTS, dtype=float)
_FINE = (np.arange(8 * POINTS) + 0.5) / (8 * POINTS)
_BLUR = np.exp(-0.5 * ((_FINE * POINTS - 0.5 - _GRID[:, None]) / 0.8) ** 2)
_BLUR /= _BLUR.sum(axis=1, keepdims=True)
_PACES = legvander(np.linspace(-1, 1, POINTS), max(DEGREES))
# Resampling clips the first and last moments of the ink.
_TRUST = np.where((_GRID < 2) | (_GRID >= POINTS - 2), 0.1, 1.0)


def outline(signature: Signature) -> NDArray[np.void]:
    down = signature.contact
    t, stroke = signature.t[down], signature.stroke[down]
    if len(t) < 2:
        return np.zeros((), OUTLINE)
    points = np.column_stack([signature.x[down], signature.y[down]])
    points -= points.mean(axis=0)
    inked = np.r_[0, np.cumsum(np.diff(t) * (np.diff(stroke) == 0))]
    core = _without_end_dots(inked, stroke)
    tracks = np.stack(
        [
            _track(t, points, stroke),
            _track(t[core], points[core], stroke[core]),
            _track(_travelled(inked, points, stroke), points, stroke),
        ]
    )
    tracks[..., :2] -= tracks[..., :2].mean(axis=1, keepdims=True)
    tracks[..., :2] *= 7 / (np.abs(tracks[..., :2]).max() or 1)
    return np.array((np.rint(tracks * UNIT).transpose(0, 2, 1), inked[-1]), OUTLINE)


def distance(new: np.void, earlier: NDArray[np.void]) -> float:
    """The misfit with the closest earlier outline, as a multiple of the limit for a copy."""
    seconds = earlier["seconds_of_ink"]
    strictness = (seconds / LONG_SECONDS).clip(1) ** 0.5
    best = np.inf
    for number, (degree, limit) in enumerate(zip(DEGREES, LIMITS, strict=True)):
        track, others = new["tracks"][number].T / UNIT, earlier["tracks"][:, number]
        rough = _rough_misfits(track, others)
        for candidate in np.argsort(rough)[:SHORT_LIST]:
            if rough[candidate] < HOPELESS:
                misfit = _misfit(track, others[candidate].T / UNIT, degree)
                best = min(best, misfit * float(strictness[candidate]) / limit)
    return best


def _without_end_dots(inked: Floats, stroke: NDArray[np.int32]) -> slice:
    edges = np.r_[0, np.flatnonzero(np.diff(stroke)) + 1, len(stroke)]
    first, last = np.searchsorted(inked, [DOT * inked[-1], (1 - DOT) * inked[-1]])
    return slice(edges[edges <= first][-1], max(2, edges[edges > last][0]))


def _track(clock: Floats, points: Floats, stroke: NDArray[np.int32]) -> Floats:
    ticks = clock[0] + _FINE * (clock[-1] - clock[0])
    after = np.searchsorted(clock, ticks).clip(1, len(clock) - 1)
    inked = stroke[after] == stroke[after - 1]
    return _BLUR @ np.column_stack([_resample(ticks, clock, points), inked])


def _resample(at: Floats, clock: Floats, values: Floats) -> Floats:
    return np.column_stack([np.interp(at, clock, column) for column in values.T])


def _travelled(inked: Floats, points: Floats, stroke: NDArray[np.int32]) -> Floats:
    """Distance along the smoothed path, in a frame that no scaling of either axis changes."""
    reach = inked[-1] / 150
    # On this clock strokes lie too far apart for the smoothing to join them.
    clock = inked + np.r_[0, np.cumsum(np.diff(stroke) != 0)] * 1e3 * reach
    lags = np.linspace(-reach, reach, 7)
    smooth = np.mean([_resample(clock + lag, clock, points) for lag in lags], axis=0)
    steps = np.diff(smooth, axis=0)
    lengths = np.hypot(*steps.T)
    for _ in range(3):
        if not lengths.any():
            break
        spread = np.cov(smooth.T, aweights=np.r_[lengths, 0] + np.r_[0, lengths], bias=True)
        metric = np.linalg.inv(spread / np.trace(spread) + 1e-4 * np.eye(2))
        lengths = np.sqrt(((steps @ metric) * steps).sum(axis=1))
    return np.r_[0, np.cumsum(lengths)]


def _rough_misfits(track: Floats, earlier: NDArray[np.int16]) -> NDArray[np.float32]:
    """Every earlier track's misfit at once, with the change of pace taken to first order."""
    velocity = np.gradient(track[:, :2], axis=0)
    paced = (velocity[:, :, None] * _PACES[:, None, :3]).reshape(POINTS, -1)
    basis = np.linalg.qr(np.column_stack([np.ones(POINTS), track[:, :2], paced])).Q
    axes = earlier[:, :2].astype(np.float32)
    explained = (axes.reshape(-1, POINTS) @ basis.astype(np.float32)).reshape(len(axes), -1)
    share = np.einsum("ni,ni->n", explained, explained) / (np.einsum("nap,nap->n", axes, axes) + 1)
    return np.sqrt(np.abs(1 - share))


def _misfit(track: Floats, earlier: Floats, degree: int) -> float:
    """The mean gap, over the earlier ink's radius, after the best affine map and change of pace.

    Gauss-Newton on the pace. The second derivative takes up the blur that resampling adds.
    """
    velocity = np.gradient(track[:, :2], axis=0)
    columns = np.column_stack([track, velocity, np.gradient(velocity, axis=0)])
    target, paces, at = earlier[:, :2], _PACES[:, : degree + 1], _GRID
    for _ in range(4):
        moved = _resample(at, _GRID, columns)
        inside = (at > -0.5) & (at < POINTS - 0.5)
        weight = (np.minimum(moved[:, 2], earlier[:, 2]) ** 4 * inside + 1e-3) * _TRUST
        affine = np.column_stack([moved[:, :2], np.ones(POINTS)])
        solver = _solver(affine, weight)
        turn = (solver @ target)[:2]
        slopes = (moved[:, 3:5] @ turn)[:, :, None] * paces[:, None]
        wanted = np.dstack([target, moved[:, 5:] @ turn, slopes]).reshape(POINTS, -1)
        # What the affine map cannot account for, of the target and of each way to change.
        left = (wanted - affine @ (solver @ wanted)).reshape(2 * POINTS, -1)
        change = _solver(left[:, 1:], np.repeat(weight, 2)) @ left[:, 0]
        at = at + paces @ change[1:]
    gaps = np.hypot(*(left[:, 0] - left[:, 1] * change[0]).reshape(POINTS, 2).T)
    across, along = np.linalg.eigvalsh(np.cov(target.T, aweights=weight, bias=True)).clip(0)
    # Any long word can be squashed onto a line, so very flat ink is measured by its thickness.
    radius = min(np.sqrt(across + along), 15 * np.sqrt(across))
    return float(np.average(gaps, weights=weight) / radius) if radius > 1e-6 else np.inf


def _solver(columns: Floats, weight: Floats) -> Floats:
    """The matrix that gives weighted least-squares coefficients for these columns."""
    weighted = columns.T * weight
    return np.linalg.inv(weighted @ columns + 1e-9 * np.eye(len(weighted))) @ weighted
