import asyncio

import pytest

from firmware_bridge.devices import DeviceError, Offline, Online
from firmware_bridge.serial_port import SerialPort
from tests.firmware_bridge.bench import Events
from tests.waiting import until


async def test_a_port_may_be_absent_at_first_and_come_back_after_an_unplug(cable):
    port, events, received = SerialPort(cable.path, 9600), Events(), bytearray()
    task = asyncio.create_task(port.run(received.extend, events.append))
    await events.reach(Offline)
    assert "is not there" in events[0].why
    assert not port.write(b"lost")
    for turn in (1, 2):
        cable.plug()
        await events.reach(*[Offline, Online] * turn)
        cable.write(b"\x02hello\x03")
        await until(lambda: received == b"\x02hello\x03")
        received.clear()
        assert port.write(b"\x06")
        await until(lambda: cable.read() == b"\x06")
        cable.unplug()
        await events.reach(*[Offline, Online] * turn, Offline)
        assert "unplugged" in events[-1].why
    await asyncio.sleep(0.1)
    assert len(events) == 5
    task.cancel()


def test_a_port_in_use_and_a_file_that_is_no_port_are_named(cable, tmp_path):
    cable.plug()
    first, second = SerialPort(cable.path, 9600), SerialPort(cable.path, 9600)
    with first.opened(), pytest.raises(DeviceError, match="in use"), second.opened():
        pass
    (plain := tmp_path / "plain").touch()
    with pytest.raises(DeviceError, match="plain cannot"), SerialPort(str(plain), 9600).opened():
        pass


def test_polling_notices_an_unplug_and_writing_never_blocks(cable):
    cable.plug()
    port = SerialPort(cable.path, 9600)
    with port.opened():
        assert port.read_waiting() == b""
        assert not port.write(bytes(1_000_000))
        cable.unplug()
        with pytest.raises(DeviceError, match="unplugged"):
            port.read_waiting()
