"""The live pad against the real kernel's evdev."""

import asyncio
import select
import time
from contextlib import closing

import pytest

from edgesig.cli.main import run
from firmware_bridge.devices import Dropped, Offline, Online, PenSample
from firmware_bridge.pads.discover import find_pad, identity
from firmware_bridge.pads.evemu import read_recording
from firmware_bridge.pads.open import open_pad
from firmware_bridge.pads.settings import PadSettings
from tests.firmware_bridge.bench import running, strokes
from tests.firmware_bridge.pads.screens import PEN, SCREEN, frames, thousandths
from tests.waiting import until

evdev = pytest.importorskip("evdev")
from tests.rig.pens import VirtualPad  # noqa: E402

pytestmark = pytest.mark.guest


def pad(**settings):
    return running(open_pad(PadSettings(**settings)))


async def written(events, count):
    await until(lambda: len(strokes(events)) == count and not events.of(PenSample)[-1].contact)
    return thousandths(strokes(events))


def other_reader(device):
    return closing(evdev.InputDevice(device.node))


async def test_a_pad_absent_at_start_is_found_and_returns_under_another_node():
    async with pad() as events:
        await events.reach(Offline)
        with VirtualPad(PEN) as first:
            await events.reach(Offline, Online)
            assert events[-1] == Online(PEN.name, 0.5)
            began = time.monotonic()
            first.send(frames("pen=1 x=100 y=50 touch=1 pressure=40"))
            await until(lambda: strokes(events))
            assert began <= events[-1].t <= time.monotonic()
        await events.reach(Offline, Online, Offline)
        assert not events[-2].contact

        with VirtualPad(SCREEN):  # It takes the free node, and must not stand in for the pen.
            before = time.process_time()
            await asyncio.sleep(1.2)
            assert time.process_time() - before < 0.6
            with VirtualPad(PEN) as second:
                assert second.node != first.node
                await events.reach(Offline, Online, Offline, Online)
                assert events[-1].name == PEN.name
                second.send(frames("pen=1 x=200 y=60 touch=1 | touch=0"))
                assert await written(events, 2) == [[(100, 50)], [(200, 60)]]


async def test_a_pen_that_is_already_down_gives_right_samples_and_is_grabbed():
    with VirtualPad(PEN) as pen:
        pen.send(frames("pen=1 x=100 y=50 touch=1 pressure=40"))
        with other_reader(pen) as desktop:
            async with pad(device=identity(find_pad(None))) as events:
                await events.reach(Online)
                pen.send(frames("x=110 | touch=0"))
                assert await written(events, 1) == [[(100, 50), (110, 50)]]
                assert [sample.pressure for sample in strokes(events)[0]] == [0.4, 0.4]
                assert not select.select([desktop], [], [], 0)[0]
                async with pad() as second:
                    await second.reach(Offline)
                    assert "held by another program" in second[0].why


async def test_an_overflow_is_reported_and_the_lost_lift_is_found():
    with VirtualPad(PEN) as pen:
        async with pad() as events:
            await events.reach(Online)
            pen.send(frames("pen=1 x=100 y=50 touch=1"))
            await until(lambda: strokes(events))
            pen.send(frames("touch=0 y=70 |" + "x=101 | x=102 |" * 200))  # While nobody reads.
            await until(lambda: events.of(Dropped))
            pen.send(frames("touch=1 | touch=0"))
            assert await written(events, 2) == [[(100, 50)], [(102, 70)]]


async def test_a_shared_screen_keeps_its_buttons_and_the_fingers_already_on_it():
    with VirtualPad(SCREEN) as screen:
        screen.send(frames("id=1 mx=100 my=100 touch=1 | slot=2 id=2 mx=750 my=375"))
        with other_reader(screen) as browser:
            async with pad(device=SCREEN.usb_id, shared=True, area=(0.5, 0.5, 0.5, 0.5)) as events:
                await events.reach(Online)
                screen.send(frames("mx=760 | id=-1 | slot=0 mx=700 my=300 | id=-1 touch=0"))
                assert await written(events, 1) == [[(500, 250), (520, 250)]]
                assert 700 in [event.value for event in browser.read()]


async def test_record_keeps_what_led_up_to_an_unplug(tmp_path, capsys):
    saved, said = tmp_path / "bug.evemu", []
    with VirtualPad(PEN) as pen:
        pen.send(frames("pen=1 x=100 y=50 touch=1"))
        command = asyncio.create_task(asyncio.to_thread(run, ["record", str(saved)]))
        await until(lambda: said.append(capsys.readouterr().err) or "Recording" in "".join(said))
        pen.send(frames("x=110 | touch=0"))
        await until(lambda: "0001 014a 0000" in saved.read_text())
    assert await command == 3
    assert "unplugged" in capsys.readouterr().err
    assert thousandths(strokes(read_recording(saved.read_text()))) == [[(100, 50), (110, 50)]]
    assert saved.stat().st_mode & 0o777 == 0o600
