"""The pages in Chromium, against the real daemon. One browser serves all the tests."""

import asyncio
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest
import pytest_asyncio
from aiohttp import web
from playwright.async_api import async_playwright, expect

from edgesig.service.lockout import FIRST_LOCK
from edgesig.service.web.server import listening
from edgesig.service.web.settings import WebSettings
from edgesig.service.web.tokens import Role
from firmware_bridge.devices import PenSample
from firmware_bridge.pads.settings import PadSettings
from tests.service.web.browser import LANDSCAPE, PORTRAIT, launch, write
from tests.service.web.harness import ADA, BROWSER, STRANGER, daemon_in, free_port
from tests.waiting import until

pytestmark = [
    pytest.mark.asyncio(loop_scope="module"),
    pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH"),
]
PATIENCE = 60
expect.set_options(timeout=PATIENCE * 1000)

TAP = [PenSample(0, 0.5, 0.2, True), PenSample(0.05, 0.5, 0.2, False)]
MARKUP = "<script>alert(1)</script><img src=x>"
HAS_INK = """canvas => canvas.width > 0
    && canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def chromium():
    async with async_playwright() as playwright:
        yield await launch(playwright)


@pytest_asyncio.fixture(loop_scope="module")
async def browser(chromium):
    """A fresh profile. A script error, or anything that the security policy blocks, fails."""
    context = await chromium.new_context(viewport=LANDSCAPE, has_touch=True)
    context.set_default_timeout(PATIENCE * 1000)
    problems = []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("console", lambda line: "Policy" in line.text and problems.append(line.text))
    yield context
    await context.close()
    assert problems == []


async def open_kiosk(browser, daemon):
    """As the kiosk's unit does it."""
    page = await browser.new_page()
    await page.goto((daemon.tokens.folder / "kiosk.html").as_uri())
    await expect(page.locator("body")).to_have_attribute("data-view", "idle")
    return page


async def open_desk(browser, daemon):
    page = await browser.new_page()
    await page.goto(daemon.tokens.link(Role.OPERATOR, f"{daemon.url}/operator"))
    await expect(page.locator("#work")).to_be_visible()
    return page


async def ask(daemon, kiosk, **sale):
    task = await daemon.request(**sale)
    await expect(kiosk.locator("body")).to_have_attribute("data-view", "signing")
    return task


async def sell(daemon, kiosk, ink, **sale):
    task = await ask(daemon, kiosk, **sale)
    await write(kiosk, ink)
    await kiosk.click("#done")
    outcome = (await task)[1]["outcome"]
    await expect(kiosk.locator("body")).to_have_attribute("data-view", outcome)
    return outcome


async def test_a_signers_life_from_enrolment_to_erasure(browser, state_dir):
    async with daemon_in(state_dir, pad=BROWSER) as daemon:
        kiosk, desk = await open_kiosk(browser, daemon), await open_desk(browser, daemon)
        assert "#" not in kiosk.url + desk.url
        await desk.get_by_label("Name", exact=True).fill(MARKUP)
        await desk.get_by_role("button", name="Start at the pad").click()

        await expect(kiosk.locator("#ask")).to_have_text("Signature 1 of 5")
        await write(kiosk, TAP)
        await kiosk.click("#done")
        for notice in (kiosk.locator("#notice"), desk.locator("#enrolled")):
            await expect(notice).to_contain_text("too short")
        for n in range(5):
            await expect(kiosk.locator("#ask")).to_have_text(f"Signature {n + 1} of 5")
            await expect(desk.locator(".dot.full")).to_have_count(n)
            await write(kiosk, ADA.sign(n))
            await kiosk.click("#done")
        await expect(desk.locator("#enrolled")).to_contain_text(f"{MARKUP} is enrolled")

        assert await sell(daemon, kiosk, ADA.sign(7), signer=MARKUP, reference="=1+1") == "accepted"
        await expect(kiosk.get_by_role("heading")).to_have_text("Accepted")
        attempt = desk.locator("#attempts tr")
        await expect(attempt.locator("bdi")).to_have_text([MARKUP, "=1+1"])
        await attempt.get_by_role("button", name="Compare").click()
        await expect(desk.locator("#compared")).to_contain_text(MARKUP)
        await desk.wait_for_selector("#signature img")
        pictures = desk.locator("#comparison img")
        assert await pictures.count() >= 6
        await pictures.evaluate_all("all => Promise.all(all.map(image => image.decode()))")
        await desk.get_by_role("button", name="Close").click()
        async with desk.expect_download() as saving:
            await attempt.get_by_role("button", name="Receipt").click()
        assert Path(await (await saving.value).path()).read_bytes().startswith(b"\x89PNG")

        await desk.get_by_role("button", name="Erase").click()
        await expect(desk.locator("#confirm-title")).to_have_text(f"Erase {MARKUP}?")
        await desk.locator("#erase").click()
        await expect(desk.locator("#signers-count")).to_have_text("No signers found.")
        assert await desk.locator("body script, img[src=x]").count() == 0


