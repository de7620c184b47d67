"""Lines of numbers, as the Pico firmware and Arduino sketches print them."""

import math
import re

from firmware_bridge.imus.parser import Reading
from firmware_bridge.imus.settings import ACCELERATION, TURN_RATES, ImuSettings

LONGEST_LINE = 512
LABEL = re.compile(rb"[A-Za-z]\w*\s*[:=]")  # As in the Arduino plotter's `ax:0.12`.
SEPARATORS = bytes.maketrans(b",;", b"  ")
COUNTS = {"g": 1.0, "mg": 1000.0, "m/s2": 9.80665, "deg/s": 1.0, "rad/s": math.pi / 180}
MOST_G, MOST_DEGREES = 64, 8000  # Beyond any sensor's range: such a line is noise.


class CsvParser:
    def __init__(self, settings: ImuSettings) -> None:
        self._width = len(settings.columns)
        self._channels = [
            (settings.columns.index(name), COUNTS[unit] if isinstance(unit, str) else unit, most)
            for names, unit, most in (
                (ACCELERATION, settings.accel_unit, MOST_G),
                (TURN_RATES, settings.gyro_unit, MOST_DEGREES),
            )
            for name in names
            if name in settings.columns
        ]
        # Reading may begin inside a number, so nothing counts until a line has ended.
        self._tail: bytes | None = None
        self._number = 0

    def feed(self, data: bytes) -> list[Reading]:
        *lines, tail = ((self._tail or b"") + data).replace(b"\r", b"\n").split(b"\n")
        if self._tail is None:
            if not lines:
                return []
            del lines[0]
        self._tail = tail if len(tail) <= LONGEST_LINE else None
        readings = []
        for line in lines:
            labelled = b":" in line or b"=" in line
            short = line if len(line) <= LONGEST_LINE else b""
            fields = (LABEL.sub(b" ", short) if labelled else short).translate(SEPARATORS).split()
            self._number += round(len(fields) / self._width)  # Damaged lines took their time too.
            if len(fields) == self._width and (values := self._values(fields)):
                readings.append(Reading(self._number, values))
        return readings

    def _values(self, fields: list[bytes]) -> tuple[float, ...] | None:
        values = []
        for column, counts, most in self._channels:
            try:
                value = float(fields[column]) / counts
            except ValueError:
                return None
            if not abs(value) <= most:
                return None
            values.append(value)
        return tuple(values)
