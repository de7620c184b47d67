"""Tests marked `guest` need a real kernel. test_launch.py runs them all in one virtual machine."""

from pathlib import Path

# Both must hold, so that these tests never install anything on a real machine, or drive its pins.
IN_GUEST = all(map(Path.exists, [Path("/run/rig/job"), Path("/sys/kernel/config/gpio-sim/pi")]))


def pytest_configure(config):
    config.addinivalue_line("markers", "guest: runs only inside the rig's virtual machine")


def pytest_collection_modifyitems(items):
    if not IN_GUEST:
        items[:] = [item for item in items if not item.get_closest_marker("guest")]
        # The guest takes as long as all other tests together, so it starts first.
        items.sort(key=lambda item: item.path.name != "test_launch.py")
