"""`edgesig demo`: synthetic writers at a simulated till. Every verdict is the daemon's own."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

import typer

from edgesig.cli.common import JsonFlag, print_json
from edgesig.errors import FaultError, InputError
from edgesig.formats.pen_samples import from_pen_samples
from edgesig.formats.write import write_signature
from edgesig.service.shop import Shop, simulated_shop
from firmware_bridge.devices import PenSample
from firmware_bridge.simulators.writers import SyntheticWriter

app = typer.Typer()

WRITERS = {name: SyntheticWriter(seed) for seed, name in enumerate(("ada", "ben", "cleo"), 1)}
ENROLMENT_TRIES = 12  # Attempts from this number on are never offered at enrolment.
EXPORTED = 12
ROW = "  {:<50} {:<15} {}"


@app.command()
def demo(
    web: Annotated[bool, typer.Option("--web", help="Sign in your own browser.")] = False,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port for --web.")] = 8470,
    export: Annotated[
        Path | None, typer.Option(help="Only write the synthetic signatures to this new folder.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run the whole product with no hardware: enrol, sign, and let a forger try."""
    if export:
        _export(export)
        print_json({"folder": str(export)}) if as_json else print(f"Wrote {export}")
    elif web:
        from edgesig.cli.demo_web import run

        run(port)
    else:
        asyncio.run(_demo(as_json))


async def _demo(as_json: bool) -> None:
    def say(line: str) -> None:
        if not as_json:
            print(line, flush=True)

    say("The daemon, its models and its store are real; the pad, relay and till are simulated.\n")
    async with simulated_shop() as shop:
        for name, writer in WRITERS.items():
            enrolled = await shop.enrol(name, map(writer.sign, range(ENROLMENT_TRIES)))
            if enrolled.outcome != "enrolled":
                raise FaultError(f"{name} could not enrol: {enrolled.detail or enrolled.outcome}")
            say(f"  {name} enrols with {enrolled.references} signatures")
        say("\n" + ROW.format("At the pad", "The till hears", "Line pulsed"))
        sales = []
        async for sale in _trade(shop):
            sales.append(sale)
            say(ROW.format(sale["scene"], sale["outcome"], sale["line"]))
    say("\nSign with your own hand: edgesig demo --web")
    if as_json:
        print_json({"sales": sales})


async def _trade(shop: Shop) -> AsyncIterator[dict[str, str]]:
    ada, ben, cleo = WRITERS.values()
    fresh = ENROLMENT_TRIES
    tap = [PenSample(0, 0.5, 0.2, True, 0.5), PenSample(0.05, 0.5, 0.2, False, 0)]
    scenes = [
        ("ada signs", "ada", [ada.sign(fresh)]),
        ("ben signs", "ben", [ben.sign(fresh)]),
        ("cleo taps the pad, is asked again, and signs", "cleo", [tap, cleo.sign(fresh)]),
        ("ben signs his own name for ada", "ada", [ben.sign(fresh + 1)]),
        ("a recording of ada's first sale is played back", "ada", [ada.sign(fresh)]),
        ("ada signs again", "ada", [ada.sign(fresh + 1)]),
        *(
            (f"a forger copies ben's signature, try {n}", "ben", [ben.forge(n)])
            for n in range(1, 7)
        ),
        ("the till asks for dan, who never enrolled", "dan", []),
    ]
    for scene, signer, inks in scenes:
        seen = len(shop.lines.history)
        sale = asyncio.to_thread(shop.till.verify, signer, amount="9.50")
        result = await shop.sign(sale, inks)
        while shop.lines.on or len(shop.lines.history) == seen:  # Every outcome pulses a line.
            await asyncio.sleep(0.01)
        pulsed = [line for line, on in shop.lines.history[seen:] if on]
        yield {"scene": scene, "outcome": result.outcome, "line": " ".join(pulsed)}


def _export(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty: name a new folder")
    for name, writer in WRITERS.items():
        for kind, write in (("genuine", writer.sign), ("forged", writer.forge)):
            (folder / name / kind).mkdir(parents=True)
            for number in range(1, EXPORTED + 1):
                data = write_signature(from_pen_samples(write(number)), "json")
                (folder / name / kind / f"{number:02}.json").write_bytes(data)
