import signal
import subprocess
import sys

import pytest

from edgesig.cli.main import run
from tests.firmware_bridge.bench import Cable
from tests.waiting import until

TOPAZ = '[pad]\nkind = "topaz"\ndevice = "{}"\n'
IMU = '[imu]\nkind = "bno085"\nport = "{}"\n'


@pytest.fixture
def record(tmp_path):
    """The command line for a configuration, and the cable that the configuration names."""
    cable = Cable(tmp_path / "port")
    cable.plug()

    def arguments(config, *options):
        (path := tmp_path / "edgesig.toml").write_text(config.format(cable.path))
        return ["record", str(tmp_path / "bug"), "--config", str(path), *options]

    yield arguments, cable
    cable.unplug()


@pytest.mark.parametrize(("config", "options"), [(TOPAZ, []), (IMU, ["--imu"])])
async def test_raw_bytes_are_saved_on_ctrl_c(record, tmp_path, config, options):
    arguments, cable = record
    command = [sys.executable, "-m", "edgesig", *arguments(config, *options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert b"Recording" in process.stderr.readline()
        cable.write(b"\xc1\x00\r\n\xff")
        await until(lambda: (tmp_path / "bug").stat().st_size == 5)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert (tmp_path / "bug").read_bytes() == b"\xc1\x00\r\n\xff"


@pytest.mark.parametrize(
    ("config", "options", "code", "message"),
    [
        (TOPAZ, ["--seconds", "1"], 3, "sent nothing"),
        (TOPAZ, ["--imu"], 2, "no [imu]"),
        ("", ["--device", "no such pad"], 3, "is not attached"),
        ('[pad]\nkind = "none"\n', [], 2, "no raw input"),
    ],
)
def test_a_failure_leaves_no_file(record, tmp_path, capsys, config, options, code, message):
    assert run(record[0](config, *options)) == code
    assert message in capsys.readouterr().err
    assert not (tmp_path / "bug").exists()


def test_an_earlier_file_is_never_overwritten(record, tmp_path):
    (tmp_path / "bug").write_text("earlier")
    assert run(record[0](TOPAZ)) == 2
    assert (tmp_path / "bug").read_text() == "earlier"
