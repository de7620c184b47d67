"""What reading each kind of IMU costs: python -m tests.firmware_bridge.imus.idle_cpu"""

import asyncio
import itertools
import multiprocessing
import tempfile
import time
from pathlib import Path

from firmware_bridge.imus.open import open_imu
from firmware_bridge.imus.settings import ImuSettings
from tests.firmware_bridge.bench import Cable, running
from tests.firmware_bridge.imus.sensors import SENSORS

SECONDS = 15


def send(cable, sensor):
    began = time.monotonic()
    for n in itertools.count():
        time.sleep(max(0, began + n / 100 - time.monotonic()))
        cable.write(sensor(n))


async def measure(settings):
    async with running(open_imu(settings)) as events:
        await asyncio.sleep(1)
        before, count = time.process_time(), len(events)
        await asyncio.sleep(SECONDS)
        return (time.process_time() - before) / SECONDS, (len(events) - count) / SECONDS


if __name__ == "__main__":
    for sensor, kind in SENSORS.items():
        with tempfile.TemporaryDirectory() as folder:
            cable = Cable(Path(folder, "port"))
            cable.plug()
            board = multiprocessing.get_context("fork").Process(target=send, args=(cable, sensor))
            board.start()
            try:
                share, rate = asyncio.run(measure(ImuSettings(kind=kind, port=cable.path)))
            finally:
                board.terminate()
                cable.unplug()
        print(f"{sensor.__name__}: {share:.2%} of a core at {rate:.0f} Hz")
