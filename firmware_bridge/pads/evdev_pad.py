"""A live pen or touchscreen."""

import time
from collections.abc import Callable, Sequence

from firmware_bridge.devices import DeviceError, Online, PadEvent
from firmware_bridge.pads import codes
from firmware_bridge.pads.decoder import Decoder
from firmware_bridge.pads.discover import AUTOMATIC, find_pad
from firmware_bridge.pads.settings import PadSettings
from firmware_bridge.reconnect import Report, keep_connected


class EvdevPad:
    def __init__(self, settings: PadSettings) -> None:
        self._settings = settings
        self._kinds = AUTOMATIC

    async def run(self, emit: Callable[[Sequence[PadEvent]], None]) -> None:
        def send(events: Sequence[PadEvent]) -> None:
            if events:
                emit(events)

        await keep_connected(lambda report: self._session(send, report), lambda s: emit([s]))

    async def _session(self, send: Callable[[Sequence[PadEvent]], None], report: Report) -> None:
        pad = find_pad(self._settings.device, self._kinds)
        self._kinds = (pad.kind,)  # Unplugging the pen must not hand us the kiosk's touchscreen.
        from firmware_bridge.pads.node import opened  # Linux only.

        with opened(pad, grab=not self._settings.shared) as node:
            decoder = Decoder(node.description, self._settings)
            t, state = node.snapshot()
            report(Online(pad.name, decoder.aspect))
            try:
                while True:
                    decoder.resume(state)
                    send(decoder.feed([codes.Event(t, codes.EV_SYN, codes.SYN_REPORT, 0)]))
                    while not decoder.lost:
                        send(decoder.feed(await node.read()))
                    t, state = node.snapshot()
            except DeviceError:
                send(decoder.lift(time.monotonic()))
                raise
