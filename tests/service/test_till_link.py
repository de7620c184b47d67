"""The reference till against the real daemon, over a simulated cable."""

import asyncio
import random
from asyncio import to_thread

import pytest

from firmware_bridge.devices import DeviceError
from firmware_bridge.gpio.settings import GpioSettings
from firmware_bridge.till import client, wire
from firmware_bridge.till.cable import Cable
from firmware_bridge.till.client import Till
from firmware_bridge.till.messages import Pending, Result, State, Unknown
from firmware_bridge.till.settings import TillSettings
from tests.service.wired import ADA, BEN, TAP, waiting, wired, write
from tests.waiting import until

KEY = bytes(range(32))
SALE = {"id": "1", "amount": "9.50"}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(wire, "ACK_WAIT", 0.05)
    monkeypatch.setattr(client, "ASK_AGAIN", 0.2)


@pytest.fixture
def cable():
    with Cable() as cable:
        yield cable


@pytest.fixture
def daemon(state_dir, tmp_path, cable):
    (tmp_path / "key").write_text(KEY.hex())
    till = TillSettings(port=cable.daemon_end, baud=115200, key_file=tmp_path / "key")
    gpio = GpioSettings(accept=17, reject=27, pulse=0.01)
    return lambda **sections: wired(state_dir, till=till, gpio=gpio, **sections)


@pytest.fixture
def new_till(cable):
    return lambda key=KEY, patience=60: Till(cable.till_end, 115200, key, patience)


def begin(till, **fields):
    return asyncio.create_task(to_thread(till.verify, "ada", **SALE | fields))


async def sell(shop, till, ink, **fields):
    sale = begin(till, **fields)
    await write(shop, ink)
    return await sale


def leave_waiting(till):
    """Start a sale and walk away from it, as a till that crashes does."""
    next(till._ask(client.Verify(signer="ada", **SALE)))


async def test_a_repeat_gets_its_first_result_and_no_pulse_across_a_restart_too(daemon, new_till):
    again = Result("1", "accepted", repeated=True)
    with new_till() as till:
        async with daemon() as shop:
            assert await sell(shop, till, ADA.sign(10)) == Result("1", "accepted")
            assert await begin(till) == again
            assert shop.lines.pulses("accept") == 1
        async with daemon() as shop:
            assert await begin(till) == again
            assert await to_thread(till.query, "1") == again
            assert (await begin(till, amount="950")).outcome == "fault"
            assert shop.lines.pulses("accept") == 0


async def test_a_till_that_restarts_and_reuses_an_id_needs_a_new_signature(daemon, new_till):
    async with daemon() as shop:
        with new_till() as first:
            assert (await sell(shop, first, ADA.sign(10))).outcome == "accepted"
        with new_till() as till:
            assert await to_thread(till.query, "1") == Unknown("1")
            assert (await to_thread(till.query, "1", first.origin)).outcome == "accepted"
            assert await sell(shop, till, BEN.sign(10)) == Result("1", "rejected")
        assert shop.lines.pulses("accept") == 1


async def test_a_restart_of_the_till_cancels_the_sale_that_it_forgot(daemon, new_till):
    async with daemon() as shop:
        with new_till() as first:
            await to_thread(leave_waiting, first)
        await waiting(shop)
        with new_till() as till:
            sale = begin(till, amount="20")
            await until(lambda: shop.station.prompt.amount == "20")
            await write(shop, ADA.sign(10))
            assert (await sale).outcome == "accepted"
            assert (await to_thread(till.query, "1", first.origin)).outcome == "cancelled"


async def test_status_query_and_cancel_during_a_sale(daemon, new_till):
    async with daemon() as shop:
        with new_till() as till:
            assert await to_thread(till.status) == State("idle")
            await to_thread(leave_waiting, till)
            assert await to_thread(till.status) == State("busy")
            assert await to_thread(till.query, "1") == Pending("1")
            assert await to_thread(till.cancel, "2") == Unknown("2")
            assert (await begin(till, amount="1")).outcome == "fault"
            assert (await begin(till, id="3")).outcome == "busy"
            assert (await to_thread(till.cancel, "1")).outcome == "cancelled"
            shop.pad.unplug()
            assert await to_thread(till.status) == State("fault")


