import asyncio
import termios
import time
from contextlib import asynccontextmanager

import pytest

from firmware_bridge.devices import ImuSample, Offline, Online
from firmware_bridge.imus import open as imus
from firmware_bridge.imus import witmotion as wit
from firmware_bridge.imus.settings import ImuSettings
from tests.firmware_bridge.bench import running
from tests.firmware_bridge.imus.sensors import SENSORS, csv, number, witmotion
from tests.waiting import until


class Board:
    """A sensor on a cable. It takes WitMotion's commands, and is noise at the wrong speed."""

    def __init__(self, cable, sensor, baud=115200, rate=100, listens=True):
        self.cable, self.sensor, self.baud, self.rate = cable, sensor, baud, rate
        self.listens, self.silent, self.unlocked = listens, False, False
        self.saved, self.commands = None, []

    async def run(self):
        n, due = 0, time.monotonic()
        while True:
            understood = termios.tcgetattr(self.cable.end)[4] == getattr(termios, f"B{self.baud}")
            while due < time.monotonic():
                if not self.silent:
                    self.cable.write(self.sensor(n) if understood else b"\x80\x00\xf8")
                n, due = n + 1, due + 1 / self.rate
            data = self.cable.read()
            for at in range(0, len(data) * understood, 5):
                self.obey(data[at : at + 5].hex())
            await asyncio.sleep(0.01)

    def obey(self, command):
        self.commands.append(command)
        if command == "ffaa6988b5":
            self.unlocked = self.listens
        elif self.unlocked and command == "ffaa030900":
            self.rate = 100
        elif self.unlocked and command == "ffaa040600":
            self.baud = 115200
        elif self.unlocked and command == "ffaa000000":
            self.saved, self.unlocked = (self.baud, self.rate), False


@asynccontextmanager
async def powered(board):
    board.cable.plug()
    task = asyncio.create_task(board.run())
    yield board
    task.cancel()
    board.cable.unplug()


def imu(cable, kind):
    return running(imus.open_imu(ImuSettings(kind=kind, port=cable.path)))


@pytest.fixture
def patient(monkeypatch):
    """On a loaded machine the simulated board itself can stall."""
    monkeypatch.setattr(imus, "SILENCE_SECONDS", 60)
    monkeypatch.setattr(imus, "BOOT_SECONDS", 60)


@pytest.mark.parametrize("sensor", SENSORS)
async def test_samples_come_in_order_on_the_monotonic_clock(cable, patient, sensor):
    began = time.monotonic()
    async with powered(Board(cable, sensor)), imu(cable, SENSORS[sensor]) as events:
        await until(lambda: len(events) > 30)
    assert events.states == [Online] == [type(events[0])]
    numbers, times = [number(s) for s in events[1:]], [s.t for s in events[1:]]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert times == sorted(times)
    assert began - 1 < times[0] < times[-1] <= time.monotonic()


async def test_a_board_that_restarts_on_open_is_waited_for(cable, patient):
    async with powered(Board(cable, csv)) as board, imu(cable, "csv") as events:
        board.silent = True
        await asyncio.sleep(0.2)
        cable.write(b"\xf8\x00\xffInitializing I2C devices...\r\naX,aY,aZ,gX,gY,gZ\r\n")
        await asyncio.sleep(0.2)
        board.silent = False
        await until(lambda: events.of(ImuSample))
    assert events.states == [Online]


async def test_silence_and_an_unplug_are_each_reported_once(cable):
    async with imu(cable, "csv") as events:
        await events.reach(Offline)
        async with powered(Board(cable, csv)) as board:
            await events.reach(Offline, Online)
            board.silent = True
            await events.reach(Offline, Online, Offline)
            assert "is silent" in events[-1].why
            board.silent = False
            await events.reach(Offline, Online, Offline, Online)
        await events.reach(Offline, Online, Offline, Online, Offline)
        assert "unplugged" in events[-1].why


async def test_the_wrong_kind_is_told_from_silence(cable, monkeypatch):
    monkeypatch.setattr(imus, "BOOT_SECONDS", 0.3)
    async with powered(Board(cable, csv)), imu(cable, "bno085") as events:
        await events.reach(Offline)
    assert "check `kind`" in events[0].why


@pytest.mark.parametrize("baud", [9600, 115200])
async def test_a_new_witmotion_sensor_is_set_to_100_hz(cable, patient, baud):
    board = Board(cable, witmotion, baud, rate=10)
    async with powered(board), imu(cable, "witmotion") as events:
        await until(lambda: events.of(ImuSample))
    assert board.saved == (115200, 100)


async def test_a_witmotion_sensor_that_does_not_obey_is_a_fault_and_is_not_worn_out(cable):
    board = Board(cable, witmotion, rate=10, listens=False)
    async with powered(board), imu(cable, "witmotion") as events:
        await events.reach(Offline)
        await asyncio.sleep(3 * wit.LISTEN_SECONDS)
    assert "switch it off and on" in events[0].why
    assert board.commands.count("ffaa000000") == 1
