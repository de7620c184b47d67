"""Virtual input devices in the real kernel."""

import os
import time

import evdev

from firmware_bridge.pads import codes
from firmware_bridge.simulators.encoder import encode, tablet


class VirtualPad:
    """Plugged in when made, and unplugged by `close` or at the end of a `with` block."""

    def __init__(self, description=None):
        self.description = description = description or tablet()
        axes = [
            (code, evdev.AbsInfo(0, axis.minimum, axis.maximum, 0, 0, axis.resolution))
            for code, axis in description.axes.items()
        ]
        bus, vendor, product, version = description.ids
        self._device = evdev.UInput(
            {codes.EV_KEY: sorted(description.keys), codes.EV_ABS: axes},
            name=description.name,
            bustype=bus,
            vendor=vendor,
            product=product,
            version=version,
            input_props=sorted(description.properties),
        )
        self.node = self._device.device.path

    def send(self, events):
        for event in events:
            self._device.write(event.type, event.code, event.value)

    def play(self, samples):
        """Write pen samples in real time. The kernel dates them, so a busy host adds jitter."""
        frames = list(encode(samples))
        # The guest has one core, and a hand does not wait while the daemon scores.
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
        try:
            offset = time.monotonic() - samples[0].t
            for frame in frames:
                time.sleep(max(0, frame[-1].t + offset - time.monotonic()))
                self.send(frame)
        finally:
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))

    def close(self):
        self._device.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
