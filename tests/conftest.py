import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.register_profile("long", deadline=None, max_examples=5000, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# A background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of real signatures, recordings and the kernel rig."""
    if not os.environ.get("EDGESIG_SHARED"):
        pytest.skip("EDGESIG_SHARED does not name the folder of real data")
    return Path(os.environ["EDGESIG_SHARED"]).resolve()


@pytest.fixture(autouse=True)
def state_dir(tmp_path_factory, monkeypatch):
    """Keep every test away from the store and daemon of the machine that runs it."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("EDGESIG_STATE_DIR", str(folder))
    for name in ("EDGESIG_STORE", "EDGESIG_CONFIG"):
        monkeypatch.delenv(name, raising=False)
    return folder
