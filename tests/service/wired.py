"""The daemon with its wires simulated, for the tests of the till and the lines."""

import math
from contextlib import asynccontextmanager

from edgesig.service.config import CaptureSettings, Config
from edgesig.service.daemon import running
from edgesig.service.shop import Shop
from firmware_bridge.devices import PenSample
from firmware_bridge.gpio.simulated import SimulatedLines
from firmware_bridge.simulators.pad import SimulatedPad
from firmware_bridge.simulators.writers import SyntheticWriter
from tests.waiting import until

ADA, BEN = SyntheticWriter(1), SyntheticWriter(2)
TAP = [PenSample(0, 0.5, 0.2, True, 0.5), PenSample(0.05, 0.5, 0.2, False, 0)]


@asynccontextmanager
async def wired(state_dir, lines=None, **sections):
    """A shop without its till client, which may outlive the daemon. Ada is enrolled."""
    capture = CaptureSettings(quiet_seconds=30, fit_to_signer=False, result_seconds=0.1)
    config = Config(state_dir=state_dir, capture=capture, **sections)
    pad, lines = SimulatedPad(math.inf), lines or SimulatedLines()
    async with running(config, pad=pad, lines=lines) as station:
        shop = Shop(config, station, pad, lines, None)
        if not (await station.operate("signers", {}, "test")).total:
            await shop.enrol("ada", map(ADA.sign, range(9)))
        yield shop


async def waiting(shop):
    await until(lambda: shop.station.prompt.state == "signing")


async def write(shop, ink):
    await waiting(shop)
    await shop.pad.play(ink)
    shop.station.control("done")
