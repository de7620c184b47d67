"""The 2-D scattering transform (J=2, L=8) of a 180x300 image, equal to kymatio's within 1e-5.

It differs from kymatio's in how it works, not in what it gives:

- Only the band of rows within the filters' reach of any ink is transformed. Its height is chosen
  to suit the FFT, which kymatio's 188 = 4 x 47 rows do not.
- Filtering and subsampling by two are one pass over the spectrum.
- Each low-pass filter, with its subsampling and cropping, is two small matrix products.
- Batches are in single precision and small enough to stay in the cache.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy import fft
from numpy.typing import NDArray

from edgesig.errors import FaultError
from edgesig.matching.onnx_model import MODELS

Image: TypeAlias = NDArray[np.float32]
Spectra: TypeAlias = NDArray[Any]  # complex64, which NumPy's stubs do not know its FFT to keep.

FILTERS_FILE = "scattering.npz"
HEIGHT, WIDTH = 180, 300
ANGLES = 8
PATHS = 1 + 2 * ANGLES + ANGLES**2
STRIDE = 4  # Pixels to one output sample, and the width of the mirrored border.
PADDED = (HEIGHT + 2 * STRIDE, WIDTH + 2 * STRIDE)
REACH = 16  # Pixels from a wavelet's centre to its last tap.
HALO = 14  # Blank rows beside the ink. What spreads further is well under the tolerance.
FAINT = 1e-7  # Output rows that only low-pass taps this small reach are left at zero.
BANDS = (128, 216)  # Rows: enough for ink as `render` places it, and for any image.


@dataclass(frozen=True)
class _Spectra:
    """The wavelets in one band's frequencies, each value twice to scale complex numbers."""

    fine: Image  # (angles, rows, 2 * columns)
    coarse: Image  # (4, angles, values): the quarters that subsampling by two adds up.


class Scattering:
    """Call it with an image. It keeps no state between calls, so threads may share it."""

    def __init__(self, folder: Path = MODELS) -> None:
        path = folder / FILTERS_FILE
        try:
            with path.open("rb") as file, np.load(file) as taps:
                self._wavelets = taps["wavelets"]
                self._down = [_smoother(taps[f"down{level}"], level) for level in (0, 1)]
                self._across = [
                    _smoother(taps[f"across{level}"], level).T.copy() for level in (0, 1)
                ]
            self._spectra = {BANDS[0]: _spectra(self._wavelets, BANDS[0])}
        except Exception as error:  # A damaged archive fails in zipfile, NumPy or the parser.
            raise FaultError(f"cannot load {path}: {error}. Reinstall edgesig.") from error

    def __call__(self, image: Image) -> Image:
        """(81, 45, 75) coefficients in kymatio's order: 1 average, 16 first and 64 second order."""
        padded = np.pad(np.asarray(image, np.float32), STRIDE, mode="reflect")
        rows = _band(padded)
        if len(rows) not in self._spectra:
            self._spectra[len(rows)] = _spectra(self._wavelets, len(rows))
        wavelets = self._spectra[len(rows)]
        # kymatio's convolutions wrap around, so the band does. A row seen twice counts once.
        counts = ((rows >= 0) & (rows < PADDED[0])) | (len(rows) <= PADDED[0])
        rows %= PADDED[0]
        down = self._down[0][:, rows] * counts
        down_half = self._down[1][:, rows[::2] // 2] * counts[::2]
        band = padded[rows]

        out = np.zeros((PATHS, HEIGHT // STRIDE, WIDTH // STRIDE), np.float32)
        reached = np.flatnonzero(down.max(axis=1) > FAINT)
        near = slice(reached[0], reached[-1] + 1)
        coarse_out = out[1 + ANGLES :].reshape(1 + ANGLES, ANGLES, *out.shape[1:])
        # Reused for every wavelet, so that they stay in the cache.
        quarters = np.empty((2, 2, len(rows) // 2, PADDED[1] // 2), np.complex64)
        folded = np.empty((ANGLES, *quarters.shape[2:]), np.complex64)
        source = quarters.view(np.float32).reshape(4, -1)
        target = folded.view(np.float32).reshape(ANGLES, -1)

        def descend(parent: Image, path: int) -> None:
            """Smooth an image into its own path, and its coarse edges into the paths below."""
            np.matmul(down[near] @ parent, self._across[0], out=out[path, near])
            _fill_quarters(quarters, fft.rfft2(parent, norm="forward"))
            np.einsum("ak,afk->fk", source, wavelets.coarse, out=target)
            np.matmul(down_half @ _modulus(folded), self._across[1], out=coarse_out[path])

        descend(band, 0)
        spectrum = quarters.swapaxes(1, 2).reshape(band.shape).view(np.float32)  # The band's own.
        for angle, wavelet in enumerate(wavelets.fine):
            descend(_modulus((spectrum * wavelet).view(np.complex64)), 1 + angle)
        return out


def _fill_quarters(quarters: Spectra, half: Spectra) -> None:
    """Lay out a real image's whole spectrum, whose right half mirrors its left."""
    rows = len(half) // 2
    quarters[:, 0] = half[:, :-1].reshape(2, rows, -1)
    quarters[0, 1, 0] = half[0, :0:-1]
    quarters[0, 1, 1:] = half[:rows:-1, :0:-1]
    quarters[1, 1] = half[rows:0:-1, :0:-1]
    np.conjugate(quarters[:, 1], out=quarters[:, 1])


def _band(padded: Image) -> NDArray[np.intp]:
    """The rows to transform, starting on an even one. They may run past either end."""
    inked = np.flatnonzero(padded.any(axis=1))
    top, bottom = (inked[0] // 2 * 2, inked[-1] + 1) if len(inked) else (0, 0)
    if bottom - top + 2 * HALO <= BANDS[0]:
        return top - HALO + np.arange(BANDS[0])
    return np.arange(BANDS[1]) - HALO


def _modulus(spectra: Spectra) -> Image:
    return np.abs(fft.ifft(fft.ifft(spectra, out=spectra), axis=-2, out=spectra))


def _spectra(wavelets: NDArray[np.complex64], rows: int) -> _Spectra:
    near = np.arange(-REACH, REACH + 1)
    placed: Spectra = np.zeros((len(wavelets), rows, PADDED[1]), np.complex64)
    placed[:, near[:, None], near] = wavelets
    spectra: NDArray[Any] = fft.fft2(placed, norm="forward", out=placed).real.repeat(2, axis=-1)
    # NumPy stays in single precision only when it scales, so both directions do. This undoes it.
    spectra *= (rows * PADDED[1]) ** 2
    spectra[ANGLES:] /= 4
    quarters = spectra[ANGLES:].reshape(ANGLES, 2, rows // 2, 2, -1).transpose(1, 3, 0, 2, 4)
    return _Spectra(spectra[:ANGLES].copy(), quarters.reshape(4, ANGLES, -1))


def _smoother(taps: NDArray[np.float64], level: int) -> Image:
    """The matrix that filters one axis, subsamples it and drops the border."""
    centres = np.arange(0, len(taps), STRIDE >> level)[1:-1]
    return taps[centres[:, None] - np.arange(len(taps))].astype(np.float32)
