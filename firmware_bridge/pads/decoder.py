"""Kernel input events in, pen samples out. No I/O: pads, recordings and simulators all use it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from firmware_bridge.devices import Dropped, PenSample
from firmware_bridge.pads import codes
from firmware_bridge.pads.codes import Axis, Description, Event, State
from firmware_bridge.pads.fingers import AnonymousFingers, Finger, slotted
from firmware_bridge.pads.settings import PadSettings
from firmware_bridge.pads.surface import Surface

POINTER_AXES = (codes.ABS_X, codes.ABS_Y)
SHIFTED_AXES = (codes.ABS_Z, codes.ABS_RX)  # Some panels declare the first pair and send these.
FINGER_AXES = (codes.ABS_MT_POSITION_X, codes.ABS_MT_POSITION_Y)
POSITION_AXES = (FINGER_AXES, POINTER_AXES, SHIFTED_AXES)

POINTER = -1  # The identity of a pen, or of the one touch that a simple screen can tell.
NEAR_CORNER = 0.02  # Of the surface. Only from this close is a move to 0,0 believed.
JITTER = 0.003  # Of the surface.


@dataclass(frozen=True)
class Palm(Dropped):
    """The stroke that has just ended was made by a palm, and is not ink."""


class Contact(NamedTuple):
    axes: tuple[int, int]
    values: dict[int, int]

    @property
    def raw(self) -> tuple[int, int]:
        return self.values.get(self.axes[0], 0), self.values.get(self.axes[1], 0)

    @property
    def palm(self) -> bool:
        return self.values.get(codes.ABS_MT_TOOL_TYPE) == codes.MT_TOOL_PALM


def lean(axis: Axis, value: int) -> float:
    """Tilt in degrees. Older drivers give no resolution, and put upright in mid-range."""
    upright = 0 if axis.minimum < 0 else (axis.minimum + axis.maximum + 1) / 2
    per_degree = math.radians(axis.resolution) if axis.resolution > 0 else 0
    return (value - upright) / max(per_degree or 1, axis.span / 180)


class Decoder:
    """Follows one contact at a time, from where it lands in the signing area until it lifts.

    Devices declare more than they send, so what kind this one is follows from its events.
    """

    def __init__(self, description: Description, settings: PadSettings) -> None:
        self._axes = axes = description.axes
        self._surfaces = {
            pair: Surface(axes[pair[0]], axes[pair[1]], settings)
            for pair in POSITION_AXES
            if pair[0] in axes and pair[1] in axes
        }
        if not self._surfaces:
            raise ValueError("the device has no position axes: it is not a pen or a touchscreen")
        self.aspect = next(iter(self._surfaces.values())).aspect
        self.lost = False  # Events were dropped. Nothing more is read until `resume`.
        self._state = State()
        self._sent: set[int] = set()  # Codes of keys and axes, which do not overlap here.
        self._anonymous: AnonymousFingers | None = None
        self._judged: set[int] = set()  # Contacts whose landing has been seen.
        self._followed: int | None = None
        self._last: PenSample | None = None  # The latest point of the stroke being written.
        self._last_raw = (0, 0)

    def resume(self, state: State) -> None:
        """Go on from what the device holds: at the start, and after lost events."""
        self._state, self.lost = state, False
        self._sent |= state.keys
        if slotted(state):
            self._sent.add(codes.ABS_MT_TRACKING_ID)

    def feed(self, events: Iterable[Event]) -> list[PenSample | Dropped]:
        decoded: list[PenSample | Dropped] = []
        for event in events:
            if self.lost:
                break
            if event.type in (codes.EV_KEY, codes.EV_ABS):
                self._state.apply(event)
                if (event.type == codes.EV_KEY) == (event.code >= codes.BTN_LEFT):
                    self._sent.add(event.code)
            elif event.type != codes.EV_SYN:
                continue
            elif event.code == codes.SYN_REPORT:
                decoded += self._frame(event.t)
            elif event.code == codes.SYN_MT_REPORT:
                self._list_finger()
            elif event.code == codes.SYN_DROPPED:
                self.lost = True
                decoded.append(Dropped())
        return decoded

    def lift(self, t: float) -> list[PenSample]:
        """End the stroke being written, if there is one, where it last was."""
        last, self._last, self._followed = self._last, None, None
        if last is None:
            return []
        return [last._replace(t=t, contact=False, pressure=None if last.pressure is None else 0.0)]

    def _list_finger(self) -> None:
        if FINGER_AXES in self._surfaces:
            if self._anonymous is None:
                self._anonymous = AnonymousFingers(*(self._axes[code] for code in FINGER_AXES))
            self._anonymous.add(dict(self._state.slot))
            self._state.slots.clear()

    def _frame(self, t: float) -> list[PenSample | Dropped]:
        contacts = self._contacts()
        decoded: list[PenSample | Dropped] = []
        if self._last is not None and self._followed is not None:
            followed = contacts.get(self._followed)
            if followed is None:
                lift, hover = self.lift(t), self._hover(t) if not contacts else []
                decoded += hover or lift
            elif followed.palm:
                decoded += [*self.lift(t), Palm()]
            elif self._is_false_origin(followed):
                decoded.append(self._last._replace(t=t))
            else:
                decoded.append(self._write(t, followed))
        elif not contacts:
            decoded += self._hover(t)

        self._judged &= contacts.keys()
        for identity, contact in contacts.items():
            if identity in self._judged or contact.raw == (0, 0):
                continue
            self._judged.add(identity)
            inside = self._surfaces[contact.axes].contains(contact.raw)
            if self._followed is None and inside and not contact.palm:
                self._followed = identity
                decoded.append(self._write(t, contact))
        return decoded

    def _contacts(self) -> dict[int, Contact]:
        """Everything that touches the surface, by an identity that lasts until it lifts."""
        keys = self._state.keys
        fingers = self._anonymous.end_frame() if self._anonymous else slotted(self._state)
        has_touch_key = codes.BTN_TOUCH in self._sent
        down = (codes.BTN_TOUCH if has_touch_key else codes.BTN_LEFT) in keys
        if codes.BTN_TOOL_RUBBER in keys or (has_touch_key and not down):
            return {}
        multitouch = FINGER_AXES in self._surfaces and (
            self._anonymous or codes.ABS_MT_TRACKING_ID in self._sent
        )
        if multitouch and keys.isdisjoint(codes.WRITING_TOOLS):
            alone = len(fingers) == 1
            return {
                identity: Contact(FINGER_AXES, self._steadied(finger) if alone else finger)
                for identity, finger in fingers.items()
                if not finger.get(codes.ABS_MT_DISTANCE)
            }
        pointer = self._pointer()
        return {POINTER: pointer} if down and pointer else {}

    def _steadied(self, finger: Finger) -> Finger:
        """A lone finger where the kernel's pointer has it, which is with its jitter filtered."""
        pointer = {
            own: self._state.values[shared]
            for own, shared in zip(FINGER_AXES, POINTER_AXES, strict=True)
            if shared in self._sent
            and abs(self._state.values.get(shared, math.inf) - finger.get(own, 0))
            <= JITTER * self._axes[own].span
        }
        return finger | pointer

    def _pointer(self) -> Contact | None:
        shifted = self._sent.isdisjoint(POINTER_AXES) and not self._sent.isdisjoint(SHIFTED_AXES)
        axes = SHIFTED_AXES if shifted and SHIFTED_AXES in self._surfaces else POINTER_AXES
        return Contact(axes, self._state.values) if axes in self._surfaces else None

    def _hover(self, t: float) -> list[PenSample]:
        keys, pointer = self._state.keys, self._pointer()
        if keys.isdisjoint(codes.WRITING_TOOLS) or pointer is None or pointer.raw == (0, 0):
            return []
        if not self._surfaces[pointer.axes].contains(pointer.raw):
            return []
        return [self._sample(t, pointer, touching=False)]

    def _is_false_origin(self, contact: Contact) -> bool:
        """Many devices report 0,0 when they lose the pen, and some do so before the lift."""
        return contact.raw == (0, 0) and any(
            abs(before) > NEAR_CORNER * self._axes[code].span
            for code, before in zip(contact.axes, self._last_raw, strict=True)
        )

    def _write(self, t: float, contact: Contact) -> PenSample:
        self._last, self._last_raw = self._sample(t, contact, touching=True), contact.raw
        return self._last

    def _sample(self, t: float, contact: Contact, *, touching: bool) -> PenSample:
        surface, axes, values = self._surfaces[contact.axes], self._axes, self._state.values
        pressure = tilt = None
        if contact.axes == FINGER_AXES and codes.ABS_MT_PRESSURE in axes:
            force = contact.values.get(codes.ABS_MT_PRESSURE, 0)
            pressure = axes[codes.ABS_MT_PRESSURE].fraction(force)
        elif codes.ABS_PRESSURE in axes:
            pressure = axes[codes.ABS_PRESSURE].fraction(values.get(codes.ABS_PRESSURE, 0))
        if pressure is not None:  # Some pens report pressure in the air.
            pressure = min(max(pressure, 0.0), 1.0) if touching else 0.0
        if codes.ABS_TILT_X in axes and codes.ABS_TILT_Y in axes:
            tilt = surface.turn(
                lean(axes[codes.ABS_TILT_X], values.get(codes.ABS_TILT_X, 0)),
                lean(axes[codes.ABS_TILT_Y], values.get(codes.ABS_TILT_Y, 0)),
            )
        return PenSample(t, *surface.place(contact.raw), touching, pressure, tilt)
