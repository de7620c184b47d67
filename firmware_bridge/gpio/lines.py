"""What the daemon needs of a set of lines, real or simulated."""

from collections.abc import Mapping, Set
from contextlib import AbstractContextManager
from typing import Protocol

from firmware_bridge.gpio.settings import GpioSettings, Output


class Lines(Protocol):
    def claimed(
        self, settings: GpioSettings, outputs: Mapping[str, Output]
    ) -> AbstractContextManager[None]:
        """Hold the settings' inputs and these outputs, which are off on entry and on exit."""

    def drive(self, on: Set[str]) -> None:
        """Switch these outputs on and the others off. A failure is raised by `pressed`."""

    async def pressed(self) -> str:
        """The name of the next contact to close. Raises DeviceError if the chip fails."""
