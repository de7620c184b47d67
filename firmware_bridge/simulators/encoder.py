"""Pen samples as the kernel events that a tablet would send for them."""

import math
from collections.abc import Iterator, Sequence

from firmware_bridge.devices import PenSample
from firmware_bridge.pads import codes
from firmware_bridge.pads.codes import Axis, Description, Event

WIDTH, HEIGHT = 32000, 16000  # 160 by 80 mm.
FULL_PRESSURE = 4095
TILT = Axis(-9000, 9000, round(math.degrees(100)))
MARGIN = 0.1


def tablet(*, pressure: bool = True, tilt: bool = True) -> Description:
    axes = {codes.ABS_X: Axis(0, WIDTH, 200), codes.ABS_Y: Axis(0, HEIGHT, 200)}
    if pressure:
        axes[codes.ABS_PRESSURE] = Axis(0, FULL_PRESSURE)
    if tilt:
        axes |= {codes.ABS_TILT_X: TILT, codes.ABS_TILT_Y: TILT}
    return Description(
        name="edgesig simulated pen",
        ids=(6, 0xED6E, 0x0001, 1),  # The virtual bus.
        properties={codes.INPUT_PROP_DIRECT},
        keys={codes.BTN_TOOL_PEN, codes.BTN_TOUCH},
        axes=axes,
    )


def fitted(samples: Sequence[PenSample]) -> list[PenSample]:
    """Ink in any units, scaled to lie on the tablet, with pressures of at most 1."""
    left, top = min(s.x for s in samples), min(s.y for s in samples)
    width, height = max(s.x for s in samples) - left, max(s.y for s in samples) - top
    scale = (1 - 2 * MARGIN) / (max(width, height * WIDTH / HEIGHT) or 1)
    hardest = max(1, *(s.pressure or 0 for s in samples))
    return [
        s._replace(
            x=MARGIN + (s.x - left) * scale,
            y=MARGIN * HEIGHT / WIDTH + (s.y - top) * scale,
            pressure=s.pressure and s.pressure / hardest,
        )
        for s in samples
    ]


def encode(samples: Sequence[PenSample]) -> Iterator[list[Event]]:
    """One frame for each sample. After a last sample in the air the pen leaves range."""
    held: dict[tuple[int, int], int] = {}
    for index, sample in enumerate(samples, 1):
        values = {
            (codes.EV_KEY, codes.BTN_TOOL_PEN): int(sample.contact or index < len(samples)),
            (codes.EV_KEY, codes.BTN_TOUCH): int(sample.contact),
            (codes.EV_ABS, codes.ABS_X): round(sample.x * WIDTH),
            (codes.EV_ABS, codes.ABS_Y): round(sample.y * WIDTH),
        }
        if sample.pressure is not None:
            values[codes.EV_ABS, codes.ABS_PRESSURE] = round(sample.pressure * FULL_PRESSURE)
        if sample.tilt is not None:
            values[codes.EV_ABS, codes.ABS_TILT_X] = round(sample.tilt[0] * 100)
            values[codes.EV_ABS, codes.ABS_TILT_Y] = round(sample.tilt[1] * 100)
        frame = [Event(sample.t, *key, v) for key, v in values.items() if held.get(key) != v]
        held = values
        yield [*frame, Event(sample.t, codes.EV_SYN, codes.SYN_REPORT, 0)]
