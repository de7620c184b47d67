"""The far side of the guest's simulated GPIO chip."""

import time
from pathlib import Path

CHIP = Path("/sys/bus/gpio/devices/gpiochip0")


def level(pin):
    return int((CHIP / f"sim_gpio{pin}/value").read_text())


def pull(pin, way):
    (CHIP / f"sim_gpio{pin}/pull").write_text(f"pull-{way}")


def wait_for(condition, what, patience=120):
    """Returns the seconds that it took."""
    began = time.monotonic()
    while not condition():
        assert time.monotonic() < began + patience, f"timed out waiting for {what}"
        time.sleep(0.05)
    return time.monotonic() - began
