"""Which USB serial ports there are, and which of them carry an IMU. It only listens."""

import asyncio
import math
import statistics
from pathlib import Path

from msgspec.structs import replace

from firmware_bridge.imus.open import BOOT_SECONDS, parser_for
from firmware_bridge.imus.settings import ACCELERATION, ImuSettings
from firmware_bridge.serial_port import SerialPort

LINKS = Path("/dev/serial")
LISTENS = ((115200, BOOT_SECONDS), (9600, 1.0))  # Baud and seconds. WitMotion ships at 9600.
ENOUGH = 5  # Samples, which noise does not make up.
GRAVITY = {"g": 1.0, "m/s2": 9.81, "mg": 1000.0}


def list_ports() -> list[str]:
    """One lasting name for each. Two adapters without serial numbers share one by-id link."""
    links = [link for kind in ("by-path", "by-id") for link in sorted((LINKS / kind).glob("*"))]
    return sorted(map(str, {link.resolve(): link for link in links}.values()))


async def find_imu(path: str) -> ImuSettings | None:
    """Settings for the IMU on a port, if one speaks there. Raises DeviceError."""
    port = SerialPort(path, LISTENS[0][0])
    with port.opened():
        for baud, seconds in LISTENS:
            port.set_baud(baud)
            heard = b""
            for _ in range(round(seconds / 0.1)):
                await asyncio.sleep(0.1)
                heard += port.read_waiting()
                if imu := recognise(heard, path, baud):
                    return imu
    return None


def recognise(heard: bytes, path: str, baud: int) -> ImuSettings | None:
    for imu in (ImuSettings(kind="witmotion", port=path), ImuSettings(kind="bno085", port=path)):
        if len(parser_for(imu).feed(heard)) >= ENOUGH:
            return imu
    six = ImuSettings(kind="csv", port=path, baud=baud, accel_unit="mg")  # Which refuses least.
    for imu in (six, replace(six, columns=ACCELERATION)):
        if len(readings := parser_for(imu).feed(heard)) >= ENOUGH:
            # A sensor at rest feels 1 g, which gives away the unit, and that it is an IMU at all.
            felt = 1000 * statistics.median(math.hypot(*r.values[:3]) for r in readings)
            for unit, gravity in GRAVITY.items():
                if 0.7 < felt / gravity < 1.4:
                    return replace(imu, accel_unit=unit)
    return None
