import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from edgesig.signature import Motion, Scan, Signature
from edgesig.store.samples import decode_sample, encode_receipt, encode_sample


def numbers(*shape):
    return arrays(np.float64, shape, elements=st.floats(-100, 100))


@st.composite
def signatures(draw):
    n = draw(st.integers(0, 12))
    motion = st.builds(Motion, numbers(3), numbers(3, 6))
    return Signature(
        np.sort(draw(numbers(n))),
        draw(numbers(n)),
        draw(numbers(n)),
        draw(arrays(np.int32, n, elements=st.integers(-1, 3))),
        *(draw(st.none() | optional) for optional in (numbers(n), numbers(n, 2), motion)),
    )


def plain(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, list):
        return [plain(each) for each in value]
    return value and {name: plain(each) for name, each in vars(value).items()}


scans = st.builds(
    Scan,
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2)).map(np.transpose),
    st.none() | st.lists(numbers(4, 2), max_size=2),
)


@given(signatures() | scans)
def test_a_sample_comes_back_bit_for_bit(sample):
    assert plain(decode_sample(encode_sample(sample))) == plain(sample)


def test_a_receipt_keeps_the_ink_and_its_timing_and_no_more():
    t, far = 1.8e9 + np.array([0, 0.01, 0.02, 0.03]), 1e9 + np.array([0, 1, 2, 3.5])
    kept = decode_sample(encode_receipt(Signature(t, far, far, [0, -1, 1, 1], np.ones(4))))
    assert kept.t == pytest.approx([0, 0.02, 0.03], abs=1e-6)
    assert (list(kept.x), list(kept.stroke), kept.pressure) == ([0, 2, 3.5], [0, 1, 1], None)
