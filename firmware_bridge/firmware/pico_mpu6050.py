"""MicroPython for a Raspberry Pi Pico with an MPU-6050. Copy it to the board as main.py.

It prints `ax,ay,az,gx,gy,gz` in g and degrees/s over USB, 100 times a second.
"""

import struct
import time

from machine import I2C, Pin  # type: ignore[import-not-found]

SDA_PIN, SCL_PIN = 4, 5
ADDRESSES = (0x68, 0x69)  # With the sensor's AD0 pin low, or high.

INT_STATUS, MEASUREMENTS, POWER = 0x3A, 0x3B, 0x6B
RESET, DATA_READY = 0x80, 0x01
SETUP = (
    (POWER, 0x01),  # Awake, on the gyroscope's clock, which is steadier than the default one.
    (0x1A, 0x03),  # Low-pass at 44 Hz, which makes the base rate 1 kHz.
    (0x19, 9),  # One sample in ten.
    (0x1B, 0x10),  # Up to 1000 degrees/s.
    (0x1C, 0x10),  # Up to 8 g.
    (0x38, DATA_READY),
)
COUNTS_PER_G, COUNTS_PER_DEGREE = 4096, 32.8
MOST_POLLS = 100  # Of about a millisecond each.


def start(bus: I2C) -> int:
    found = [address for address in bus.scan() if address in ADDRESSES]
    if not found:
        raise OSError("no MPU-6050 answers")
    bus.writeto_mem(found[0], POWER, bytes([RESET]))
    time.sleep(0.1)
    for register, value in SETUP:
        bus.writeto_mem(found[0], register, bytes([value]))
    time.sleep(0.05)  # The gyroscope spins up.
    return found[0]


def next_line(bus: I2C, address: int) -> str:
    """The sensor's own clock sets the pace, so no sample is printed twice or left out."""
    for _ in range(MOST_POLLS):
        if bus.readfrom_mem(address, INT_STATUS, 1)[0] & DATA_READY:
            counts = struct.unpack(">7h", bus.readfrom_mem(address, MEASUREMENTS, 14))
            acceleration = [f"{count / COUNTS_PER_G:.4f}" for count in counts[:3]]
            turn_rates = [f"{count / COUNTS_PER_DEGREE:.2f}" for count in counts[4:]]
            return ",".join(acceleration + turn_rates)
        time.sleep(0.001)
    raise OSError("the MPU-6050 has stopped")  # A dip in its power puts it to sleep.


def main() -> None:
    while True:
        try:
            bus = I2C(0, sda=Pin(SDA_PIN), scl=Pin(SCL_PIN), freq=400000)
            address = start(bus)
            while True:
                print(next_line(bus, address))
        except OSError as error:
            print("#", error)
            time.sleep(0.5)


if __name__ == "__main__":
    main()