async def test_rejections_lock_a_signer_out_until_the_operator_unlocks(browser, state_dir):
    async with daemon_in(state_dir, pad=BROWSER) as daemon:
        await daemon.enrol("=1+1")
        kiosk = await open_kiosk(browser, daemon)
        assert await sell(daemon, kiosk, STRANGER.sign(0), signer="=1+1") == "rejected"
        await expect(kiosk.get_by_role("heading")).to_have_text("Not accepted")
        for n in range(1, FIRST_LOCK):
            await sell(daemon, kiosk, STRANGER.sign(n), signer="=1+1")
        assert (await daemon.ask("till", "/v1/verify", {"signer": "=1+1"}))[1][
            "outcome"
        ] == "locked"
        await expect(kiosk.get_by_role("heading")).to_have_text("Signing is locked")

        desk = await open_desk(browser, daemon)
        await expect(desk.locator("#signers tr")).to_contain_text("=1+1Locked")
        await desk.get_by_role("button", name="Unlock").click()
        await expect(desk.locator("#signers tr")).to_contain_text("=1+1Active")
        await ask(daemon, kiosk, signer="=1+1")


async def test_clear_and_cancel_wipe_the_ink(browser, state_dir):
    async with daemon_in(state_dir) as daemon:
        await daemon.enrol(MARKUP)
        kiosk = await open_kiosk(browser, daemon)
        canvas = kiosk.locator("#ink")
        sale = await ask(daemon, kiosk, signer=MARKUP, amount="<b>€9</b>", reference="=1+1")
        shown = kiosk.locator("#signer, #amount, #reference")
        await expect(shown).to_have_text([MARKUP, "<b>€9</b>", "=1+1"])
        for n, button in enumerate(("Clear", "Cancel")):
            await daemon.pad.play(ADA.sign(7 + n))
            await expect(canvas).to_have_class("inked")
            assert await canvas.evaluate(HAS_INK)
            await kiosk.get_by_role("button", name=button).tap()
            await expect(canvas).not_to_have_class("inked")
            assert not await canvas.evaluate(HAS_INK)
        assert (await sale)[1]["outcome"] == "cancelled"
        await expect(kiosk.get_by_role("heading")).to_have_text("Cancelled")
        await expect(shown).to_have_text(["", "", ""])


async def test_both_pages_come_back_after_a_restart(browser, state_dir):
    port = free_port()
    async with daemon_in(state_dir, pad=BROWSER, web=WebSettings(port=port)) as daemon:
        await daemon.enrol("ada")
        kiosk, desk = await open_kiosk(browser, daemon), await open_desk(browser, daemon)
        await ask(daemon, kiosk, signer="ada")
        await write(kiosk, ADA.sign(6))
    await expect(kiosk.get_by_role("heading")).to_have_text("One moment")
    await expect(desk.locator("#state")).to_have_text("The device does not answer")
    async with daemon_in(
        state_dir, pad=BROWSER, web=WebSettings(port=port, language="de")
    ) as daemon:
        await expect(kiosk.get_by_role("heading")).to_have_text("Willkommen")
        await expect(desk.locator("#state")).to_have_text("Bereit")
        assert await sell(daemon, kiosk, ADA.sign(7), signer="ada") == "accepted"


async def test_a_page_gives_no_token_to_whoever_takes_the_port(browser, state_dir):
    async with daemon_in(state_dir) as daemon:
        kiosk, desk = await open_kiosk(browser, daemon), await open_desk(browser, daemon)
        await expect(desk.locator("#no-attempts")).to_be_visible()
    await expect(kiosk.get_by_role("heading")).to_have_text("One moment")
    await expect(desk.locator("#state")).to_have_text("The device does not answer")
    heard = []

    async def anything(request):
        heard.append(f"{request.raw_path} {request.headers}")
        return web.json_response({})

    stand_in = web.Application()
    stand_in.router.add_route("*", "/{path:.*}", anything)
    async with listening(stand_in, daemon.config.web):
        await until(
            lambda: str(heard).count("/proof/kiosk") > 1 and "/proof/operator" in str(heard)
        )
    assert not any(daemon.tokens.read(role) in str(heard) for role in Role)
    async with daemon_in(state_dir, web=daemon.config.web):
        await expect(kiosk.get_by_role("heading")).to_have_text("Welcome")


async def test_each_page_wants_its_own_token(browser, state_dir):
    async with daemon_in(state_dir) as daemon:
        page, tokens = await browser.new_page(), daemon.tokens
        await page.goto(f"{daemon.url}/operator")
        for role in (Role.KIOSK, Role.OPERATOR):
            await expect(page.locator("#work")).to_be_hidden()
            await page.get_by_label("Token").fill(tokens.read(role))
            await page.keyboard.press("Enter")
            if role is Role.KIOSK:
                await expect(page.get_by_role("alert")).to_contain_text("not the operator")
        await page.get_by_role("button", name="Log out").click()
        await expect(page.locator("#login")).to_be_visible()

        await page.goto(daemon.url)
        await page.get_by_label("Token").fill(tokens.read(Role.KIOSK))
        await page.get_by_role("button", name="Connect").click()
        await expect(page.get_by_role("heading")).to_have_text("Welcome")


