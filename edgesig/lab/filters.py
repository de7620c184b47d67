"""Build the scattering filters with kymatio, so that the product needs only their taps."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from kymatio.scattering2d.filter_bank import filter_bank
from kymatio.scattering2d.frontend.numpy_frontend import ScatteringNumPy2D

from edgesig.matching.scattering import ANGLES, FILTERS_FILE, HEIGHT, PADDED, REACH, WIDTH, Image


def kymatio_transform() -> Callable[[Image], Image]:
    """The reference that our transform is tested and timed against."""
    return ScatteringNumPy2D(J=2, shape=(HEIGHT, WIDTH), L=ANGLES)


def write_filters(folder: Path) -> None:
    """Save the wavelets' taps, and the low-pass filter's along each axis at each resolution."""
    bank = filter_bank(*PADDED, J=2, L=ANGLES)
    wavelets = np.fft.ifft2([psi["levels"][0].astype(float) for psi in bank["psi"]])
    near = np.arange(-REACH, REACH + 1)
    taps: dict[str, Any] = {"wavelets": wavelets[:, near][:, :, near].astype(np.complex64)}
    for level, spectrum in enumerate(bank["phi"]["levels"]):
        # The low-pass filter is a Gaussian, so it is the product of its two axes.
        taps[f"down{level}"] = np.fft.ifft(spectrum[:, 0]).real
        taps[f"across{level}"] = np.fft.ifft(spectrum[0] / spectrum[0, 0]).real
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / FILTERS_FILE, allow_pickle=False, **taps)
