"""How closely the ink of one scan can be laid on another's.

Whitening the ink's positions undoes every affine map but a turn or a flip. Kept as rings of
angular harmonics, an outline is then tried at all turns by one Fourier transform.
"""

import numpy as np
from numpy.typing import NDArray

from edgesig.matching.scans import binarise
from edgesig.signature import Scan

RINGS, HARMONICS = 24, 32
OUTLINE = np.dtype([("rings", "<i2", (RINGS, HARMONICS, 2))])  # Real and imaginary parts.
UNIT = 32767
LIMIT = 0.14  # One minus the correlation, under which a scan is a copy.
SHORT_LIST = 16
RADIUS = 3.0  # In standard deviations of the ink.
FINE_RINGS, ANGLES = 96, 256

_RADII = (np.arange(RINGS)[:, None] + 0.5) * RADIUS / RINGS
_FINE_RADII = (np.arange(FINE_RINGS) + 0.5) * RADIUS / FINE_RINGS


def outline(scan: Scan) -> NDArray[np.void]:
    ink = np.argwhere(binarise(scan)).astype(float)
    ink -= ink.mean(axis=0)
    variances, axes = np.linalg.eigh(ink.T @ ink / len(ink))
    x, y = (ink @ axes / np.sqrt(variances + 0.1)).T
    ring = (np.hypot(x, y) / RADIUS * FINE_RINGS).astype(int)
    angle = np.rint(np.arctan2(y, x) / (2 * np.pi) * ANGLES).astype(int) % ANGLES
    cells = FINE_RINGS * ANGLES
    counts = np.bincount(ring * ANGLES + angle, minlength=cells)[:cells].reshape(-1, ANGLES)
    harmonics = np.fft.rfft(counts)[:, :HARMONICS]
    # All of a writer's signatures share their broad shape; only copies share each stroke's place.
    detail = _blurred(harmonics, 0.07) - _blurred(harmonics, 0.25)
    detail[:, 0] /= np.sqrt(2)  # The other harmonics each stand for a pair.
    detail *= UNIT / np.linalg.norm(detail)
    return np.array((np.rint(np.dstack([detail.real, detail.imag])),), OUTLINE)


def distance(new: np.void, earlier: NDArray[np.void]) -> float:
    """The misfit with the closest earlier outline, as a multiple of the limit for a copy."""
    rings, others = (
        part["rings"].astype(np.float32).view(np.complex64)[..., 0] for part in (new, earlier)
    )
    # The harmonics' sizes are the same at every turn, which picks the likely ones cheaply.
    likeness = np.abs(others).reshape(len(others), -1) @ np.abs(rings).ravel()
    likely = others[np.argsort(likeness)[-SHORT_LIST:]]
    products = np.einsum("frh,nrh->fnh", np.stack([rings.conj(), rings]), likely)
    correlation = np.fft.fft(products, ANGLES).real.max() / UNIT**2
    return float(1 - correlation) / LIMIT


def _blurred(harmonics: NDArray[np.complex128], width: float) -> NDArray[np.complex128]:
    across = np.exp(-0.5 * ((_RADII - _FINE_RADII) / width) ** 2) / width
    around = np.exp(-0.5 * (np.arange(HARMONICS) * width / _RADII) ** 2)
    return across @ harmonics * around / np.sqrt(_RADII)