async def test_the_till_hears_when_the_signer_is_asked_again(daemon, new_till):
    reasons = []
    async with daemon() as shop:
        with new_till() as till:
            sale = begin(till, on_again=reasons.append)
            await write(shop, TAP)
            await until(lambda: reasons)
            await write(shop, ADA.sign(10))
            assert ((await sale).outcome, reasons) == ("accepted", ["tap"])


async def test_a_noisy_line_changes_no_outcome_and_repeats_no_pulse(daemon, new_till, cable):
    chance = random.Random(4)

    def noisy(sender, data):
        cut = chance.randrange(len(data))
        noise = chance.choice([b"\x06", b"\x15", b"\x02", b"\x03", chance.randbytes(5)])
        return chance.choice(
            [data] * 6 + [b"", data[:cut], data[:cut] + noise + data[cut:], data * 2]
        )

    cable.carry = noisy
    async with daemon() as shop:
        with new_till() as till:
            for n, (writer, outcome) in enumerate([(ADA, "accepted"), (BEN, "rejected")] * 3):
                assert (await sell(shop, till, writer.sign(10 + n), id=str(n))).outcome == outcome
        assert shop.lines.pulses("accept") == 3


async def test_recorded_frames_are_useless_in_both_directions(daemon, new_till, cable):
    recorded = {"T": b"", "D": b""}

    def tapped(sender, data):
        recorded[sender] += data
        return data

    cable.carry = tapped
    async with daemon() as shop:
        with new_till() as till:
            assert (await sell(shop, till, ADA.sign(10))).outcome == "accepted"
    tape = dict(recorded)
    # Both ends restart, and everything that either says is answered with the old conversation.
    async with daemon() as shop:
        cable.inject("T", tape["T"] + tape["D"])
        with new_till() as till:
            assert await to_thread(till.status) == State("idle")
            cable.carry = lambda sender, data: tape["D"] + data if sender == "D" else data
            assert (await sell(shop, till, BEN.sign(10))).outcome == "rejected"
        assert shop.lines.pulses("accept") == 0


async def test_shadow_mode_never_tells_a_till_accepted_even_afterwards(daemon, new_till):
    with new_till() as till:
        async with daemon(shadow=True) as shop:
            assert await to_thread(till.status) == State("idle", shadow=True)
            assert (await sell(shop, till, ADA.sign(10))).outcome == "shadow"
            assert shop.lines.history == []
        async with daemon():
            assert (await begin(till)).outcome == "shadow"


async def test_bad_requests_and_a_wrong_key_are_explained(daemon, new_till):
    async with daemon():
        with new_till() as till:
            for fields, message in [({"deadline": 0}, "deadline"), ({"amount": "9" * 129}, "128")]:
                with pytest.raises(ValueError, match=message):
                    await begin(till, **fields)
            assert (await to_thread(till.verify, "Zoë = 李 & co")).outcome == "unknown_signer"
        with new_till(key=None, patience=0.5) as till:
            while not till._wire.naks:
                with pytest.raises(DeviceError) as refusal:
                    await to_thread(till.status)
            refusal.match("same key")


async def test_a_till_whose_port_comes_late_is_served(state_dir, tmp_path, cable):
    async with wired(state_dir, till=TillSettings(port=str(tmp_path / "port"))) as shop:
        health = await shop.station.health()
        assert (health.state, "is not there" in health.devices["till"]) == ("idle", True)
        (tmp_path / "port").symlink_to(cable.daemon_end)
        with Till(cable.till_end, patience=60) as till:
            assert await to_thread(till.status) == State("idle")
