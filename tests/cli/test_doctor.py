import asyncio
import json
import math

import pytest

from edgesig.cli.main import run
from edgesig.service import checkup
from firmware_bridge.devices import PenSample
from firmware_bridge.simulators.pad import SimulatedPad
from tests.service.wired import wired


@pytest.fixture
def doctor(tmp_path, capsys):
    def examine(text, *options):
        (tmp_path / "edgesig.toml").write_text(text)
        capsys.readouterr()
        code = run(["doctor", "--json", "-c", str(tmp_path / "edgesig.toml"), *options])
        report = json.loads(capsys.readouterr().out)
        assert code == (0 if report["ok"] else 3)
        return "\n".join("{status} {check}: {text}".format(**c) for c in report["checks"])

    return examine


def test_a_misspelt_option_is_named(doctor):
    report = doctor("[capture]\nquiet_second = 2")
    assert report.startswith("failed configuration")
    assert "did you mean 'quiet_seconds'" in report


def test_one_failure_does_not_hide_the_others(doctor, state_dir):
    (state_dir / "master.key").write_text("lost")
    report = doctor(
        """
        matching.models = "nowhere"
        pad.device = "no such pen"
        imu = { kind = "bno085", port = "/dev/serial/by-id/no-such-imu" }
        gpio = { chip = "no-such-chip", reject = 27 }
        till = { port = "/dev/serial/by-id/no-such-till", key_file = "lost.key" }
        """
    )
    failed = [line.split()[1] for line in report.splitlines() if line.startswith("failed")]
    assert failed == ["models:", "store:", "pad:", "imu:", "gpio:", "till:"]
    assert "no-such-imu is not there: plug it in" in report


def test_it_measures_a_pad_that_is_drawn_on(doctor, monkeypatch):
    class Drawn(SimulatedPad):
        async def run(self, emit):
            line = [PenSample(n / 40, 0.1 + n / 100, 0.2, True) for n in range(40)]
            await asyncio.gather(super().run(emit), self.play(line))

    monkeypatch.setattr(checkup, "open_pad", lambda settings: Drawn(math.inf))
    monkeypatch.setattr(checkup, "unsupported_pads", lambda: ["The STU is not an evdev device"])
    report = doctor("", "--wait", "60")
    assert "warning pad: 40 reports a second" in report
    assert "warning pad: it feels no pressure" in report
    assert "warning pad: The STU is not an evdev device" in report
    assert "failed" not in report


async def test_a_running_daemon_is_asked_about_the_pad_that_it_holds(doctor, state_dir):
    async with wired(state_dir) as shop:
        report = await asyncio.to_thread(doctor, "shadow = true")
        assert "ok pad: 200 reports a second\nok pad: it feels pressure" in report
        assert "warning configuration: shadow mode" in report
        assert "has not read the latest configuration" in report
        shop.pad.unplug()
        assert "failed pad: simulated pad was unplugged" in await asyncio.to_thread(doctor, "")
