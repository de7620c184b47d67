"""One open /dev/input/event node, with the calls that python-evdev lacks."""

import errno
import fcntl
import struct
import time
from array import array
from collections.abc import Iterator
from contextlib import closing, contextmanager

import evdev

from firmware_bridge.devices import DeviceError
from firmware_bridge.pads import codes
from firmware_bridge.pads.codes import Axis, Description, Event, State
from firmware_bridge.pads.discover import Candidate
from firmware_bridge.reconnect import readable

EVIOCSCLOCKID = 0x400445A0
EVIOCGMTSLOTS = 0x8000450A  # With the buffer's size in bits 16 and up.
SNAPSHOT_TRIES = 4

ADVICE = {
    errno.ENODEV: "was unplugged",
    errno.ENOENT: "was unplugged",
    errno.EACCES: (
        "may not be opened: for the service, run systemd/install.sh again; "
        "otherwise add this user to the group `input`"
    ),
    errno.EBUSY: "is held by another program, such as a running edgesig service",
}


class Node:
    def __init__(self, pad: Candidate, device: "evdev.InputDevice[str]") -> None:
        self._pad, self._device = pad, device
        self._latest = 0.0
        capabilities = device.capabilities(absinfo=False)
        ranges = {code: device.absinfo(code) for code in capabilities.get(codes.EV_ABS, [])}
        self.description = Description(
            name=pad.name,
            ids=tuple(device.info),
            properties=set(device.input_props()),
            keys=set(capabilities.get(codes.EV_KEY, [])),
            axes={code: Axis(a.min, a.max, a.resolution) for code, a in ranges.items()},
        )

    async def read(self) -> list[Event]:
        await readable(self._device.fd)
        with _explained(self._pad):
            return self._waiting()

    def snapshot(self) -> tuple[float, State]:
        """The time and the device's state. Events from before that are thrown away."""
        with _explained(self._pad):
            self._waiting()
            for _ in range(SNAPSHOT_TRIES):
                self._latest = time.monotonic()
                state = self._state()
                if not self._waiting():  # Otherwise it changed while it was being read.
                    break
        return self._latest, state

    def _state(self) -> State:
        state, axes = State(keys=set(self._device.active_keys())), self.description.axes
        for code in axes:
            if code <= codes.ABS_MT_SLOT:
                state.values[code] = self._device.absinfo(code).value
            elif codes.ABS_MT_SLOT in axes:
                row = array("i", [code, *[0] * (axes[codes.ABS_MT_SLOT].maximum + 1)])
                fcntl.ioctl(self._device.fd, EVIOCGMTSLOTS | (len(row) * row.itemsize) << 16, row)
                for slot, value in enumerate(row[1:]):
                    state.slots.setdefault(slot, {})[code] = value
        return state

    def _waiting(self) -> list[Event]:
        events = []
        try:
            while True:
                for event in self._device.read():
                    self._latest = max(self._latest, event.timestamp())
                    events.append(Event(self._latest, event.type, event.code, event.value))
        except BlockingIOError:
            return events


@contextmanager
def opened(pad: Candidate, *, grab: bool) -> Iterator[Node]:
    """Events are dated on the monotonic clock. With `grab`, no other program gets them."""
    with _explained(pad):
        device = evdev.InputDevice(pad.node)
    with closing(device):
        with _explained(pad):
            fcntl.ioctl(device.fd, EVIOCSCLOCKID, struct.pack("i", time.CLOCK_MONOTONIC))
            if grab:
                device.grab()
            node = Node(pad, device)
        yield node


@contextmanager
def _explained(pad: Candidate) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = ADVICE.get(error.errno or 0, f"cannot be read: {error.strerror}")
        raise DeviceError(f"the pad {pad.name!r} ({pad.node}) {advice}") from error
