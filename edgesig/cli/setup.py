"""`edgesig setup`: find the devices and write the configuration."""

import asyncio
import json
import os
import secrets
import stat
import tempfile
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from edgesig.cli.common import ConfigOption, write_private
from edgesig.errors import InputError
from edgesig.service.config import Config, find_config, is_installed
from edgesig.service.strict_toml import read_toml
from firmware_bridge.devices import DeviceError
from firmware_bridge.imus.settings import ImuSettings
from firmware_bridge.pads.discover import AUTOMATIC, identity, list_pads, unsupported_pads
from firmware_bridge.port_survey import find_imu, list_ports

app = typer.Typer()

HEADING = """\
# edgesig's configuration. docs/configuration.md lists the options; `edgesig doctor` checks them.

# Set this to true for a trial: verdicts are recorded, and nothing is ever approved.
shadow = false
"""
KEY_NAME = "till.key"


@app.command()
def setup(
    config: ConfigOption = None,
    till: Annotated[str | None, typer.Option(help="The serial port that goes to the till.")] = None,
    key: Annotated[bool, typer.Option("--key", help="Make a key to share with the till.")] = False,
    accept: Annotated[int | None, typer.Option(help="The accept line's BCM pin.")] = None,
    reject: Annotated[int | None, typer.Option(help="The reject line's BCM pin.")] = None,
    active_low: Annotated[
        bool, typer.Option("--active-low", help="The relay board switches on at a low level.")
    ] = False,
    web: Annotated[bool, typer.Option("--web", help="Serve the pages and the HTTP API.")] = False,
) -> None:
    """Find the pad and the IMU, and write the configuration.

    Run it again to add a device: it adds the sections that are missing, and changes no others.
    """
    if key and not till:
        raise InputError("--key goes with --till")
    if active_low and accept is None and reject is None:
        raise InputError("--active-low goes with --accept or --reject")
    path = find_config(config) or Path("edgesig.toml").absolute()
    try:
        old = read_toml(path, Config) if path.exists() else Config()
    except PermissionError:
        raise InputError(f"{path} is closed to you: run this with sudo") from None
    level = "low" if active_low else "high"
    pins = {"accept": accept, "reject": reject}
    lines = {name: {"pin": pin, "active": level} for name, pin in pins.items() if pin is not None}

    sections: dict[str, dict[str, Any]] = {}
    if till:
        lasting = (port for port in list_ports() if Path(port).resolve() == Path(till).resolve())
        sections["till"] = {"port": next(lasting, till)} | ({"key_file": KEY_NAME} if key else {})
    if lines:
        sections["gpio"] = lines
    for name in sections:
        if getattr(old, name):
            raise InputError(f"{path} has a [{name}] section already: edit it there")
    if web and not old.web:
        sections["web"] = {}
    text = path.read_bytes() if path.exists() else HEADING.encode()
    if not _problem(text + b"\n[pad]\n"):  # That is, it has no such section yet.
        sections = _find_pad() | sections
    if not old.imu:
        sections |= _find_imu(taken=[till, old.till.port if old.till else None, old.pad.device])

    _save(path, text + _as_toml(sections).encode(), new_key=key)
    added = ", ".join(f"[{name}]" for name in sections) or "no new section"
    print(f"Wrote {path}: {added}.")
    start = "sudo systemctl restart edgesig" if is_installed(path) else f"edgesig serve -c {path}"
    print(f"To use it, run `{start}`.")


def _find_pad() -> dict[str, dict[str, Any]]:
    pads = [pad for pad in list_pads() if pad.kind in AUTOMATIC]
    for pad in pads:
        print(
            f"Found the {pad.kind} {pad.name!r}{'' if pad is pads[0] else ', and left it alone'}."
        )
    for sentence in unsupported_pads():
        print(f"{sentence}.")
    if not pads:
        print("Found no pad. The first pen or touchscreen to be plugged in will be used.")
    return {"pad": {"device": identity(pads[0])}} if pads else {}


def _find_imu(taken: list[str | None]) -> dict[str, dict[str, Any]]:
    nodes = {Path(port).resolve() for port in taken if port}
    ports = [port for port in list_ports() if Path(port).resolve() not in nodes]

    async def survey(port: str) -> ImuSettings | None:
        try:
            imu = await find_imu(port)
        except DeviceError as error:
            print(f"Skipped a port: {error}.")
            return None
        hint = f"Found the serial port {port}. If a till is on it, run this again with --till."
        print(f"Found a {imu.kind} IMU on {port}." if imu else hint)
        return imu

    async def survey_all() -> list[ImuSettings | None]:
        return await asyncio.gather(*map(survey, ports))

    for imu in filter(None, asyncio.run(survey_all())):
        fields = msgspec.structs.fields(imu)
        changed = (field.name for field in fields if getattr(imu, field.name) != field.default)
        return {"imu": {name: getattr(imu, name) for name in changed}}
    return {}


def _as_toml(sections: dict[str, dict[str, Any]]) -> str:
    def value(item: object) -> str:
        if isinstance(item, dict):
            return "{ " + ", ".join(f"{name} = {value(v)}" for name, v in item.items()) + " }"
        return json.dumps(item, ensure_ascii=False).replace("\x7f", r"\u007f")

    return "".join(
        f"\n[{section}]\n" + "".join(f"{name} = {value(item)}\n" for name, item in options.items())
        for section, options in sections.items()
    )


def _problem(text: bytes) -> str | None:
    """What the daemon would say against this configuration."""
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "edgesig.toml")
        draft.write_bytes(text)
        try:
            read_toml(draft, Config)
        except InputError as error:
            return str(error).removeprefix(f"{draft}: ")
    return None


def _save(path: Path, text: bytes, *, new_key: bool) -> None:
    if problem := _problem(text):
        raise InputError(f"nothing was written: {problem}")
    key = path.with_name(KEY_NAME)
    if new_key and not key.exists():
        _write(key, f"{secrets.token_hex(32)}\n".encode())
        print(f"Give the till the key in {key}.")
    if not path.exists() or text != path.read_bytes():
        _write(path.resolve(), text)


def _write(path: Path, data: bytes) -> None:
    """The service reads it through the group that files take from their folder."""
    old = path.stat() if path.exists() else None
    write_private(path, data, overwrite=True)
    if old:
        os.chown(path, old.st_uid, old.st_gid)
    for_service = path.parent.stat().st_mode & stat.S_ISGID
    path.chmod(old.st_mode if old else 0o640 if for_service else 0o600)
