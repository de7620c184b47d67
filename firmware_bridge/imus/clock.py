"""Dates a sensor's samples on the host's clock, from their numbers and their late arrivals.

A sensor samples evenly, and delays only ever add. So samples lie on a straight line whose slope is
the sensor's period and which touches the arrivals that were least late.
"""

from collections import deque
from collections.abc import Sequence
from statistics import median

from firmware_bridge.devices import ImuSample
from firmware_bridge.imus.parser import Reading

RECENT = 36  # Batches that place the line.
SLOPES = 160  # Batches that measure the period. Their median ignores the steps that losses make.
FEWEST = 6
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
        start = self._observe(readings[-1].number + readings[-1].held, arrival) - sending
        samples = []
        for number, values, _ in readings:
            self._latest = max(start + number * self.period, min(self._latest + 1e-4, arrival))
            samples.append(ImuSample(self._latest, values))
        return samples

    def _observe(self, number: int, arrival: float) -> float:
        """When sample 0 would have arrived without delay."""
        self._recent.append((number, arrival))
        recent = list(self._recent)
        if len(recent) >= FEWEST:
            third = len(recent) // 3
            early, late = (
                min(recent[:third], key=self._start),
                min(recent[-third:], key=self._start),
            )
            self._slopes.append((late[1] - early[1]) / (late[0] - early[0]))
            self.period = median(self._slopes)
        start, latest = min(map(self._start, recent)), min(map(self._start, recent[-2:]))
        if self._slopes and latest - start > BREAK + self.period:
            self._recent = deque(recent[-2:], RECENT)
            return latest
        return start

    def _start(self, batch: tuple[int, float]) -> float:
        number, arrival = batch
        return arrival - number * self.period
