"""The kiosk page as a pad: its pointer events become pen samples on the daemon's clock."""

import asyncio
import math
from collections.abc import Callable, Sequence
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from firmware_bridge.devices import Dropped, Offline, Online, PadEvent, PenSample

MAX_BATCH = 1000

Seconds: TypeAlias = Annotated[float, Meta(ge=0, le=1e10)]  # On the page's clock.
Position: TypeAlias = Annotated[float, Meta(ge=-100, le=100)]  # A stroke may leave the box.
Lean: TypeAlias = Annotated[float, Meta(ge=-90, le=90)]


class Point(Struct, array_like=True, forbid_unknown_fields=True):
    t: Seconds
    x: Position
    y: Position
    contact: bool
    pressure: Annotated[float, Meta(ge=0, le=1)] | None = None
    tilt: tuple[Lean, Lean] | None = None


class Batch(Struct, tag="ink", tag_field="event", forbid_unknown_fields=True):
    """Points written in one turn. An empty batch only tells the time."""

    turn: int
    sent: Seconds
    points: Annotated[list[Point], Meta(max_length=MAX_BATCH)]
    lost: bool = False  # The browser took the pointer away, or the box changed size.


class BrowserPad:
    """Online while a page is attached. The page that attached last is the pad."""

    def __init__(self) -> None:
        self.page: object | None = None
        self._emit: Callable[[Sequence[PadEvent]], None] = lambda events: None
        self._turn: int | None = None
        self._offset = math.inf
        self._last: PenSample | None = None  # In this turn.

    async def run(self, emit: Callable[[Sequence[PadEvent]], None]) -> None:
        self._emit = emit
        self._announce()
        await asyncio.Future()

    def attach(self, page: object) -> None:
        earlier, self.page = self.page, page
        if earlier is None:
            self._announce()
        elif self._last is not None:
            # Two pages share neither a clock nor a box, so their ink cannot be joined.
            self._emit([Dropped()])
        self._end_turn()

    def detach(self, page: object) -> None:
        if page is self.page:
            self.page = None
            self._announce()
            self._end_turn()

    def receive(self, page: object, batch: Batch, *, turn: int, now: float) -> None:
        """Take a batch that arrived at `now`, unless it was written for another turn."""
        if page is not self.page or batch.turn != turn:
            return
        if turn != self._turn:
            self._end_turn()
            self._turn = turn
        if batch.lost:
            self._emit([Dropped()])
            self._end_turn()
            return
        if self._last is None:
            # The quickest message gives the best offset between the clocks. It is fixed once
            # there is ink, so a network that stalls or bunches cannot change the rhythm.
            self._offset = min(self._offset, now - batch.sent)
        samples = [self._sample(point) for point in batch.points]
        if samples:
            self._emit(samples)

    def _sample(self, point: Point) -> PenSample:
        t = point.t + self._offset
        if self._last is not None:
            t = max(t, self._last.t)
        self._last = PenSample(t, point.x, point.y, point.contact, point.pressure, point.tilt)
        return self._last

    def _end_turn(self) -> None:
        """Lift a pen that was left down and forget the clock."""
        last, self._last, self._turn, self._offset = self._last, None, None, math.inf
        if last is not None and last.contact:
            self._emit([last._replace(contact=False)])

    def _announce(self) -> None:
        attached = self.page is not None
        self._emit([Online("kiosk page") if attached else Offline("no kiosk page is open")])
