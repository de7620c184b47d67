import pytest

from firmware_bridge import reconnect
from tests.firmware_bridge.bench import Cable


@pytest.fixture
def cable(tmp_path, monkeypatch):
    """A serial cable, not yet plugged in."""
    monkeypatch.setattr(reconnect, "RETRY_SECONDS", 0.02)
    cable = Cable(tmp_path / "port")
    yield cable
    cable.unplug()
