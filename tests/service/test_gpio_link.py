"""The lines as a relay or a dry-contact till sees them."""

import asyncio
from contextlib import contextmanager

import pytest

from edgesig.errors import InputError
from edgesig.service.messages import Request
from firmware_bridge.devices import DeviceError
from firmware_bridge.gpio.settings import GpioSettings
from firmware_bridge.gpio.simulated import SimulatedLines
from tests.service.wired import ADA, BEN, TAP, waiting, wired, write
from tests.waiting import until

OUTPUTS = {"accept": 17, "reject": 27, "ready": 22, "fault": 23}
CONTACTS = {"start": 5, "done": 6, "cancel": 16, "shortlist": ("ada", "ben")}


def gpio(**options):
    return GpioSettings(**OUTPUTS | {"pulse": 30} | options)


def begin(shop, source="http"):
    return asyncio.create_task(shop.station.verify(Request(source=source, signer="ada")))


async def sell(shop, ink, source="http"):
    sale = begin(shop, source)
    await write(shop, ink)
    return (await sale).outcome


async def test_ready_blinks_when_asking_again_and_a_pulse_ends_by_itself(state_dir):
    async with wired(state_dir, gpio=gpio(pulse=0.01)) as shop:
        shop.lines.history.clear()
        begin(shop)
        await write(shop, TAP)
        await until(lambda: shop.lines.pulses("ready") == 2)
        await write(shop, ADA.sign(10))
        await until(lambda: ("accept", False) in shop.lines.history)
        assert [line for line, on in shop.lines.history if on] == ["ready", "ready", "accept"]
        assert not shop.lines.on


async def test_an_accept_pulse_ends_when_the_next_request_begins_and_at_a_stop(state_dir):
    async with wired(state_dir, gpio=gpio()) as shop:
        assert (await sell(shop, ADA.sign(10)), shop.lines.on) == ("accepted", {"accept"})
        sale = begin(shop)
        await waiting(shop)
        assert shop.lines.on == {"ready"}
        await write(shop, ADA.sign(11))
        assert ((await sale).outcome, shop.lines.on) == ("accepted", {"accept"})
    assert not shop.lines.on


async def test_an_accept_pulse_ends_for_a_request_that_never_reaches_the_pad(state_dir):
    async with wired(state_dir, gpio=gpio()) as shop:
        await sell(shop, ADA.sign(10))
        await shop.station.verify(Request(source="http", signer="nobody"))
        assert "accept" not in shop.lines.on
        await until(lambda: shop.lines.on == {"reject"})


async def test_a_source_that_does_not_own_the_lines_moves_none(state_dir):
    async with wired(state_dir, gpio=gpio(**CONTACTS)) as shop:
        shop.lines.history.clear()
        assert await sell(shop, ADA.sign(10), "socket") == "accepted"
        assert await sell(shop, BEN.sign(10), "http") == "rejected"
        assert shop.lines.history == []


async def test_start_asks_for_anyone_on_the_short_list(state_dir):
    async with wired(state_dir, gpio=gpio(**CONTACTS)) as shop:
        await shop.enrol("ben", map(BEN.sign, range(9)))
        for writer in (BEN, ADA):
            shop.lines.press("start")
            await until(lambda: shop.lines.on == {"ready"})
            shop.lines.press("start")  # An impatient second press changes nothing.
            await shop.pad.play(writer.sign(10))
            shop.lines.press("done")
            await until(lambda: shop.lines.on == {"accept"})
        shop.lines.press("start")
        await waiting(shop)
        shop.lines.press("cancel")
        await until(lambda: shop.lines.on == {"reject"})
        assert (shop.lines.pulses("accept"), shop.lines.pulses("reject")) == (2, 1)


async def test_start_is_answered_when_the_pad_is_busy_or_gone(state_dir):
    async with wired(state_dir, gpio=gpio(**CONTACTS)) as shop:
        other = begin(shop)
        await waiting(shop)
        shop.lines.press("start")
        await until(lambda: shop.lines.on == {"reject"})
        await write(shop, ADA.sign(10))
        assert ((await other).outcome, shop.lines.pulses("accept")) == ("accepted", 0)
        shop.pad.unplug()
        await until(lambda: "fault" in shop.lines.on)
        shop.lines.press("start")
        await until(lambda: shop.lines.pulses("reject") == 2)


async def test_in_shadow_mode_the_contacts_work_and_no_output_moves(state_dir):
    async with wired(state_dir, gpio=gpio(**CONTACTS), shadow=True) as shop:
        shop.lines.press("start")
        await write(shop, ADA.sign(10))
        await until(lambda: shop.station.prompt.outcome == "shadow")
        shop.pad.unplug()
    assert shop.lines.history == []


async def test_requests_are_faults_while_the_lines_cannot_be_claimed(state_dir):
    class Held(SimulatedLines):
        free = False

        @contextmanager
        def claimed(self, *wanted):
            if not self.free:
                raise DeviceError("pin 17 is held")
            yield

    async with wired(state_dir, Held(), gpio=gpio()) as shop:
        assert (await begin(shop)).detail == "gpio: pin 17 is held"
        shop.lines.free = True
        await until(lambda: shop.station.prompt.state == "idle")


async def test_a_name_that_no_signer_can_have_stops_start_up(state_dir):
    with pytest.raises(InputError, match="name is empty"):
        async with wired(state_dir, gpio=gpio(start=5, shortlist=(" ",))):
            pass
