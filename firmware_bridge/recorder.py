"""Raw input as the bytes of a file. The first piece, a header if any, comes once it is open."""

from collections.abc import AsyncIterator, Iterator

from firmware_bridge.pads import codes
from firmware_bridge.pads.codes import Event, State
from firmware_bridge.pads.discover import find_pad
from firmware_bridge.pads.evemu import format_description, format_events
from firmware_bridge.serial_port import SerialPort


async def record_serial(port: SerialPort) -> AsyncIterator[bytes]:
    with port.opened():
        yield b""
        while True:
            yield await port.read()


async def record_evdev(device: str | None) -> AsyncIterator[bytes]:
    """An evemu recording."""
    pad = find_pad(device)
    from firmware_bridge.pads.node import opened  # Linux only.

    with opened(pad, grab=True) as node:
        start, state = node.snapshot()
        yield (format_description(node.description) + format_events(_restore(state))).encode()
        while True:
            events = await node.read()
            yield format_events(event._replace(t=event.t - start) for event in events).encode()


def _restore(state: State) -> Iterator[Event]:
    """A frame that takes a device from all zeros to `state`, such as a pen that is down."""
    for slot, finger in state.slots.items():
        if finger.get(codes.ABS_MT_TRACKING_ID, -1) >= 0:
            yield Event(0, codes.EV_ABS, codes.ABS_MT_SLOT, slot)
            yield from (Event(0, codes.EV_ABS, code, value) for code, value in finger.items())
    for code, value in state.values.items():
        if value or code == codes.ABS_MT_SLOT:
            yield Event(0, codes.EV_ABS, code, value)
    yield from (Event(0, codes.EV_KEY, key, 1) for key in sorted(state.keys))
    yield Event(0, codes.EV_SYN, codes.SYN_REPORT, 0)
