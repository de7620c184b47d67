"""The daemon as its callers meet it, on a simulated pad."""

import asyncio
import json
import math
import time

import pytest

from edgesig.errors import FaultError, InputError
from edgesig.formats.pen_samples import from_pen_samples
from edgesig.formats.write import write_signature
from edgesig.service.client import Client
from edgesig.service.config import Config
from edgesig.service.daemon import running
from edgesig.service.messages import EnrolRequest, Request, Verdict
from edgesig.service.policy import Policy
from edgesig.service.shop import simulated_shop
from firmware_bridge.simulators.imu import SimulatedImu
from firmware_bridge.simulators.pad import SimulatedPad
from firmware_bridge.simulators.writers import SyntheticWriter
from tests.waiting import until

ADA, BEN = SyntheticWriter(1), SyntheticWriter(2)


@pytest.fixture
async def shop(state_dir):
    async with simulated_shop(state_dir=state_dir) as shop:
        assert (await shop.enrol("ada", map(ADA.sign, range(9)))).outcome == "enrolled"
        yield shop


def sale(**fields):
    return Request(**{"source": "serial", "signer": "ada"} | fields)


async def asked(shop, request):
    task = asyncio.create_task(shop.station.verify(request))
    await until(lambda: shop.station.prompt.state == "signing")
    return task


async def test_a_signature_ends_after_the_quiet_time_or_on_done(shop):
    assert (await shop.sign(shop.station.verify(sale()), [ADA.sign(10)])).outcome == "accepted"
    forged = await shop.sign(shop.station.verify(sale()), [BEN.sign(10)], done=True)
    assert forged.outcome == "rejected"
    await until(lambda: shop.lines.pulses("reject"))
    assert shop.lines.pulses("accept") == 1


async def test_a_repeat_joins_the_request_and_any_other_is_turned_away(shop):
    first = await asked(shop, sale(id="1"))
    again = asyncio.create_task(shop.station.verify(sale(id="1")))
    assert (await shop.station.verify(sale(id="2"))).outcome == "busy"
    assert (await shop.station.verify(sale(id="1", amount="5"))).outcome == "fault"
    assert (await shop.station.enrol(EnrolRequest(signer="ben"))).outcome == "busy"
    assert not shop.station.control("cancel", source="http")
    await shop.pad.play(ADA.sign(10))
    told = [await first, await again, await shop.station.verify(sale(id="1"))]
    assert [(v.outcome, v.repeated) for v in told] == [("accepted", r) for r in (False, True, True)]
    assert shop.lines.pulses("accept") == 1


async def test_ink_from_before_the_request_never_counts(shop):
    await shop.pad.play(ADA.sign(10))
    assert (await shop.station.verify(sale(deadline=1.5))).outcome == "timeout"


async def test_a_file_never_drives_a_line(shop):
    file = {"name": "a.json", "data": write_signature(from_pen_samples(ADA.sign(10)), "json")}
    verdict = await asyncio.to_thread(Client().ask, "verify_file", {"signer": "ada", "file": file})
    assert (verdict["outcome"], shop.lines.history) == ("accepted", [])


async def test_an_unplugged_pad_is_a_fault_until_it_returns(shop):
    task = await asked(shop, sale())
    shop.pad.unplug()
    assert (await task).outcome == "fault"
    assert (await shop.station.verify(sale())).outcome == "fault"
    assert (await shop.station.health()).state == "fault"
    shop.pad.plug()
    assert (await shop.sign(shop.station.verify(sale()), [ADA.sign(10)])).outcome == "accepted"


async def test_a_silent_imu_is_a_fault(state_dir):
    imu = SimulatedImu()
    async with running(Config(state_dir=state_dir), pad=SimulatedPad(math.inf), imu=imu) as station:
        assert (await station.verify(sale())).outcome == "unknown_signer"
        imu.unplug()
        verdict = await station.verify(sale())
    assert (verdict.outcome, verdict.detail[:4]) == ("fault", "imu:")


async def test_an_acceptance_synced_after_the_deadline_is_a_timeout_for_good(shop, monkeypatch):
    commit, late, stored = Policy.commit, time.monotonic() + 4.1, []

    def slow_commit(*args):
        stored.append(commit(*args).outcome)
        time.sleep(max(0, late - time.monotonic()) + 0.5)
        return Verdict("late", stored[0])

    monkeypatch.setattr(Policy, "commit", slow_commit)
    request = sale(id="late", deadline=4)
    verdict = await shop.sign(shop.station.verify(request), [ADA.sign(10)], done=True)
    assert stored in (["accepted"], [])  # A very busy machine times out before the commit.
    assert verdict.outcome == (await shop.station.earlier("serial", "late")).outcome == "timeout"
    assert shop.lines.pulses("accept") == 0


@pytest.mark.parametrize("step", ["admit", "judge", "commit"])
async def test_any_error_is_a_fault_that_tells_nothing(shop, monkeypatch, step):
    def broken(*args):
        raise RuntimeError("secret")

    monkeypatch.setattr(Policy, step, broken)
    verdict = await shop.sign(shop.station.verify(sale(id="1")), [ADA.sign(10)], done=True)
    assert verdict.outcome == (await shop.station.earlier("serial", "1")).outcome == "fault"
    assert "secret" not in verdict.detail
    assert shop.lines.pulses("accept") == 0


async def test_a_client_that_leaves_frees_the_pad_and_stores_nothing(shop):
    _, writer = await asyncio.open_unix_connection(shop.config.socket_path)
    writer.write(b'{"op": "enroll", "args": {"signer": "ben"}}\n')
    await until(lambda: shop.station.prompt.state == "signing")
    await shop.pad.play(BEN.sign(0))
    shop.station.control("done")
    await until(lambda: shop.station.prompt.collected == 1)
    writer.close()
    await until(lambda: shop.station.prompt.outcome == "cancelled")
    assert (await shop.station.verify(sale(signer="ben"))).outcome == "unknown_signer"


@pytest.mark.parametrize(
    "line",
    [
        b"",
        b"\xff\xfe",
        b"[]",
        b'{"op": "nothing"}',
        b'{"op": "\xff"}',
        b'{"op": "verify", "args": {"signer": "a\\nb"}}',
        b'{"op": "verify", "args": {"signer": "ada", "deadline": 1e9}}',
        b'{"op": "control", "args": {"action": "accept"}}',
        pytest.param(b'{"op": "status", "args": {"a":' + b"[" * 100_000, id="deep"),
    ],
)
async def test_nonsense_on_the_socket_is_bad_input(state_dir, line):
    async with simulated_shop(state_dir=state_dir) as shop:
        reader, writer = await asyncio.open_unix_connection(shop.config.socket_path)
        writer.write(line + b"\n")
        assert json.loads(await reader.read())["kind"] == "input"
        writer.close()


async def test_the_socket_is_private_and_has_one_daemon(shop):
    assert shop.config.socket_path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(FaultError, match="another daemon"):
        async with running(shop.config):
            pass
    with pytest.raises(InputError, match="replace"):
        await asyncio.to_thread(Client().ask, "enroll", {"signer": "ada"})


async def test_stopping_ends_the_request_in_progress(state_dir):
    async with simulated_shop(state_dir=state_dir) as shop:
        await shop.enrol("ada", map(ADA.sign, range(9)))
        task = await asked(shop, sale())
    assert (await task).outcome == "fault"
    assert not shop.config.socket_path.exists()
