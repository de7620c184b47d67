"""The checks behind `edgesig doctor`. What a running daemon holds, it is asked about."""

import asyncio
import os
import stat
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec

from edgesig.errors import EdgesigError, FaultError
from edgesig.service.client import Client, NoDaemonError, user_name
from edgesig.service.config import Config, find_config, is_installed, load_config
from edgesig.service.messages import Health
from firmware_bridge.devices import Device, DeviceError, Offline, Online
from firmware_bridge.pad_meter import PadMeter, PadReading
from firmware_bridge.pads.discover import unsupported_pads
from firmware_bridge.pads.open import open_pad
from firmware_bridge.serial_port import SerialPort
from firmware_bridge.till.seal import read_key

Status: TypeAlias = Literal["ok", "warning", "failed"]
Remarks: TypeAlias = Iterator[tuple[Status, str]]

SLOW_PAD = 50  # Reports a second.
ANSWER_SECONDS = 15.0  # A WitMotion sensor is looked for at every speed.
MODULES = Path("/sys/module")


class Finding(NamedTuple):
    check: str
    status: Status
    text: str  # For a warning or a failure, it ends with the fix.


class Checkup:
    def __init__(self, given: Path | None, wait: float, ask: Callable[[str], None]) -> None:
        """`ask` shows a request to draw on the pad, which gets `wait` seconds."""
        self._given = given
        self._path = find_config(given)
        self._wait = wait
        self._ask = ask
        self._config = Config()
        self._health: Health | None = None

    def run(self) -> Iterator[Finding]:
        for finding in _findings("configuration", self._configuration()):
            yield finding
            if finding.status == "failed":
                return
        checks = {
            "daemon": self._daemon(),
            "permissions": self._permissions(),
            "models": self._models(),
            "store": self._store(),
            "pad": self._pad(),
            "imu": self._imu(),
            "gpio": self._gpio(),
            "till": self._till(),
        }
        for name, remarks in checks.items():
            yield from _findings(name, remarks)

    def _configuration(self) -> Remarks:
        if is_installed(self._given) and self._path and not os.access(self._path.parent, os.X_OK):
            raise FaultError(f"{self._path} is closed to you: run this with sudo")
        self._config = load_config(self._given)
        yield "ok", str(self._path or "no file, so the defaults apply")
        if self._config.shadow:
            yield "warning", "shadow mode approves nothing: after the trial, set `shadow = false`"

    def _daemon(self) -> Remarks:
        installed = is_installed(self._given)
        try:
            self._health = self._ask_daemon()
        except NoDaemonError as error:
            yield "failed" if installed else "warning", str(error)
            return
        yield "ok", f"version {self._health.version} is running"
        if self._path and self._path.stat().st_mtime > time.time() - self._health.uptime:
            fix = "run `sudo systemctl restart edgesig`" if installed else "restart it"
            yield "warning", f"it has not read the latest configuration: {fix}"

    def _permissions(self) -> Remarks:
        config, user = self._config, user_name(os.geteuid())
        folder = config.state_dir
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        for path in (nearest, *folder.glob("*")):
            if not os.access(path, os.R_OK | os.W_OK):
                raise FaultError(f"{user} cannot write {path}: run `sudo chown {user} {path}`")
        private = [
            folder,
            config.till and config.till.key_file,
            self._path if config.store.url else None,  # It may hold a password.
        ]
        exposed = [path for path in private if path and _open_to_all(path)]
        for path in exposed:
            yield "warning", f"every user can read {path}: run `chmod o-rwx {path}`"
        if not exposed:
            yield "ok", f"checked as {user}"

    def _models(self) -> Remarks:
        from edgesig.service.backend import load_verifier

        yield "ok", f"version {load_verifier(self._config).version}"

    def _store(self) -> Remarks:
        from edgesig.store.store import Store

        if self._health:
            state = self._health.devices["store"]
        else:
            with closing(Store.open(self._config.store, self._config.state_dir)) as store:
                state = store.health()
        yield ("ok", "it opens with the master key") if state == "ok" else ("failed", state)

    def _pad(self) -> Remarks:
        settings = self._config.pad
        for sentence in unsupported_pads():
            yield "warning", sentence
        if settings.kind == "none":
            yield "warning", "there is none, so only files can be verified: set `kind` under [pad]"
            return
        if self._daemon_has("pad"):
            yield "ok", "the daemon is reading it"
            reading = self._await_reading(lambda: self._ask_daemon().pad_reading)
            yield from _judge(asyncio.run(reading))
        elif settings.kind == "browser":
            yield "warning", "a browser pad needs the daemon: start it, and open the kiosk page"
        else:
            meter = PadMeter()
            measure = partial(self._await_reading, lambda: meter.reading)
            yield "ok", asyncio.run(_try(open_pad(settings), meter.feed, measure))
            yield from _judge(meter.reading)

    def _imu(self) -> Remarks:
        from firmware_bridge.imus.open import open_imu

        if self._config.imu is None:
            yield "ok", "none is configured"
        elif self._daemon_has("imu"):
            yield "ok", "the daemon is reading it"
        else:
            yield "ok", asyncio.run(_try(open_imu(self._config.imu)))

    def _gpio(self) -> Remarks:
        if (settings := self._config.gpio) is None:
            yield "ok", "none is configured"
            return
        from edgesig.service.gpio_link import start_request
        from firmware_bridge.gpio.chip import check_pins, find_chip

        chip = find_chip(settings.chip)
        check_pins(chip, settings, except_ours=self._daemon_has("gpio"))
        owners = ", ".join(settings.owners(till=self._config.till is not None))
        yield "ok", f"{chip}; the lines answer requests from: {owners}"
        persists = MODULES.glob("pinctrl_*/parameters/persist_gpio_outputs")
        if settings.accept is not None and any("Y" in path.read_text() for path in persists):
            fix = "run `sudo systemd/install.sh --strict-gpiod` and reboot"
            yield "warning", f"the kernel keeps driving a line whose owner has died: {fix}"
        if settings.shortlist:
            for name in start_request(settings).shortlist:
                found = Client(self._given).call("signers", search=name)["signers"]
                if not any(signer["name"] == name for signer in found):
                    yield "warning", f"{name!r} is on the short list: enrol them, or take them off"

    def _till(self) -> Remarks:
        if (settings := self._config.till) is None:
            yield "ok", "none is configured"
            return
        key = read_key(settings.key_file)
        if not self._daemon_has("till"):
            with SerialPort(settings.port, settings.baud).opened():
                pass
        yield "ok", f"{settings.port} at {settings.baud} baud, {'with a' if key else 'no'} key"

    def _ask_daemon(self) -> Health:
        return msgspec.convert(Client(self._given).ask("status"), Health)

    def _daemon_has(self, device: str) -> bool:
        """Whether a running daemon holds this device. Its trouble with it is raised."""
        state = self._health.devices.get(device) if self._health else None
        if state not in (None, "ok"):
            raise DeviceError(state)
        return state == "ok"

    async def _await_reading(self, read: Callable[[], PadReading | None]) -> PadReading | None:
        if self._wait and read() is None:
            self._ask(f"Draw a long line on the pad within {self._wait:g} s.")
        limit = time.monotonic() + self._wait
        while (reading := read()) is None and time.monotonic() < limit:
            await asyncio.sleep(0.1)
        return reading


