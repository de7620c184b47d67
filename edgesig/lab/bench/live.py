"""What a signer waits for: from the end of the quiet time to the verdict at each interface."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing
from itertools import count

import aiohttp
import numpy as np

from edgesig.errors import FaultError
from edgesig.lab.bench.process import free_port
from edgesig.lab.bench.timing import REFERENCES, USUAL_SECONDS, Effort, Table, by_length, writer
from edgesig.service.config import CaptureSettings
from edgesig.service.messages import Ink, Outcome, Prompt, Request
from edgesig.service.policy_settings import PolicySettings
from edgesig.service.quiet import SHORTEST
from edgesig.service.shop import Shop, simulated_shop
from edgesig.service.web.access import SUBPROTOCOL
from edgesig.service.web.settings import WebSettings
from edgesig.service.web.tokens import Role, Tokens

Ask = Callable[[str], Awaitable[str]]  # From a signer's name to the outcome.


def measure(effort: Effort) -> Iterator[Table]:
    yield from asyncio.run(_live(effort))


async def _live(effort: Effort) -> list[Table]:
    medians = by_length("From the quiet time's end to the verdict, less the commit, ms", effort)
    tail = Table(f"{effort.sales} sales over serial, {USUAL_SECONDS} s each, ms", ["median", "p99"])
    web = WebSettings(port=free_port())
    capture = CaptureSettings(quiet_seconds=SHORTEST, fit_to_signer=False)
    async with (
        simulated_shop(web=web, capture=capture, policy=PolicySettings(adapt=False)) as shop,
        aiohttp.ClientSession(web.url) as http,
    ):
        attempts = count(3 * REFERENCES)
        interfaces = _interfaces(shop, http)

        async def sales(ask: Ask, seconds: int, number: int) -> list[tuple[float, float]]:
            return [await _sale(shop, ask, seconds, next(attempts)) for _ in range(number)]

        for seconds in effort.lengths:
            await shop.enrol(str(seconds), map(writer(seconds).sign, range(3 * REFERENCES)))
            for name, ask in interfaces.items():
                waits, commits = zip(*await sales(ask, seconds, effort.rounds), strict=True)
                medians.add(name, np.median(waits))
            medians.add("the commit, synced", np.median(commits))
            medians.add("longest stall of input while scoring", await _stall(shop, seconds))
        times = np.array(await sales(interfaces["serial"], USUAL_SECONDS, effort.sales))
        tail.add("quiet time's end to the till", *np.percentile(times[:, 0], [50, 99]))
        tail.add("and the commit", *np.percentile(times[:, 1], [50, 99]))
    return [medians, tail]


def _interfaces(shop: Shop, http: aiohttp.ClientSession) -> dict[str, Ask]:
    tokens = Tokens(shop.config.state_dir)

    async def by_socket(signer: str) -> str:
        reader, link = await asyncio.open_unix_connection(shop.config.socket_path)
        with closing(link):
            link.write(json.dumps({"op": "verify", "args": {"signer": signer}}).encode() + b"\n")
            return json.loads((await reader.read()).splitlines()[-1])["result"]["outcome"]

    async def by_http(signer: str) -> str:
        headers = {"Authorization": f"Bearer {tokens.read(Role.TILL)}"}
        async with http.post("/v1/verify", json={"signer": signer}, headers=headers) as answer:
            return (await answer.json())["outcome"]

    async def by_serial(signer: str) -> str:
        return (await asyncio.to_thread(shop.till.verify, signer)).outcome

    async def on_the_page(signer: str) -> str:
        request = Request(source="http", signer=signer)
        protocols = [SUBPROTOCOL, tokens.read(Role.KIOSK)]
        async with http.ws_connect("/v1/kiosk/events", protocols=protocols) as page:
            sale = asyncio.create_task(shop.station.verify(request))
            while (event := await page.receive_json()).get("id") != request.id or (
                event["state"] != "result"
            ):
                pass
        await sale
        return event["outcome"]

    return {"socket": by_socket, "HTTP": by_http, "serial": by_serial, "page": on_the_page}


async def _sale(shop: Shop, ask: Ask, seconds: int, attempt: int) -> tuple[float, float]:
    """Milliseconds of waiting apart from the commit, and of the commit."""
    lifted = 0.0

    def on_ink(event: Prompt | Ink) -> None:
        nonlocal lifted
        if isinstance(event, Ink):
            lifted = time.monotonic()

    def committing() -> float:
        name = "edgesig_step_seconds_sum"
        return shop.station.metrics.get_sample_value(name, {"step": "commit"}) or 0.0

    before, ink = committing(), writer(seconds).sign(attempt)
    with shop.station.watch(on_ink):
        outcome = await shop.sign(ask(str(seconds)), [ink])
    waited = time.monotonic() - lifted - SHORTEST
    if outcome not in (Outcome.ACCEPTED, Outcome.REJECTED):
        raise FaultError(f"a sale ended in {outcome}")
    commit = committing() - before
    return 1000 * (waited - commit), 1000 * commit


async def _stall(shop: Shop, seconds: int) -> float:
    """How late the event loop wakes at worst, between a pen lift and the verdict."""
    ink = writer(seconds).sign(0)
    request = Request(source="socket", signer=str(seconds))
    sale = asyncio.create_task(shop.station.verify(request))
    while shop.station.prompt.state != "signing":
        await asyncio.sleep(0.001)
    await shop.pad.play(ink)
    worst = 0.0
    while not sale.done():
        start = time.monotonic()
        await asyncio.wait([sale], timeout=0.002)
        worst = max(worst, time.monotonic() - start - 0.002)
    return 1000 * worst
