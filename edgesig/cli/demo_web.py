"""`edgesig demo --web`: the real daemon, with a browser as its pad, its till and its relay."""

import asyncio
import logging
import os
import signal
import sys
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from aiohttp import web

from edgesig.service.config import Config
from edgesig.service.daemon import running
from edgesig.service.web.access import Access, reply
from edgesig.service.web.browser_pad import BrowserPad
from edgesig.service.web.server import ACCESS, PAGES, build_app, listening, page
from edgesig.service.web.settings import WebSettings
from edgesig.service.web.tokens import Role
from firmware_bridge.gpio.settings import GpioSettings
from firmware_bridge.gpio.simulated import SimulatedLines

RELAY = GpioSettings(accept=17, reject=27, ready=22, fault=23, pulse=3.0, sources=("http",))


def run(port: int) -> None:
    logging.disable(logging.WARNING)  # That no page is open yet is no news here.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with tempfile.TemporaryDirectory(prefix="edgesig-") as folder, suppress(KeyboardInterrupt):
        asyncio.run(_serve(Path(folder), WebSettings(port=port)))


async def _serve(state_dir: Path, settings: WebSettings) -> None:
    pad, lines = BrowserPad(), SimulatedLines()
    async with running(Config(state_dir=state_dir, gpio=RELAY), pad=pad, lines=lines) as station:
        app = build_app(station, settings, state_dir, pad)
        access = app[ACCESS]
        app.add_routes(_routes(access, lines))
        async with listening(app, settings):
            address = f"{settings.url}/demo"
            print(f"The demo is at {access.tokens.link(Role.OPERATOR, address)}")
            print("Ctrl-C stops it, and deletes every signature.", flush=True)
            if sys.stdout.isatty() and _has_desktop():
                launcher = access.tokens.write_launcher(Role.OPERATOR, address).as_uri()
                threading.Thread(target=webbrowser.open, args=[launcher], daemon=True).start()
            await asyncio.Future()


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())


def _routes(access: Access, lines: SimulatedLines) -> list[web.RouteDef]:
    async def tokens(request: web.Request) -> web.Response:
        return reply({role: access.tokens.read(role) for role in (Role.TILL, Role.KIOSK)})

    async def relay(request: web.Request) -> web.Response:
        return reply({name: name in lines.on for name in RELAY.outputs})

    return [
        web.get("/demo", page(PAGES / "demo.html")),
        web.get("/demo/tokens", access.only(Role.OPERATOR, tokens)),
        web.get("/demo/relay", access.only(Role.OPERATOR, relay)),
    ]
