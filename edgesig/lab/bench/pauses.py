"""How the quiet time treats real signatures: how many it cuts short, and how long it waits."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgesig.errors import InputError
from edgesig.lab.bench.timing import REFERENCES, Table
from edgesig.lab.datasets import load
from edgesig.service.config import CaptureSettings
from edgesig.service.quiet import pauses, quiet_time
from edgesig.signature import Signature


def measure(data: list[Path]) -> Iterator[Table]:
    writers = [
        [sample for sample in writer.genuine if isinstance(sample, Signature)]
        for path in data
        for writer in load(path)
    ]
    if not any(len(genuine) > REFERENCES for genuine in writers):
        raise InputError(f"the quiet time needs pen data, over {REFERENCES} signatures a writer")
    default = CaptureSettings().quiet_seconds
    rules = {f"fixed at {seconds} s": (seconds, 0) for seconds in (0.5, 1.0, default)}
    rules["fitted to the signer"] = default, REFERENCES
    table = Table("The quiet time", ["signatures", "cut short", "median wait, s"])
    for name, (seconds, known) in rules.items():
        cut, waits = 0, []
        for genuine in writers:
            quiet = quiet_time(seconds, genuine[:known])
            for sample in genuine[REFERENCES:]:
                cut += any(pause >= quiet(written) for written, pause in pauses(sample))
                waits.append(quiet(sample.duration))
        table.add(name, len(waits), cut, np.median(waits))
    yield table
