import os

import pytest

from edgesig.errors import FaultError
from edgesig.matching.onnx_model import load_model


@pytest.mark.parametrize("content", [None, b"", b"not a network"])
def test_a_missing_or_corrupt_model_is_a_fault_that_names_it(tmp_path, content):
    path = tmp_path / "broken.onnx"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(FaultError, match=r"broken\.onnx"):
        load_model(path)


def test_telemetry_is_off():
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
