import asyncio
import json
import os
import pty
import signal
import subprocess
import sys
import time

import pytest

from edgesig.cli.main import COMMANDS, run
from edgesig.service.shop import simulated_shop
from firmware_bridge.simulators.writers import SyntheticWriter

EDGESIG = [sys.executable, "-m", "edgesig"]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    assert run(["demo", "--export", str(folder)]) == 0
    return lambda writer, number: str(folder / writer / "genuine" / f"{number:02}.json")


@pytest.fixture(params=["no daemon", "daemon"])
def edgesig(request, state_dir, capsys):
    def call(*arguments):
        capsys.readouterr()
        code = run([*arguments, "--json"])
        return code, json.loads(capsys.readouterr().out)

    if request.param == "no daemon":
        yield call
        return
    (config := state_dir / "edgesig.toml").write_text("[pad]\nkind = 'none'")
    with subprocess.Popen([*EDGESIG, "serve", "--config", config]) as daemon:
        try:
            while "version" not in call("status")[1]:
                assert daemon.poll() is None
                time.sleep(0.05)
            yield call
        finally:
            daemon.send_signal(signal.SIGTERM)
    assert daemon.returncode == 0


def test_exit_codes_and_json(edgesig, samples, tmp_path):
    def outcome(*arguments):
        code, told = edgesig(*arguments)
        return code, told.get("outcome") or list(told)

    references = [samples("ada", number) for number in range(1, 6)]
    name = "[bold]李 --Zoë"
    assert outcome("enroll", name, *references[:2]) == (2, ["error"])
    assert outcome("enroll", name, *references) == (0, "enrolled")
    assert outcome("enroll", name, *references) == (2, ["error"])
    assert outcome("verify", name, samples("ada", 6)) == (0, "accepted")
    assert outcome("verify", name, samples("ada", 6)) == (1, "rejected")
    assert outcome("verify", name, samples("ben", 6)) == (1, "rejected")
    assert outcome("verify", "dan", samples("ada", 7)) == (3, "unknown_signer")
    assert outcome("verify", name, str(tmp_path / "missing")) == (2, ["error"])
    assert outcome("verify", name, __file__) == (2, ["error"])
    assert outcome("verify", "", samples("ada", 7)) == (2, ["error"])
    assert outcome("verify", name, "--nonsense") == (2, ["error"])
    assert outcome("verify", name) == (3, "fault")  # There is no pad.


async def test_enrolment_in_a_terminal(state_dir):
    keyboard, terminal = pty.openpty()
    ada = SyntheticWriter(1)
    async with simulated_shop(state_dir=state_dir) as shop:
        command = await asyncio.create_subprocess_exec(
            *EDGESIG, "enroll", "ada", stdin=terminal, stdout=-1, stderr=-1
        )
        for attempt, (number, key) in enumerate(zip("12232345", "-c-r----", strict=True)):
            assert f"Signature {number} of 5" in (await command.stderr.readline()).decode()
            await shop.pad.play(ada.sign(attempt))
            os.write(keyboard, key.strip("-").encode() + b"\n")
        output, _ = await command.communicate()
    assert (command.returncode, output) == (0, b"Enrolled ada with 5 signatures.\n")
    os.close(keyboard)
    os.close(terminal)


def test_talking_to_the_daemon_loads_no_arrays():
    script = "import sys, edgesig.cli.main as m; m.load('verify'); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    assert run([name, "--help"]) == 0
    assert f"Usage: edgesig {name}" in capsys.readouterr().out


def test_the_demo_accepts_the_writers_and_nobody_else(capsys):
    assert run(["demo", "--json"]) == 0
    sales = json.loads(capsys.readouterr().out)["sales"]
    assert [sale["outcome"] for sale in sales] == [
        *["accepted"] * 3,
        *["rejected"] * 2,
        "accepted",
        *["rejected"] * 5,
        "locked",
        "unknown_signer",
    ]
    for sale in sales:
        assert sale["line"] == ("accept" if sale["outcome"] == "accepted" else "reject")
