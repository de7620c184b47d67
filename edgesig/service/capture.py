"""Collect one signature from a pad's and an IMU's samples. No I/O and no clock."""

import math
from collections.abc import Sequence

from edgesig.errors import UnusableInkError
from edgesig.matching import quality
from firmware_bridge.devices import ImuSample, PenSample

MAX_IMU_SAMPLES = 1000 * int(quality.MAX_SECONDS)


class Capture:
    """The ink of one turn at the pad.

    Spoiled ink is followed to its end all the same. Asking again at once would take the rest of
    the signature for a whole one, and reject it.
    """

    def __init__(self, since: float, pen_is_down: bool, with_imu: bool) -> None:
        self.ended = False
        self.spoiled: UnusableInkError | None = None
        self.last_active: float | None = None  # When ink last arrived.
        self.revision = 0  # Changes whenever the ink does.
        self._length = 0  # Samples up to the last contact. The hover after it is not yet ink.
        self._before_stroke: int | None = None  # That length before the last stroke.
        self._since = since
        self._touching = self._stale_stroke = pen_is_down
        self._down = False
        self._with_imu = with_imu
        self._pen: list[PenSample] = []
        self._imu: list[ImuSample] = []

    def next(self, now: float) -> "Capture":
        return Capture(now, self._touching, self._with_imu)

    def add(self, sample: PenSample, now: float) -> bool:
        """Take a sample, and say whether it draws or ends a stroke."""
        self._touching = sample.contact
        if self._stale_stroke or sample.t < self._since:
            self._stale_stroke = sample.contact  # A stroke begun before the turn never counts.
            return False
        draws = sample.contact or self._down
        if self.ended or not (draws or self._pen):
            return False
        if sample.contact and not self._down:
            self._before_stroke = self._length
        self._down = sample.contact
        if draws:
            self.last_active = now
        if self.spoiled:
            return False
        self._pen.append(sample)
        if sample.contact:
            self._length = len(self._pen)
            self.revision += 1
        if len(self._pen) > quality.MAX_POINTS or self.duration > quality.MAX_SECONDS:
            self.spoiled = UnusableInkError("too_long", "the signature took too long")
        return draws

    def add_motion(self, samples: Sequence[ImuSample]) -> None:
        self._imu += [sample for sample in samples if sample.t >= self._since]
        del self._imu[:-MAX_IMU_SAMPLES]

    def lose_input(self, now: float) -> None:
        if not self.ended:
            self.spoiled = UnusableInkError("dropped", "the pad lost some of the ink")
            self.last_active, self._down = now, False

    def discard_stroke(self) -> None:
        """The stroke that has just ended was a palm."""
        if self.ended or self.spoiled or self._before_stroke is None:
            return
        self._length, self._before_stroke = self._before_stroke, None
        self.revision += 1
        if self._length:
            del self._pen[self._length + 1 :]  # The lift stays, and parts the strokes.
        else:
            self._pen, self.last_active = [], None

    @property
    def duration(self) -> float:
        return self._pen[self._length - 1].t - self._pen[0].t if self._pen else 0.0

    def quiet_at(self, quiet: float) -> float:
        """When the signature ends, if no more ink comes. A resting pen is silent, but not up."""
        if self.ended or self._down or self.last_active is None:
            return math.inf
        return self.last_active + quiet

    @property
    def ready(self) -> bool:
        """Whether the ink so far can be scored: the pen is up, and the IMU has caught up."""
        if self.spoiled or not self._pen or (self._down and not self.ended):
            return False
        last_contact = self._pen[self._length - 1].t
        return not self._with_imu or (bool(self._imu) and self._imu[-1].t >= last_contact)

    def samples(self) -> tuple[list[PenSample], list[ImuSample]]:
        return self._pen[: self._length], list(self._imu)