def _findings(check: str, remarks: Remarks) -> Iterator[Finding]:
    try:
        for status, text in remarks:
            yield Finding(check, status, text)
    except (EdgesigError, DeviceError, OSError) as error:
        yield Finding(check, "failed", str(error))


def _judge(reading: PadReading | None) -> Remarks:
    if reading is None:
        yield "warning", "its rate and pressure are unmeasured: use `--wait 20`, and draw on it"
        return
    rate = f"{reading.rate:.0f} reports a second"
    slow = f"{rate} hides the rhythm that forgers miss: use a pad with 100 or more"
    yield ("ok", rate) if reading.rate >= SLOW_PAD else ("warning", slow)
    numb = "it feels no pressure, so forgeries pass more often: a pen tablet does better"
    yield ("ok", "it feels pressure") if reading.pressure else ("warning", numb)


async def _try(
    device: Device[Any],
    feed: Callable[[Sequence[Any]], None] = lambda events: None,
    meanwhile: Callable[[], Awaitable[object]] = lambda: asyncio.sleep(0),
) -> str:
    """Run a device as the daemon would, and return its name."""
    states: asyncio.Queue[Online | Offline] = asyncio.Queue()

    def emit(events: Sequence[Any]) -> None:
        feed(events)
        for event in events:
            if isinstance(event, Online | Offline):
                states.put_nowait(event)

    running = asyncio.create_task(device.run(emit))
    try:
        state: Online | Offline = Offline("it does not answer: check its cable and power")
        with suppress(TimeoutError):
            state = await asyncio.wait_for(states.get(), ANSWER_SECONDS)
        if isinstance(state, Offline):
            raise DeviceError(state.why)
        await meanwhile()
        return state.name
    finally:
        running.cancel()


def _open_to_all(path: Path) -> bool:
    if not path.exists():
        return False
    reachable = all(parent.stat().st_mode & stat.S_IXOTH for parent in path.resolve().parents)
    return reachable and bool(path.stat().st_mode & stat.S_IROTH)
