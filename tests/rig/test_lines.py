"""Real lines, without the daemon."""

import asyncio
import subprocess
import sys

import pytest

from firmware_bridge.devices import DeviceError
from firmware_bridge.gpio.chip import ChipLines, find_chip
from firmware_bridge.gpio.settings import GpioSettings, Input, Output
from tests.rig.pins import level, pull, wait_for

pytestmark = pytest.mark.guest

HOLDER = """
import asyncio
from firmware_bridge.gpio.chip import ChipLines
from firmware_bridge.gpio.settings import GpioSettings, Output
async def main():
    settings, lines = GpioSettings(accept=Output(7, "low"), reject=20), ChipLines()
    with lines.claimed(settings, settings.outputs):
        lines.drive({"accept", "reject"})
        await asyncio.Event().wait()
asyncio.run(main())
"""


@pytest.fixture(autouse=True)
def outside_a_unit(monkeypatch):
    monkeypatch.delenv("RUNTIME_DIRECTORY", raising=False)


async def test_outputs_start_and_end_off_in_either_polarity():
    settings, lines = GpioSettings(accept=Output(7, "low"), reject=20), ChipLines()
    with lines.claimed(settings, settings.outputs):
        assert (level(7), level(20)) == (1, 0)
        lines.drive({"accept", "reject"})
        assert (level(7), level(20)) == (0, 1)
    assert (level(7), level(20)) == (1, 0)


def test_outputs_go_off_after_sigkill_even_without_systemd():
    with subprocess.Popen([sys.executable, "-c", HOLDER]) as holder:
        try:
            wait_for(lambda: (level(7), level(20)) == (0, 1), "the lines to come on")
        finally:
            holder.kill()
    wait_for(lambda: (level(7), level(20)) == (1, 0), "the lines to go off")


async def test_a_bouncing_contact_counts_once_and_only_on_closing():
    settings, lines = GpioSettings(done=12, cancel=Input(13, "high"), debounce=1), ChipLines()
    with lines.claimed(settings, {}):
        for way in ("down", "up", "down", "up", "down"):
            pull(12, way)
        assert await lines.pressed() == "done"
        pull(12, "up")
        await asyncio.sleep(0.2)
        pull(13, "up")
        assert await lines.pressed() == "cancel"


async def test_a_wrong_chip_or_pin_is_named():
    with pytest.raises(DeviceError, match="set `chip` to one of pinctrl-bcm2711"):
        find_chip("pinctrl-rp1")
    with ChipLines().claimed(GpioSettings(done=20), {}):
        for pin, message in ((20, "reject pin 20 is held by 'edgesig'"), (40, "pins are 0 to 27")):
            settings = GpioSettings(reject=pin)
            with (
                pytest.raises(DeviceError, match=message),
                ChipLines().claimed(settings, settings.outputs),
            ):
                pass
