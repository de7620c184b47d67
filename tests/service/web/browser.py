"""Chromium, and a hand that writes in it."""

import asyncio
import shutil
import time

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
LANDSCAPE, PORTRAIT = {"width": 800, "height": 480}, {"width": 480, "height": 800}


async def launch(playwright):
    return await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


async def write(page, samples, *, box=None, pointer="mouse", every=3):
    """Write through the browser's real input path. Events carry their own times, so the rhythm
    is the same however slowly they are delivered."""
    frame = await (box or page.locator("#box")).bounding_box()
    scale = min(frame["width"], 2 * frame["height"])
    left = frame["x"] + (frame["width"] - scale) / 2
    session = await page.context.new_cdp_session(page)
    start, down, events = time.time(), False, []
    for n, sample in enumerate(samples):
        if sample.contact == down and (not down or n % every):
            continue
        kind = "Moved" if sample.contact == down else "Pressed" if sample.contact else "Released"
        down = sample.contact
        events.append(
            {
                "type": f"mouse{kind}",
                "x": left + sample.x * scale,
                "y": frame["y"] + sample.y * scale,
                "button": "left",
                "buttons": int(down),
                "pointerType": pointer,
                "force": sample.pressure or 0,
                "timestamp": start + sample.t,
            }
        )
    await asyncio.gather(*(session.send("Input.dispatchMouseEvent", event) for event in events))
    await session.detach()
