"""A workbench for devices: a running device's events, and a serial cable that can be pulled."""

import asyncio
import itertools
import os
import tty
from contextlib import asynccontextmanager, suppress

from firmware_bridge.devices import Offline, Online, PenSample
from tests.waiting import until


class Events(list):
    def of(self, *kinds):
        return [event for event in self if isinstance(event, kinds)]

    @property
    def states(self):
        return [type(event) for event in self.of(Online, Offline)]

    async def reach(self, *states):
        await until(lambda: len(self.states) >= len(states))
        assert self.states == list(states), self.of(Online, Offline)


@asynccontextmanager
async def running(device):
    events = Events()
    task = asyncio.create_task(device.run(events.extend))
    try:
        yield events
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


def strokes(events):
    samples = (event for event in events if isinstance(event, PenSample))
    return [list(run) for down, run in itertools.groupby(samples, lambda s: s.contact) if down]


class Cable:
    """A pseudo-terminal behind a link, as under /dev/serial/by-id. We hold the device's end."""

    def __init__(self, link):
        self.link = link
        self.path = str(link)
        self.end = None

    def plug(self):
        self.end, self._port = os.openpty()
        tty.setraw(self._port)
        os.set_blocking(self.end, False)
        self.link.symlink_to(os.ttyname(self._port))

    def unplug(self):
        if self.end is not None:
            self.link.unlink()
            os.close(self.end)
            os.close(self._port)
            self.end = None

    def write(self, data):
        with suppress(BlockingIOError):  # Nobody is reading, so it is lost.
            os.write(self.end, data)

    def read(self):
        try:
            return os.read(self.end, 4096)
        except BlockingIOError:
            return b""
