"""Switch the outputs off after the daemon has died: a Pi keeps a dead owner's levels.

This is a program of its own for `python3 -I -S`. It reads no configuration and imports no package,
so it starts in a few milliseconds and works whatever has been edited or upgraded since. It takes
`CHIP PIN=ACTIVE_LEVEL...` as arguments, or from the record that the daemon left for its unit.
"""

import fcntl
import os
import struct
import sys

RECORD = "lines"

# struct gpio_v2_line_request of linux/gpio.h: pin, consumer, flags and the number of lines.
REQUEST = struct.Struct("=I252x32sQ264xI28x")
GET_LINE = 0xC250B407
OUTPUT, ACTIVE_LOW = 1 << 3, 1 << 1


def switch_off(chip: str, *outputs: str) -> None:
    """A new output starts inactive. The lines are released when this process ends."""
    descriptor = os.open(chip, os.O_RDWR)
    for output in outputs:
        pin, active = output.split("=")
        flags = OUTPUT | (ACTIVE_LOW if active == "low" else 0)
        try:
            fcntl.ioctl(descriptor, GET_LINE, REQUEST.pack(int(pin), b"edgesig-failsafe", flags, 1))
        except OSError as error:  # Busy means that a new owner has set its level already.
            print(f"pin {pin} was left as it is: {error.strerror}", file=sys.stderr)


def _recorded() -> list[str]:
    try:
        record = os.open(f"{os.environ['RUNTIME_DIRECTORY']}/{RECORD}", os.O_RDONLY)
    except FileNotFoundError:  # No output was claimed.
        return []
    return os.read(record, 4096).decode().split()


if __name__ == "__main__" and (words := sys.argv[1:] or _recorded()):
    switch_off(*words)