async def test_the_page_keeps_a_pens_rhythm_and_follows_one_finger(browser, state_dir):
    async with daemon_in(state_dir, pad=BROWSER) as daemon:
        await daemon.enrol("ada")
        kiosk = await open_kiosk(browser, daemon)
        await ask(daemon, kiosk, signer="ada")

        def captured():
            return daemon.station._claim.machine._capture.samples()[0]

        line = [PenSample(n * 0.005, 0.1 + n / 100, 0.2, n < 40, 0.25) for n in range(41)]
        await write(kiosk, line, pointer="pen", every=1)
        await until(lambda: len(captured()) == 40)
        times = [sample.t - captured()[0].t for sample in captured()]
        assert times == pytest.approx([sample.t for sample in line[:40]], abs=0.002)
        assert {sample.pressure for sample in captured()} == {0.25}

        await kiosk.click("#clear")
        await expect(kiosk.locator("#ink")).not_to_have_class("inked")
        screen = await browser.new_cdp_session(kiosk)
        first, second = {"id": 0, "x": 100, "y": 200}, {"id": 1, "x": 600, "y": 300}
        for kind, fingers in [
            ("touchStart", [first]),
            ("touchStart", [first, second]),
            ("touchMove", [first | {"x": 150}, second | {"x": 650}]),
            ("touchMove", [first | {"x": 200}, second | {"x": 700}]),
            ("touchEnd", []),
        ]:
            await screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        await until(lambda: len(captured()) >= 3)
        assert max(sample.x for sample in captured()) < 0.3
        assert {sample.pressure for sample in captured()} == {None}

        await kiosk.set_viewport_size(PORTRAIT)
        await until(lambda: daemon.station._claim.machine._capture.spoiled)
        await kiosk.click("#done")
        await expect(kiosk.locator("#notice")).to_contain_text("ink was lost")


@pytest.mark.parametrize(
    "area", [(0.03, 0.2, 0.94, 0.6), (0.02, 0.2, 0.72, 0.77), (0, 0.5, 1, 0.5)]
)
async def test_on_a_shared_touchscreen_the_box_is_the_signing_area(browser, state_dir, area):
    async with daemon_in(state_dir, pad=PadSettings(shared=True, area=area)) as daemon:
        await daemon.enrol("ada")
        kiosk = await open_kiosk(browser, daemon)
        sale = await ask(daemon, kiosk, signer="ada", amount="€42.50")
        for screen in (PORTRAIT, LANDSCAPE):
            await kiosk.set_viewport_size(screen)
            await kiosk.evaluate("new Promise(requestAnimationFrame)")
            size = (screen["width"], screen["height"]) * 2
            x, y, width, height = (share * side for share, side in zip(area, size, strict=True))
            box = await kiosk.locator("#box").bounding_box()
            assert box == pytest.approx({"x": x, "y": y, "width": width, "height": height}, abs=1)
            for button in await kiosk.locator("#buttons button").all():
                left, top, across, down = (await button.bounding_box()).values()
                assert min(across, down) >= 44
                assert left >= x + width or top >= y + height or top + down <= y
        await kiosk.tap("#cancel")
        assert (await sale)[1]["outcome"] == "cancelled"


async def test_the_demo_enrols_sells_and_pulses_its_relay(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    demo = await asyncio.create_subprocess_exec(
        Path(sys.executable).with_name("edgesig"),
        *("demo", "--web", "--port", str(free_port())),
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        page = await browser.new_page()
        await page.set_viewport_size({"width": 1200, "height": 700})
        await page.goto(re.search(r"http\S+", (await demo.stdout.readline()).decode())[0])
        screen = page.frame_locator("#kiosk")
        await expect(screen.locator("#title")).to_have_text("Welcome")
        await page.get_by_label("Your name").fill("Ada")
        await page.click("#start")
        for n in range(5):
            await expect(screen.locator("#ask")).to_have_text(f"Signature {n + 1} of 5")
            await write(page, ADA.sign(n), box=screen.locator("#box"))
        await page.click("#charge")
        await expect(screen.locator("#amount")).to_have_text("€42.50")
        await expect(page.locator("#ready")).to_have_class("on")
        await write(page, ADA.sign(7), box=screen.locator("#box"))
        await expect(page.locator("#accept")).to_have_class("on")
        await expect(page.locator("#roll")).to_contain_text("Accepted")
        await page.locator("#model img").evaluate("image => image.decode()")
    finally:
        demo.send_signal(signal.SIGTERM)
        assert await demo.wait() == 0
    assert not list(tmp_path.glob("edgesig-*"))
