"""Made-up devices, and a short way to write their events."""

from firmware_bridge.pads import codes
from firmware_bridge.pads.codes import Axis, Description, Event

CODES = {
    "x": (codes.EV_ABS, codes.ABS_X),
    "y": (codes.EV_ABS, codes.ABS_Y),
    "z": (codes.EV_ABS, codes.ABS_Z),
    "rx": (codes.EV_ABS, codes.ABS_RX),
    "pressure": (codes.EV_ABS, codes.ABS_PRESSURE),
    "tilt_x": (codes.EV_ABS, codes.ABS_TILT_X),
    "slot": (codes.EV_ABS, codes.ABS_MT_SLOT),
    "id": (codes.EV_ABS, codes.ABS_MT_TRACKING_ID),
    "mx": (codes.EV_ABS, codes.ABS_MT_POSITION_X),
    "my": (codes.EV_ABS, codes.ABS_MT_POSITION_Y),
    "tool": (codes.EV_ABS, codes.ABS_MT_TOOL_TYPE),
    "distance": (codes.EV_ABS, codes.ABS_MT_DISTANCE),
    "touch": (codes.EV_KEY, codes.BTN_TOUCH),
    "left": (codes.EV_KEY, codes.BTN_LEFT),
    "pen": (codes.EV_KEY, codes.BTN_TOOL_PEN),
    "eraser": (codes.EV_KEY, codes.BTN_TOOL_RUBBER),
    "next": (codes.EV_SYN, codes.SYN_MT_REPORT),
    "dropped": (codes.EV_SYN, codes.SYN_DROPPED),
}
WIDE, HIGH = Axis(0, 1000), Axis(0, 500)


def device(name, keys, **axes):
    return Description(
        name=name,
        ids=(6, 0x1234, len(name), 1),
        properties={codes.INPUT_PROP_DIRECT},
        keys={CODES[key][1] for key in keys.split()},
        axes={CODES[axis][1]: limits for axis, limits in axes.items()},
    )


PEN = device("test pen", "touch pen eraser", x=WIDE, y=HIGH, pressure=Axis(0, 100))
SCREEN = device(
    "test screen",
    "touch",
    x=WIDE,
    y=HIGH,
    mx=WIDE,
    my=HIGH,
    slot=Axis(0, 4),
    id=Axis(0, 65535),
    tool=Axis(0, 2),
)


def frames(script):
    """Events from text such as "x=1 y=2 touch=1 | touch=0": one frame every 10 ms."""
    events = []
    for number, frame in enumerate(script.split("|")):
        for word in frame.split():
            name, _, value = word.partition("=")
            events.append(Event(number / 100, *CODES[name], int(value or 0)))
        events.append(Event(number / 100, codes.EV_SYN, codes.SYN_REPORT, 0))
    return events


def thousandths(strokes):
    return [[(round(s.x * 1000), round(s.y * 1000)) for s in stroke] for stroke in strokes]
