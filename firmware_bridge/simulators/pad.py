"""A pad without hardware, whose ink still goes through the real event decoder."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence

from firmware_bridge.devices import Dropped, Online, PenSample
from firmware_bridge.pads.decoder import Decoder
from firmware_bridge.pads.settings import PadSettings
from firmware_bridge.simulators.device import SimulatedDevice
from firmware_bridge.simulators.encoder import HEIGHT, WIDTH, encode, tablet
from firmware_bridge.simulators.imu import SimulatedImu, pen_motion


class SimulatedPad(SimulatedDevice[PenSample | Dropped]):
    def __init__(self, speed: float = 1.0, *, imu: SimulatedImu | None = None) -> None:
        """Above a `speed` of 1, up to `math.inf`, the pad's clock runs ahead of the real one."""
        super().__init__(Online("simulated pad", HEIGHT / WIDTH))
        self._speed = speed
        self._imu = imu
        self._clock = 0.0

    async def play(self, samples: Sequence[PenSample]) -> None:
        """Write the samples from now on, and return after the last one."""
        await self._running.wait()
        if not samples:
            return
        began = time.monotonic()
        start = max(began, self._clock)
        samples = [s._replace(t=start + s.t - samples[0].t) for s in samples]
        self._clock = samples[-1].t
        device = tablet(pressure=samples[0].pressure is not None, tilt=samples[0].tilt is not None)
        decoder = Decoder(device, PadSettings())
        motion = deque(pen_motion(samples) if self._imu else ())
        for frame in encode(samples):
            t = frame[-1].t
            # Even at endless speed the listeners get a turn, or a long signature floods them.
            await asyncio.sleep(began + (t - start) / self._speed - time.monotonic())
            while self._imu and motion and motion[0].t <= t:
                self._imu.send([motion.popleft()])
            self.send(decoder.feed(frame))
        if self._imu:
            self._imu.send(list(motion))

    def drop_events(self) -> None:
        """Report that the kernel's queue overflowed."""
        self.send([Dropped()])
