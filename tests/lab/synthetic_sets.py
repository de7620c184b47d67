"""Data sets of synthetic writers, on disk as a user would have them."""

from functools import cache

from edgesig.formats.pen_samples import from_pen_samples
from edgesig.formats.write import write_signature
from firmware_bridge.simulators.writers import SyntheticWriter


@cache
def signature(writer, number, kind="genuine"):
    hand = SyntheticWriter(writer, seconds=1.5)
    return from_pen_samples(hand.sign(number) if kind == "genuine" else hand.forge(number))


def write_set(folder, writers=("ada", "ben", "cleo"), genuine=7, forged=3, kind="json"):
    for seed, writer in enumerate(writers):
        for label, count in ("genuine", genuine), ("forged", forged):
            for number in range(count):
                path = folder / writer / label / f"{number + 1}.{kind}"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(write_signature(signature(seed, number, label), kind))
    return folder
