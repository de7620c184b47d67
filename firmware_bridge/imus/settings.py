"""The `[imu]` section of the configuration."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from firmware_bridge.devices import Baud

ACCELERATION = ("ax", "ay", "az")
TURN_RATES = ("gx", "gy", "gz")

Column = Literal["ax", "ay", "az", "gx", "gy", "gz", "skip"]
Counts = Annotated[float, Meta(ge=1e-3, le=1e9)]


class ImuSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # WitMotion (either frame kind), a BNO085 in UART-RVC mode, or lines of numbers, as the Pico
    # firmware and most Arduino sketches print.
    kind: Literal["witmotion", "bno085", "csv"]
    # The serial port, best under /dev/serial/by-id.
    port: str
    # The port's speed. A WitMotion sensor found at another speed is moved to this one.
    baud: Baud = 115200
    # What the sensor is fixed to.
    mount: Literal["pen", "pad"] = "pen"
    # csv: what each number on a line is. Acceleration is needed; turn rates are optional.
    columns: tuple[Column, ...] = ("ax", "ay", "az", "gx", "gy", "gz")
    # csv: the unit of acceleration, or the number of raw counts in 1 g.
    accel_unit: Literal["g", "mg", "m/s2"] | Counts = "g"
    # csv: the unit of turn rates, or the number of raw counts in 1 degree/s.
    gyro_unit: Literal["deg/s", "rad/s"] | Counts = "deg/s"
    # csv: lines a second, roughly. The true rate is measured.
    rate: Annotated[float, Meta(ge=20, le=1000)] = 100.0

    def __post_init__(self) -> None:
        named = tuple(sorted(column for column in self.columns if column != "skip"))
        if named not in (ACCELERATION, ACCELERATION + TURN_RATES):
            raise ValueError(
                "`columns` needs ax, ay and az once each, and all or none of gx, gy, gz"
            )
        if self.kind == "witmotion" and self.baud not in (57600, 115200, 230400):
            raise ValueError("for 100 Hz a WitMotion sensor needs `baud` 57600, 115200 or 230400")
