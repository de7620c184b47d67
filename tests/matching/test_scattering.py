from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from edgesig.errors import FaultError
from edgesig.lab.filters import kymatio_transform
from edgesig.matching.onnx_model import MODELS
from edgesig.matching.render import render
from edgesig.matching.scattering import FILTERS_FILE, Scattering
from tests.formats.inks import signed

NOISE = np.random.default_rng(0).random((180, 300), np.float32)


def only_rows(image, top, bottom):
    kept = np.zeros_like(image)
    kept[top:bottom] = image[top:bottom]
    return kept


IMAGES = {
    "a signature": render(signed()),
    "blank": 0 * NOISE,
    "noise": NOISE,
    "black and white noise": NOISE.round(),
    "the fullest short band": only_rows(NOISE.round(), 40, 140),
    "one row more": only_rows(NOISE.round(), 40, 141),
    "a solid band": only_rows(np.ones_like(NOISE), 41, 140),
    "stripes": only_rows(np.indices(NOISE.shape, np.float32)[0] // 2 % 2, 40, 140),
    "ink that wraps at the top": only_rows(NOISE, 0, 30),
    "ink that wraps at the bottom": only_rows(NOISE, 171, 180),
}


@pytest.fixture(scope="module")
def kymatio():
    return kymatio_transform()


@pytest.mark.parametrize("name", IMAGES)
def test_equals_kymatio(kymatio, name):
    ours = Scattering()(IMAGES[name])
    assert ours.shape == (81, 45, 75)
    assert np.abs(ours - kymatio(IMAGES[name])).max() < 3e-6


def test_threads_may_share_it():
    scattering, images = Scattering(), list(IMAGES.values())[:5]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(scattering, images))
    assert np.array_equal(together, [scattering(image) for image in images])


@pytest.mark.parametrize("kept", [0, 100, -100])
def test_damaged_filters_are_a_fault(tmp_path, kept):
    (tmp_path / FILTERS_FILE).write_bytes((MODELS / FILTERS_FILE).read_bytes()[:kept])
    with pytest.raises(FaultError, match=FILTERS_FILE):
        Scattering(tmp_path)
