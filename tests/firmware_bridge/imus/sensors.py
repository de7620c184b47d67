"""The bytes that each kind of IMU sends. Sample n has an x acceleration of (n % 1000) mg."""

import struct


def wit_frame(kind, x, y=0, z=0):
    body = struct.pack("<BB4h", 0x55, kind, x, y, z, 0x5555)
    return body + bytes([sum(body) & 0xFF])


def witmotion(n):
    acceleration = wit_frame(0x51, round(n % 1000 * 2.048), 0x6155, 2048)
    return acceleration + wit_frame(0x52, 16) + wit_frame(0x53, 0x5155) + wit_frame(0x54, 0)


def witmotion_ble(n):
    return struct.pack("<BB9h", 0x55, 0x61, round(n % 1000 * 2.048), 0, 2048, 16, 0, 0, 0, 0, 0)


def bno085(n):
    body = struct.pack("<B6h3x", n % 256, -0x5556, 0, 0, n % 1000, 0, 1000)
    return b"\xaa\xaa" + body + bytes([sum(body) & 0xFF])


def csv(n):
    return b"%.3f,0.000,1.000,0.98,0.00,0.00\r\n" % (n % 1000 / 1000)


SENSORS = {witmotion: "witmotion", witmotion_ble: "witmotion", bno085: "bno085", csv: "csv"}


def number(sample):
    return round(sample.values[0] * 1000)
