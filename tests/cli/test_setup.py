import asyncio
import stat
from pathlib import Path

import pytest

from edgesig.cli import setup
from edgesig.cli.main import run
from edgesig.service.config import load_config
from firmware_bridge import port_survey
from firmware_bridge.gpio.settings import Output
from firmware_bridge.imus.settings import ImuSettings
from firmware_bridge.pads.discover import Candidate
from firmware_bridge.till.cable import Cable
from firmware_bridge.till.seal import read_key

PEN = Candidate("/dev/input/event3", 'Pen "6"', "056a:037a", "pen")
SCREEN = Candidate("/dev/input/event1", "Screen", "0000:0000", "touchscreen")


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(setup, "list_pads", lambda: [PEN, SCREEN])
    monkeypatch.setattr(setup, "identity", lambda pad: pad.name)
    monkeypatch.setattr(port_survey, "LINKS", tmp_path / "serial")
    monkeypatch.setenv("EDGESIG_CONFIG", str(tmp_path / "edgesig.toml"))
    return tmp_path / "edgesig.toml"


def test_it_writes_what_it_finds_and_what_it_is_told(path):
    (link := port_survey.LINKS / "by-id/adapter").parent.mkdir(parents=True)
    link.symlink_to("/dev/no-such-port")
    told = ["--till", "/dev/no-such-port", "--key", "--accept", "4", "--active-low", "--web"]
    assert run(["setup", *told]) == 0
    config = load_config()
    assert (config.pad.device, config.till.port, config.imu) == (PEN.name, str(link), None)
    assert (config.gpio.outputs, config.web.port) == ({"accept": Output(4, "low")}, 8470)
    assert len(read_key(config.till.key_file)) == 32
    assert stat.S_IMODE(config.till.key_file.stat().st_mode) == 0o600


async def test_it_finds_an_imu_by_listening_and_leaves_a_quiet_port_alone(path, monkeypatch):
    monkeypatch.setattr(port_survey, "LISTENS", [(115200, 2.0)])
    (links := port_survey.LINKS / "by-id").mkdir(parents=True)
    with Cable() as imu, Cable() as quiet:
        (links / "a-till").symlink_to(quiet.daemon_end)
        (links / "board").symlink_to(imu.daemon_end)
        command = asyncio.create_task(asyncio.to_thread(run, ["setup"]))
        while not command.done():
            imu.inject("T", b"0.3,-0.1,9.78\r\n" * 10)
            await asyncio.sleep(0.01)
    assert (command.result(), load_config().till) == (0, None)
    assert load_config().imu == ImuSettings(
        kind="csv", port=str(links / "board"), columns=("ax", "ay", "az"), accel_unit="m/s2"
    )


def test_running_it_again_only_adds(path):
    mine = b'\xef\xbb\xbf# Mine\r\nshadow = true\r\n[PAD]\r\nkind = "none"'
    path.write_bytes(mine)
    path.chmod(0o644)
    assert run(["setup", "--accept", "17"]) == 0
    assert path.read_bytes().startswith(mine)
    assert (load_config().pad.kind, stat.S_IMODE(path.stat().st_mode)) == ("none", 0o644)
    before = path.read_bytes()
    assert (run(["setup"]), run(["setup", "--accept", "22"])) == (0, 2)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--accept", "4", "--till", "/dev/no-such-port", "--key"], "pulled high at power-on"),
        (["--accept", "17", "--reject", "17"], "used for two"),
        (["--key"], "goes with --till"),
    ],
)
def test_a_wrong_request_writes_nothing(path, capsys, options, message):
    assert run(["setup", *options]) == 2
    assert message in capsys.readouterr().err
    assert list(path.parent.iterdir()) == []


def test_the_example_configuration_loads():
    config = load_config(Path(__file__).parents[2] / "systemd/edgesig.example.toml")
    assert config.gpio.owners(till=True) == ("gpio", "serial")
