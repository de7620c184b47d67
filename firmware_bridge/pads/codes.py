"""The kernel's input events, without python-evdev, so that recordings read on any system."""

from dataclasses import dataclass, field
from typing import NamedTuple

EV_SYN, EV_KEY, EV_ABS = 0, 1, 3
SYN_REPORT, SYN_MT_REPORT, SYN_DROPPED = 0, 2, 3

BTN_LEFT, BTN_TOUCH = 0x110, 0x14A
BTN_TOOL_PEN, BTN_TOOL_RUBBER, BTN_TOOL_FINGER = 0x140, 0x141, 0x145
WRITING_TOOLS = frozenset({BTN_TOOL_PEN, 0x142, 0x143, 0x144})  # And brush, pencil, airbrush.

ABS_X, ABS_Y, ABS_Z, ABS_RX = 0x00, 0x01, 0x02, 0x03
ABS_PRESSURE, ABS_TILT_X, ABS_TILT_Y = 0x18, 0x1A, 0x1B
ABS_MT_SLOT, ABS_MT_POSITION_X, ABS_MT_POSITION_Y = 0x2F, 0x35, 0x36
ABS_MT_TOOL_TYPE, ABS_MT_TRACKING_ID, ABS_MT_PRESSURE, ABS_MT_DISTANCE = 0x37, 0x39, 0x3A, 0x3B
MT_TOOL_PALM = 2

INPUT_PROP_POINTER, INPUT_PROP_DIRECT = 0, 1


class Event(NamedTuple):
    t: float
    type: int
    code: int
    value: int


class Axis(NamedTuple):
    minimum: int
    maximum: int
    resolution: int = 0  # Units in a millimetre or a radian. Often missing or wrong.

    @property
    def span(self) -> int:
        return max(self.maximum - self.minimum, 1)

    def fraction(self, value: int) -> float:
        return (value - self.minimum) / self.span


@dataclass
class Description:
    """What a device says that it is and can send."""

    name: str = ""
    ids: tuple[int, ...] = (0, 0, 0, 0)  # Bus, vendor, product, version.
    properties: set[int] = field(default_factory=set)
    keys: set[int] = field(default_factory=set)
    axes: dict[int, Axis] = field(default_factory=dict)

    @property
    def usb_id(self) -> str:
        return f"{self.ids[1]:04x}:{self.ids[2]:04x}"


@dataclass
class State:
    """What a device holds now. The kernel sends only changes, so reading must start from this."""

    keys: set[int] = field(default_factory=set)
    values: dict[int, int] = field(default_factory=dict)
    slots: dict[int, dict[int, int]] = field(default_factory=dict)  # The values of each finger.

    def apply(self, event: Event) -> None:
        _, kind, code, value = event
        if kind == EV_KEY:
            (self.keys.add if value else self.keys.discard)(code)
        elif kind == EV_ABS:
            (self.slot if code > ABS_MT_SLOT else self.values)[code] = value

    @property
    def slot(self) -> dict[int, int]:
        return self.slots.setdefault(self.values.get(ABS_MT_SLOT, 0), {})
