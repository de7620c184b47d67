"""The real daemon with its web server, and ways to sign at it."""

import asyncio
import math
import socket
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp

from edgesig.formats.pen_samples import from_pen_samples
from edgesig.formats.write import write_signature
from edgesig.service.config import CaptureSettings, Config
from edgesig.service.daemon import running
from edgesig.service.station import Station
from edgesig.service.web.settings import WebSettings
from edgesig.service.web.tokens import Role, Tokens
from firmware_bridge.pads.settings import PadSettings
from firmware_bridge.simulators.pad import SimulatedPad
from firmware_bridge.simulators.writers import SyntheticWriter
from tests.waiting import until

ADA, STRANGER = SyntheticWriter(0, seconds=2.5), SyntheticWriter(5, seconds=2.5)
BROWSER = PadSettings(kind="browser")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@dataclass
class Daemon:
    config: Config
    station: Station
    pad: SimulatedPad | None
    http: aiohttp.ClientSession

    @property
    def url(self):
        return self.config.web.url

    @property
    def tokens(self):
        return Tokens(self.config.state_dir)

    def headers(self, role):
        return {"Authorization": f"Bearer {self.tokens.read(Role(role))}"}

    async def ask(self, role, path, body=None):
        """The status and JSON of a GET, or with a body of a POST."""
        method = "GET" if body is None else "POST"
        async with self.http.request(
            method, self.url + path, json=body, headers=self.headers(role)
        ) as response:
            return response.status, await response.json()

    def events(self, role):
        return self.http.ws_connect(f"{self.url}/v1/{role}/events", headers=self.headers(role))

    async def enrol(self, name, writer=ADA):
        files = [
            {"name": f"{n}.json", "data": write_signature(from_pen_samples(writer.sign(n)), "json")}
            for n in range(5)
        ]
        await self.station.operate("enroll_files", {"signer": name, "files": files}, "test")

    async def asked(self):
        await until(lambda: self.station.prompt.state == "signing")

    async def request(self, **sale):
        """Start a till's request, and give its task once the pad waits for ink."""
        task = asyncio.create_task(self.ask("till", "/v1/verify", sale))
        await self.asked()
        return task

    async def sell(self, ink, **sale):
        task = await self.request(**sale)
        await self.pad.play(ink)
        self.station.control("done")
        return (await task)[1]


@asynccontextmanager
async def daemon_in(state_dir, **sections):
    # Only "done" ends a signature, so a slow machine cannot cut one short.
    capture = CaptureSettings(quiet_seconds=30, fit_to_signer=False, result_seconds=60)
    usual = {"state_dir": state_dir, "web": WebSettings(port=free_port()), "capture": capture}
    config = Config(**usual | sections)
    pad = None if config.pad.kind == "browser" else SimulatedPad(math.inf)
    async with running(config, pad=pad) as station, aiohttp.ClientSession() as http:
        yield Daemon(config, station, pad, http)
