"""Many requests to one daemon, with its memory watched: python -m tests.store.soak COUNT"""

import asyncio
import gc
import json
import os
import sys
from collections import Counter
from itertools import count
from pathlib import Path

from edgesig.service.shop import simulated_shop
from firmware_bridge.simulators.writers import SyntheticWriter

ROUND = 100  # Requests for each signer, from enrolment to erasure.
WRITER = SyntheticWriter(0, seconds=2)
GENUINE = [WRITER.sign(number) for number in range(20)]
FORGED = SyntheticWriter(4, seconds=2).sign(0)


def usage():
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 1e6
    return megabytes, sys.getallocatedblocks(), len(list(Path("/proc/self/fd").iterdir()))


async def one_signer(shop, name, seen):
    ids = count()

    async def verify(signer=name, request_id=None, **fields):
        reader, writer = await asyncio.open_unix_connection(shop.config.socket_path)
        args = {"signer": signer, "id": request_id or f"{name}-{next(ids)}", **fields}
        writer.write(json.dumps({"op": "verify", "args": args}).encode() + b"\n")
        [*_, last] = [json.loads(line) async for line in reader]
        writer.close()
        await writer.wait_closed()
        seen["repeated" if last["result"].get("repeated") else last["result"]["outcome"]] += 1

    await shop.enrol(name, GENUINE)
    for ink in GENUINE[15:]:
        await shop.sign(verify(), [ink], done=True)
    for _ in range(10):
        await verify(deadline=0.001)
        waiting = asyncio.create_task(verify())
        while shop.station.prompt.state != "signing":
            await asyncio.sleep(0.001)
        await verify()
        shop.station.control("cancel")
        await waiting
    for ink in [GENUINE[0]] + [FORGED] * 4:
        await shop.sign(verify(), [ink], done=True)
    for number in range(20):
        await verify(deadline=0.5)
        await verify("nobody")
        await verify(request_id=f"{name}-{number % 5}")
    await shop.station.operate("erase", {"signer": name}, "olga")


async def main(requests):
    seen, rounds = Counter(), requests // ROUND
    async with simulated_shop() as shop:
        for number in range(rounds):
            await one_signer(shop, f"signer {number}", seen)
            if number == rounds // 10:
                warm = usage()
        end = usage()
    print(f"{seen.total()} requests: {dict(seen)}")
    for when, (megabytes, blocks, descriptors) in (("after a tenth", warm), ("at the end", end)):
        print(f"{when}: {megabytes:.1f} MB, {blocks} Python blocks, {descriptors} descriptors")
    assert seen["accepted"] and seen["rejected"] and seen["locked"] and not seen["fault"]
    # Each of the four workers may yet open its connection, and its part of the heap.
    assert end[0] - warm[0] < 20 and end[1] - warm[1] < 1500 and end[2] - warm[2] <= 6


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
