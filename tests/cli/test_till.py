import asyncio
import json
import signal
import sys
from asyncio.subprocess import PIPE

import pytest

from edgesig.cli.main import run
from firmware_bridge.till.cable import Cable
from firmware_bridge.till.settings import TillSettings
from tests.service.wired import ADA, BEN, waiting, wired


@pytest.fixture
async def counter(state_dir):
    with Cable() as cable:
        async with wired(state_dir, till=TillSettings(port=cable.daemon_end)) as shop:
            yield shop, ["--port", cable.till_end]


async def test_each_run_is_a_new_till_that_can_ask_for_an_old_sale(counter, capsys):
    shop, port = counter

    async def till(*arguments, ink=None):
        command = asyncio.to_thread(run, ["till", *arguments, *port, "--json"])
        code = await shop.sign(command, [ink] if ink else [], done=True)
        return code, json.loads(capsys.readouterr().out)

    assert await till("status") == (0, {"state": "idle", "shadow": False})
    code, first = await till("verify", "ada", "--id", "1", ink=ADA.sign(10))
    assert (code, first["outcome"]) == (0, "accepted")
    code, second = await till("verify", "ada", "--id", "1", ink=BEN.sign(10))
    assert (code, second["outcome"]) == (1, "rejected")
    assert await till("result", first["session"], "1") == (0, first | {"repeated": True})
    code, unknown = await till("result", first["session"], "2")
    assert (code, unknown["outcome"]) == (3, "unknown")
    code, refusal = await till("verify", "ada", "--reference", "x\x1csigner=ben")
    assert (code, refusal) == (2, {"error": "the reference holds a control character"})


async def test_ctrl_c_cancels_the_sale(counter):
    shop, port = counter
    command = [sys.executable, "-m", "edgesig", "till", "verify", "ada", *port]
    till = await asyncio.create_subprocess_exec(*command, stdout=PIPE)
    await waiting(shop)
    till.send_signal(signal.SIGINT)
    assert (await till.stdout.read(), await till.wait()) == (b"cancelled\n", 3)
