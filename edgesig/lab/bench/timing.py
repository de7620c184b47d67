"""What the benchmarks share: inputs, clocks and tables."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

from edgesig.errors import FaultError
from edgesig.formats.pen_samples import from_pen_samples
from edgesig.signature import Signature
from firmware_bridge.simulators.writers import SyntheticWriter

EDGESIG = (sys.executable, "-m", "edgesig")
REFERENCES = 5
USUAL_SECONDS = 3


@dataclass(frozen=True)
class Effort:
    """How much to measure."""

    lengths: tuple[int, ...] = (1, USUAL_SECONDS, 10, 30)  # Of signatures, in seconds.
    widths: tuple[int, ...] = (160, 1200, 4000)  # Of 4:3 pictures; the last is 12 megapixels.
    rounds: int = 7
    sales: int = 100  # For a 99th percentile.
    idle_seconds: float = 20.0


FULL = Effort()
QUICK = Effort((USUAL_SECONDS,), (1200,), rounds=1, sales=2, idle_seconds=1.0)


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: dict[str, list[float]] = field(default_factory=dict)

    def add(self, row: str, *figures: float) -> None:
        self.rows.setdefault(row, []).extend(map(float, figures))


def by_length(title: str, effort: Effort) -> Table:
    return Table(title, [f"{seconds} s" for seconds in effort.lengths])


def writer(seconds: int) -> SyntheticWriter:
    return SyntheticWriter(700 + seconds, seconds)


def signatures(seconds: int, count: int) -> list[Signature]:
    return [from_pen_samples(writer(seconds).sign(attempt)) for attempt in range(count)]


def once(action: Callable[[], object]) -> float:
    """Milliseconds."""
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def side_by_side(rounds: int, *actions: Callable[[], object]) -> list[float]:
    """Each action's median, taken in turns after a warm-up so that all meet the same load."""
    times = [[once(action) for action in actions] for _ in range(rounds + 1)]
    return [median(column) for column in zip(*times[1:], strict=True)]


def over(inputs: Iterable[object], action: Callable[..., object]) -> float:
    """The median over inputs that each can be used only once."""
    return median(once(partial(action, given)) for given in inputs)


def command(*arguments: str | Path) -> None:
    """Run the command line. A rejection takes as long as an acceptance, so it will do."""
    done = subprocess.run([*EDGESIG, *arguments], capture_output=True, text=True)
    if done.returncode > 1:
        raise FaultError(f"edgesig {arguments[0]} failed: {done.stdout}{done.stderr}")
