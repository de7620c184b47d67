"""The pad that the configuration asks for."""

from firmware_bridge.devices import Device, DeviceError, PadEvent
from firmware_bridge.pads.evdev_pad import EvdevPad
from firmware_bridge.pads.settings import PadSettings
from firmware_bridge.pads.topaz import TopazPad


def open_pad(settings: PadSettings) -> Device[PadEvent]:
    """It need not be attached yet: running it waits for it."""
    if settings.kind == "evdev":
        return EvdevPad(settings)
    if settings.kind == "topaz":
        return TopazPad(settings)
    raise DeviceError(f"a pad of kind {settings.kind!r} is not a device that can be opened")
