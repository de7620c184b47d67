"""Dates a sensor's samples on the host's clock, from their numbers and their late arrivals.

A sensor samples evenly, and delays only ever add. So samples lie on a straight line whose slope is
the sensor's period and which touches the arrivals that were least late.
"""

from collections import deque
from collections.abc import Sequence
from statistics import median

from firmware_bridge.devices import ImuSample
from firmware_bridge.imus.parser import Reading

RECENT = 24  # Batches that place the line.
SLOPES = 160  # Batches that measure the period. Their median ignores the steps that losses make.
FEWEST = 4
BREAK = 0.045  # Seconds. Two batches in a row as late as this mean that the sensor paused.


class SampleClock:
    def __init__(self, rate: float, baud: int) -> None:
        self.period = 1 / rate
        self._byte_seconds = 10 / baud
        self._recent: deque[tuple[int, float]] = deque(maxlen=RECENT)
        self._slopes: deque[float] = deque(maxlen=SLOPES)
        self._latest = float("-inf")

    def date(self, readings: Sequence[Reading], size: int, arrival: float) -> list[ImuSample]:
        """Date a batch of `size` bytes, all of which had come by the time `arrival`."""
        # Sending takes time, though never a whole period: over USB the baud rate is a fiction.
        sending = min(size / len(readings) * self._byte_seconds, self.period)
        start = self._observe(readings[-1].number + readings[-1].held, arrival) - sending / 2
        samples = []
        for number, values, _ in readings:
            self._latest = max(start + number * self.period, min(self._latest + 1e-4, arrival))
            samples.append(ImuSample(self._latest, values))
        return samples

    def _observe(self, number: int, arrival: float) -> float:
        """When sample 0 would have arrived without delay."""
        recent = self._recent
        if len(recent) >= FEWEST:
            self._slopes.append((arrival - recent[0][1]) / (number - recent[0][0]))
            self.period = median(self._slopes)
        recent.append((number, arrival))
        starts = [then - n * self.period for n, then in recent]
        if self._slopes and min(starts[-2:]) - min(starts) > BREAK + self.period:
            self._recent = deque(list(recent)[-2:], RECENT)
            return min(starts[-2:])
        return min(starts)
