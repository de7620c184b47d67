"""The `[pad]` section of the configuration."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from firmware_bridge.devices import Baud

WHOLE_SURFACE = (0.0, 0.0, 1.0, 1.0)
SMALLEST_AREA = 0.05

Millimetres = Annotated[float, Meta(ge=10, le=3000)]


class PadSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Where ink comes from: a kernel input device, a Topaz serial pad, the kiosk page, or nowhere.
    kind: Literal["evdev", "topaz", "browser", "none"] = "evdev"
    # evdev: a path under /dev/input/by-id or by-path, "vendor:product" in hex, or the device's
    # name. Left out, it is the one pen attached, or else the one touchscreen.
    # topaz: the serial port, best under /dev/serial/by-id.
    device: str | None = None
    # The signing area as [left, top, width, height], in fractions of the upright surface.
    # A stroke that starts outside it is not ink.
    area: tuple[float, float, float, float] = WHOLE_SURFACE
    # The pad is also the kiosk's screen, so the browser gets its touches too. Needs `area`.
    # Otherwise the pad is grabbed, and no other program sees the ink.
    shared: bool = False
    # Degrees by which the pad is turned clockwise from its maker's upright.
    rotation: Literal[0, 90, 180, 270] = 0
    # Mirror left and right, after the rotation.
    flip_x: bool = False
    # Mirror top and bottom, after the rotation.
    flip_y: bool = False
    # [width, height] of the whole upright surface. Give it if circles come out as ovals.
    size_mm: tuple[Millimetres, Millimetres] | None = None
    # The speed of a Topaz pad's serial port.
    baud: Baud = 19200

    def __post_init__(self) -> None:
        left, top, width, height = self.area
        for start, length in ((left, width), (top, height)):
            if not (start >= 0 and length >= SMALLEST_AREA and start + length <= 1 + 1e-9):
                raise ValueError(
                    "`area` is [left, top, width, height] in fractions of the surface: it must "
                    f"lie within 0 to 1, and be at least {SMALLEST_AREA} wide and high"
                )
        if self.shared and self.area == WHOLE_SURFACE:
            raise ValueError("a `shared` screen needs an `area`, or its buttons would be ink")
        if self.kind == "topaz" and not self.device:
            raise ValueError("a Topaz pad needs `device`, its serial port")
