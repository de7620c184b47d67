"""What every pad and IMU gives the daemon. Times are seconds of `time.monotonic()`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Protocol, TypeAlias, TypeVar

from msgspec import Meta

Baud = Annotated[int, Meta(ge=300, le=4_000_000)]


class DeviceError(Exception):
    """A device cannot be used. The message names it and gives the fix."""


class PenSample(NamedTuple):
    """One report. x runs right from 0 to 1 across the signing area; y runs down in the same unit.

    Every stroke ends with a sample whose `contact` is false, also on a pad without hover.
    """

    t: float
    x: float
    y: float
    contact: bool
    pressure: float | None = None  # 0 to 1.
    tilt: tuple[float, float] | None = None  # Lean towards +x and +y, in degrees.


class ImuSample(NamedTuple):
    t: float
    values: tuple[float, ...]  # Acceleration x, y, z in g, then any turn rates in degrees/s.


@dataclass(frozen=True)
class Dropped:
    """Input was lost, so the ink around it cannot be trusted."""


@dataclass(frozen=True)
class Online:
    name: str
    aspect: float | None = None  # A pad's signing area: height over width.


@dataclass(frozen=True)
class Offline:
    why: str


PadEvent: TypeAlias = PenSample | Dropped | Online | Offline
ImuEvent: TypeAlias = ImuSample | Online | Offline
Event_co = TypeVar("Event_co", covariant=True)


class Device(Protocol[Event_co]):
    async def run(self, emit: Callable[[Sequence[Event_co]], None]) -> None:
        """Emit events until cancelled, reconnecting as needed.

        `Online` and `Offline` come once for each change, and one of them comes first.
        """
