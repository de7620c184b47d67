"""How long ago something happened, never overestimated, by a wall clock that may be stepped.

A lock-out is stamped with the database's wall time, because it must mean something after a reboot
and at other tills. Each device watches that clock against its own monotonic one, and believes
wall times only across the period in which the two have agreed.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic

import msgspec

from edgesig.store.private_files import open_private

JITTER = 0.5  # Seconds by which two readings may disagree without being a step.


class Reading(msgspec.Struct, frozen=True):
    offset: float  # Wall time less monotonic time. A step changes it, and so does a reboot.
    error: float
    taken: float
    steady_since: float


class Clock:
    def __init__(self, path: Path) -> None:
        """`path` lets the next process on this device carry on from this one."""
        self._path = path
        self._lock = threading.Lock()
        self._last = Reading(offset=float("inf"), error=0, taken=0, steady_since=0)
        with suppress(OSError, msgspec.DecodeError):
            self._last = msgspec.msgpack.decode(path.read_bytes(), type=Reading)

    def observe(self, wall_time: Callable[[], float]) -> None:
        before, wall, after = monotonic(), wall_time(), monotonic()
        offset, error = wall - (before + after) / 2, (after - before) / 2
        with self._lock:
            last, now = self._last, monotonic()
            allowed = JITTER + error + last.error
            steady = now >= last.taken and abs(offset - last.offset) <= allowed
            if steady and error > JITTER:
                return  # A slow answer says less than the reading that it would replace.
            self._last = Reading(offset, error, now, last.steady_since if steady else now)
            if not steady:
                with suppress(OSError), open(self._path, "wb", opener=open_private) as file:
                    file.write(msgspec.msgpack.encode(self._last))

    def now(self) -> float:
        return monotonic() + self._last.offset

    def steady_for(self) -> float:
        """Seconds since the last step or reboot."""
        return monotonic() - self._last.steady_since

    def since(self, stamp: float) -> float:
        """Seconds that have surely passed since `now()` gave `stamp`, here or at another till."""
        by_wall = self.now() - stamp
        if by_wall < -60:
            return self.steady_for()  # The clock was stepped back after the stamp was made.
        return max(0.0, min(by_wall, self.steady_for()))
