"""Tests wait for conditions, never for a time, so that they pass on a loaded machine."""

import asyncio

PATIENCE = 60


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.005)
