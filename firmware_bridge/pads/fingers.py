"""Who is touching a multitouch screen, under either of the kernel's two protocols."""

import itertools
import math
from typing import TypeAlias

from firmware_bridge.pads import codes
from firmware_bridge.pads.codes import State

Finger: TypeAlias = dict[int, int]  # Its ABS_MT_* values.

MOST_FINGERS = 32
LONGEST_STEP = 0.25  # Of the screen, in one frame. Anything further is another finger.


def slotted(state: State) -> dict[int, Finger]:
    """Protocol B: the fingers by tracking id."""
    return {
        finger[codes.ABS_MT_TRACKING_ID]: finger
        for finger in state.slots.values()
        if finger.get(codes.ABS_MT_TRACKING_ID, -1) >= 0
    }


class AnonymousFingers:
    """Protocol A lists the fingers in any order, so each is matched to the last frame's nearest."""

    def __init__(self, x: codes.Axis, y: codes.Axis) -> None:
        self._x, self._y = x, y
        self._listed: list[Finger] = []
        self._before: dict[int, Finger] = {}
        self._new_ids = itertools.count(1 << 32)  # Beyond any id that a device can give.

    def add(self, finger: Finger) -> None:
        placed = codes.ABS_MT_POSITION_X in finger and codes.ABS_MT_POSITION_Y in finger
        if placed and len(self._listed) < MOST_FINGERS:
            self._listed.append(finger)

    def end_frame(self) -> dict[int, Finger]:
        listed, self._listed = self._listed, []
        now = {f[codes.ABS_MT_TRACKING_ID]: f for f in listed if codes.ABS_MT_TRACKING_ID in f}
        unnamed = {i: f for i, f in enumerate(listed) if codes.ABS_MT_TRACKING_ID not in f}
        steps = sorted(
            (math.dist(self._position(old), self._position(new)), known, index)
            for known, old in self._before.items()
            for index, new in unnamed.items()
        )
        for step, known, index in steps:
            if step <= LONGEST_STEP and known not in now and index in unnamed:
                now[known] = unnamed.pop(index)
        now.update({next(self._new_ids): finger for finger in unnamed.values()})
        self._before = now
        return now

    def _position(self, finger: Finger) -> tuple[float, float]:
        return (
            self._x.fraction(finger[codes.ABS_MT_POSITION_X]),
            self._y.fraction(finger[codes.ABS_MT_POSITION_Y]),
        )
