"""For MicroPython: the firmware on a simulated I2C bus. Arguments: FIRMWARE ADDRESS FAULT."""

import struct
import sys

firmware, address, fault = sys.argv[1], int(sys.argv[2]), sys.argv[3]


class Mpu6050:
    """The registers of the datasheet. Sample n feels n mg, 0, -1 g and 100, 0, -250 degrees/s."""

    def __init__(self):
        self.now = 0.0
        self.reset()

    def reset(self):
        self.registers = {0x6B: 0x40}
        self.announced = self.taken()

    def taken(self):
        base = 1000 if 1 <= self.registers.get(0x1A, 0) & 7 <= 6 else 8000
        return int(self.now * base / (1 + self.registers.get(0x19, 0)))

    def sleep(self, seconds):
        before, self.now = self.now, self.now + seconds
        if fault == "brown-out" and before < 1 <= self.now:
            self.reset()
        if self.now > 4:
            sys.exit()

    def answers(self):
        return not (fault == "loose wire" and 1 < self.now < 2)

    def scan(self):
        return [0x3C, address] if self.answers() else []

    def reach(self, target):
        self.sleep(0.0003)
        if target != address or not self.answers():
            raise OSError(5)

    def writeto_mem(self, target, register, data):
        self.reach(target)
        self.registers[register] = data[0]
        self.announced = self.taken()
        if register == 0x6B and data[0] & 0x80:
            self.reset()

    def readfrom_mem(self, target, register, count):
        self.reach(target)
        if (register, count) == (0x3A, 1):
            running = not self.registers[0x6B] & 0x40 and self.registers.get(0x38, 0) & 1
            fresh, self.announced = self.taken() != self.announced, self.taken()
            return bytes([int(bool(running and fresh))])
        assert (register, count) == (0x3B, 14)
        g = 16384 >> (self.registers.get(0x1C, 0) >> 3 & 3)
        degree = (131, 65.5, 32.8, 16.4)[self.registers.get(0x1B, 0) >> 3 & 3]
        felt = (self.taken() * g / 1000, 0, -g, 1234, 100 * degree, 0, -250 * degree)
        return struct.pack(">7h", *(round(value) for value in felt))


class Machine:
    Pin = int

    @staticmethod
    def I2C(bus, *, sda, scl, freq):
        assert (bus, sda, scl, freq) == (0, 4, 5, 400000)
        return sensor


sensor = Mpu6050()
sys.modules["machine"], sys.modules["time"] = Machine, sensor
with open(firmware) as source:  # noqa: PTH123
    exec(source.read(), {"__name__": "__main__"})
