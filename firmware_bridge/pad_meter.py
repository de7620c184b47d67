"""How often a pad reports and whether it feels pressure, from the strokes that pass through it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from firmware_bridge.devices import PadEvent, PenSample

ENOUGH = 30  # Reports in contact, which a line of a few centimetres gives.


class PadReading(NamedTuple):
    rate: float  # Reports a second.
    pressure: bool


class PadMeter:
    """It keeps times and pressures, never positions."""

    def __init__(self) -> None:
        self.reading: PadReading | None = None
        self._recent: list[tuple[float, float | None]] = []

    def feed(self, events: Sequence[PadEvent]) -> None:
        for event in events:
            if isinstance(event, PenSample) and event.contact:
                self._recent.append((event.t, event.pressure))
                if len(self._recent) == ENOUGH:
                    self._measure()

    def _measure(self) -> None:
        times, pressures = zip(*self._recent, strict=True)
        self._recent.clear()
        # The longest steps are lifts and standstills. The rest are summed, as reports may bunch.
        steps = sorted(later - earlier for earlier, later in pairwise(times))[:-3]
        felt = len(set(pressures)) > 1 or bool(self.reading and self.reading.pressure)
        if seconds := sum(steps):
            self.reading = PadReading(len(steps) / seconds, felt)
