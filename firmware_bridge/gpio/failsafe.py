"""Switch the outputs off after the daemon has died: a Pi keeps a dead owner's levels.

Run as a program, this needs no configuration and imports little, so it is quick and works whatever
has been edited since. The daemon leaves word of its lines as `CHIP PIN=ACTIVE_LEVEL...`, in a file
for the unit's ExecStopPost and, for use without systemd, with a shell that waits for its end.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import gpiod
from gpiod.line import Direction, Value

RECORD = "lines"


@contextmanager
def guarded(chip: Path, outputs: Mapping[int, str]) -> Iterator[None]:
    """Arrange for these pins, each with its active level, to go off if this process dies."""
    import subprocess

    words = [str(chip), *(f"{pin}={active}" for pin, active in outputs.items())]
    if folder := os.environ.get("RUNTIME_DIRECTORY"):
        Path(folder, RECORD).write_text(" ".join(words))
    # `read` returns when our end of the pipe closes, which the kernel sees to at any death.
    waiter = ["/bin/sh", "-c", 'read _; exec "$@"', "edgesig-failsafe"]
    command = [*waiter, sys.executable, "-P", __file__, *words]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as guard:
        try:
            yield
        finally:
            guard.kill()


def switch_off(chip: str, *outputs: str) -> None:
    for output in outputs:
        pin, active = output.split("=")
        off = gpiod.LineSettings(
            direction=Direction.OUTPUT, active_low=active == "low", output_value=Value.INACTIVE
        )
        try:
            gpiod.request_lines(chip, {int(pin): off}, consumer="edgesig-failsafe").release()
        except OSError as error:  # Busy means that a new owner has set its level already.
            print(f"pin {pin} was left as it is: {error.strerror}", file=sys.stderr)


def _recorded() -> list[str]:
    record = Path(os.environ["RUNTIME_DIRECTORY"], RECORD)
    return record.read_text().split() if record.exists() else []


if __name__ == "__main__" and (words := sys.argv[1:] or _recorded()):
    switch_off(*words)
