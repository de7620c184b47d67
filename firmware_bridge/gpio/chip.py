"""Real lines, through the kernel's GPIO character device."""

import asyncio
import errno
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import gpiod
from gpiod.line import Bias, Direction, Edge, Value

from firmware_bridge.devices import DeviceError
from firmware_bridge.gpio import failsafe
from firmware_bridge.gpio.settings import PI_CHIPS, GpioSettings, Input, Output

CONSUMER = "edgesig"
DEVICES = Path("/dev")


def find_chip(label: str | None) -> Path:
    """The chip with this label, or a Pi's header. Numbers change between kernels; labels do not."""
    labels, closed = [], []
    for path in sorted({node.resolve() for node in DEVICES.glob("gpiochip*")}):
        try:
            with gpiod.Chip(str(path)) as chip:
                labels.append(chip.get_info().label)
        except OSError:
            closed.append(path)
            continue
        if labels[-1] in ([label] if label else PI_CHIPS):
            return path
    if closed:
        raise DeviceError(f"{closed[0]} may not be opened: add this user to the group gpio")
    wanted = f"GPIO chip labelled {label!r}" if label else "Raspberry Pi GPIO chip"
    fix = f"set `chip` to one of {', '.join(labels)}" if labels else "remove the [gpio] section"
    raise DeviceError(f"there is no {wanted}: {fix}")


def check_pins(path: Path, settings: GpioSettings, *, except_ours: bool = False) -> None:
    """Raise DeviceError if a pin does not exist or is held by someone else."""
    lines: dict[str, Input | Output] = {**settings.outputs, **settings.inputs}
    with gpiod.Chip(str(path)) as chip:
        count = chip.get_info().num_lines
        for name, line in lines.items():
            if line.pin >= count:
                raise DeviceError(f"{name} is pin {line.pin}, but the pins are 0 to {count - 1}")
            info = chip.get_line_info(line.pin)
            if info.used and not (except_ours and info.consumer == CONSUMER):
                raise DeviceError(
                    f"{name} pin {line.pin} is held by {info.consumer or 'the kernel'!r}: "
                    "stop that, or choose another pin"
                )


class ChipLines:
    _request: gpiod.LineRequest | None = None

    @contextmanager
    def claimed(self, settings: GpioSettings, outputs: Mapping[str, Output]) -> Iterator[None]:
        self._outputs = outputs
        self._inputs = {line.pin: name for name, line in settings.inputs.items()}
        self._events: asyncio.Queue[str | OSError] = asyncio.Queue()
        config = {line.pin: _output(line) for line in outputs.values()}
        config |= {line.pin: _input(line, settings.debounce) for line in settings.inputs.values()}
        path = find_chip(settings.chip)
        if not config:
            yield
            return
        try:
            request = gpiod.request_lines(str(path), dict(config.items()), consumer=CONSUMER)
        except (OSError, ValueError) as error:
            if getattr(error, "errno", errno.EINVAL) in (errno.EBUSY, errno.EINVAL):
                check_pins(path, settings)
            raise DeviceError(f"the lines of {path} cannot be claimed: {error}") from error
        loop = asyncio.get_running_loop()
        with request, _guarded(path, outputs.values()):
            self._request = request
            loop.add_reader(request.fd, self._read, request)
            try:
                yield
            finally:
                loop.remove_reader(request.fd)
                self.drive(set())  # A Pi keeps a released line's level.
                self._request = None

    def drive(self, on: Set[str]) -> None:
        if self._request and self._outputs:
            with self._failures_queued():
                self._request.set_values(
                    {line.pin: Value(int(name in on)) for name, line in self._outputs.items()}
                )

    async def pressed(self) -> str:
        event = await self._events.get()
        if isinstance(event, OSError):
            raise DeviceError(f"the GPIO chip has failed: {event.strerror}")
        return event

    def _read(self, request: gpiod.LineRequest) -> None:
        with self._failures_queued():
            for edge in request.read_edge_events():
                self._events.put_nowait(self._inputs[edge.line_offset])

    @contextmanager
    def _failures_queued(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._events.put_nowait(error)


@contextmanager
def _guarded(chip: Path, outputs: Iterable[Output]) -> Iterator[None]:
    """Have the failsafe run if this process dies: by the unit, or else by a waiting shell."""
    words = [str(chip), *(f"{line.pin}={line.active}" for line in outputs)]
    if folder := os.environ.get("RUNTIME_DIRECTORY"):
        Path(folder, failsafe.RECORD).write_text(" ".join(words))
    # `read` returns when our end of the pipe closes, which the kernel sees to at any death.
    waiter = ["/bin/sh", "-c", 'read _; exec "$@"', "edgesig-failsafe"]
    command = [*waiter, sys.executable, "-I", "-S", failsafe.__file__, *words]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as guard:
        try:
            yield
        finally:
            guard.kill()


def _output(line: Output) -> gpiod.LineSettings:
    return gpiod.LineSettings(
        direction=Direction.OUTPUT, active_low=line.active == "low", output_value=Value.INACTIVE
    )


def _input(line: Input, debounce: float) -> gpiod.LineSettings:
    return gpiod.LineSettings(
        direction=Direction.INPUT,
        active_low=line.active == "low",
        bias=Bias.PULL_UP if line.active == "low" else Bias.PULL_DOWN,
        edge_detection=Edge.RISING,  # Towards active, whichever level that is.
        debounce_period=timedelta(seconds=debounce),
    )
