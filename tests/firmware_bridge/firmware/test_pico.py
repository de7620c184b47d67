import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import firmware_bridge
from firmware_bridge.imus.csv_lines import CsvParser
from firmware_bridge.imus.settings import ImuSettings
from tests.firmware_bridge.imus.sensors import number

FIRMWARE = Path(firmware_bridge.__file__).parent / "firmware/pico_mpu6050.py"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "edgesig-micropython")


def run(address, fault):
    """What the daemon reads, with default settings, from four simulated seconds."""
    micropython = shutil.which("micropython") or shutil.which("micropython", path=CACHE)
    if not micropython:
        pytest.skip("no micropython: run tests/firmware_bridge/firmware/setup")
    command = [micropython, Path(__file__).with_name("board.py"), FIRMWARE, str(address), fault]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60).stdout
    readings = CsvParser(ImuSettings(kind="csv", port="")).feed(printed)
    assert all(r.values[1:] == pytest.approx((0, -1, 100, 0, -250)) for r in readings)
    return printed, [number(reading) for reading in readings]


@pytest.mark.parametrize("address", [0x68, 0x69])
def test_every_sample_is_printed_once_at_100_hz(address):
    _, numbers = run(address, "none")
    assert numbers[0] < 20
    assert numbers == list(range(numbers[0], 400))


@pytest.mark.parametrize("fault", ["brown-out", "loose wire"])
def test_a_lost_sensor_is_started_again(fault):
    printed, numbers = run(0x68, fault)
    assert b"\n# " in printed
    assert sum(b != a + 1 for a, b in itertools.pairwise(numbers)) == 1
    assert numbers[-100:] == list(range(300, 400))
