"""`edgesig record`: a device's raw input, for a bug report."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from edgesig.cli.common import ConfigOption, write_private
from edgesig.errors import InputError

app = typer.Typer()

LONGEST = 300


@app.command()
def record(
    file: Annotated[Path, typer.Argument(help="Where to save it.", show_default=False)],
    seconds: Annotated[
        int, typer.Option(min=1, max=LONGEST, help="When to stop. Ctrl-C stops sooner.")
    ] = 30,
    device: Annotated[
        str | None, typer.Option(help="Another pad than the configured one.", show_default=False)
    ] = None,
    imu: Annotated[bool, typer.Option("--imu", help="Record the IMU instead.")] = False,
    config: ConfigOption = None,
) -> None:
    """Save a pad's raw input for a bug report. Scribble: do not write your signature."""
    from edgesig.service.config import load_config
    from firmware_bridge.devices import DeviceError
    from firmware_bridge.pads.topaz import topaz_port
    from firmware_bridge.recorder import record_evdev, record_serial
    from firmware_bridge.serial_port import SerialPort

    settings = load_config(config)
    if imu and settings.imu is None:
        raise InputError("there is no [imu] in the configuration")
    if not (imu or device or settings.pad.kind in ("evdev", "topaz")):
        raise InputError(f"a pad of kind {settings.pad.kind!r} has no raw input: give --device")
    if imu and settings.imu:
        source = record_serial(SerialPort(device or settings.imu.port, settings.imu.baud))
    elif settings.pad.kind == "topaz":
        source = record_serial(topaz_port(device or settings.pad.device, settings.pad.baud))
    else:
        source = record_evdev(device or settings.pad.device)

    write_private(file, b"")  # Learn that it cannot be saved before anyone writes.
    with suppress(KeyboardInterrupt):
        asyncio.run(_save(source, file, seconds))
    if not file.exists():
        raise DeviceError("the device sent nothing, so nothing was saved")
    typer.echo(f"Saved {file}")


async def _save(source: AsyncIterator[bytes], file: Path, seconds: int) -> None:
    """Write as it comes, so that what led up to an unplug or a kill is kept."""
    heard = False
    try:
        with file.open("wb", buffering=0) as saved, suppress(TimeoutError):
            saved.write(await anext(source))
            typer.echo(f"Recording for {seconds} s; Ctrl-C stops. Write no signature.", err=True)
            async with asyncio.timeout(seconds):
                async for chunk in source:
                    heard = True
                    saved.write(chunk)
    finally:
        if not heard:
            file.unlink()
