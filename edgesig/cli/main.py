"""Load the one command that was asked for, and turn its errors into exit codes."""

import json
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from typing import Any, NoReturn

from edgesig.errors import FaultError, InputError

BAD_INPUT = 2
FAULT = 3

# Heading, then command: (module, summary). Listing them here keeps `--help` free of imports.
GROUPS = {
    "Try it": {
        "demo": ("demo", "Run the whole product with no hardware."),
    },
    "Sign": {
        "enroll": ("sign", "Enrol a signer, from files or at the pad."),
        "verify": ("sign", "Verify a signature, from a file or at the pad."),
        "compare": ("compare", "Say how alike two signatures look, from 0 to 1."),
        "inspect": ("files", "Show what is read from a file."),
        "convert": ("files", "Write a signature as JSON, CSV, SVG or PNG."),
    },
    "Operate": {
        "status": ("status", "Show the health of the daemon and its devices."),
        "signers": ("signers", "List, unlock, export and erase signers."),
        "audit": ("audit", "Check and export the audit trail, and fetch receipts."),
        "backup": ("backup", "Write the store to one encrypted file."),
        "restore": ("backup", "Read a backup into the store."),
        "keys": ("keys", "Rotate the master key, or give it to another device."),
        "token": ("tokens", "Issue a token for the pages or the HTTP API."),
    },
    "Install": {
        "setup": ("setup", "Find the devices and write the configuration."),
        "doctor": ("doctor", "Check the set-up, and give the fix for each failure."),
        "serve": ("serve", "Run the daemon."),
        "till": ("till", "Act as a till on a serial port."),
        "record": ("record", "Save a pad's raw input for a bug report."),
    },
    "Measure": {
        "evaluate": ("evaluate", "Measure error rates on a data set."),
        "calibrate": ("train", "Fit thresholds to your own data."),
        "train": ("train", "Rebuild the models."),
        "bench": ("bench", "Time every stage and interface."),
    },
}
COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}


def overview() -> str:
    lines = ["Usage: edgesig COMMAND [ARGS]...", "", "  Verify handwritten signatures."]
    for heading, group in GROUPS.items():
        lines += ["", f"{heading}:"]
        lines += [f"  {name:<10} {summary}" for name, (_, summary) in group.items()]
    lines += ["", "`edgesig COMMAND --help` gives the options; `edgesig --version` the version."]
    return "\n".join(lines)


def load(name: str) -> Any:
    """The command of this name, ready to run."""
    import typer

    if name not in COMMANDS:
        hint = "".join(
            f" Did you mean {close!r}?" for close in get_close_matches(name, COMMANDS, 1)
        )
        raise InputError(f"there is no command {name!r}.{hint} `edgesig --help` lists them.")
    root = typer.Typer(add_completion=False, rich_markup_mode=None)
    root.add_typer(import_module(f"edgesig.cli.{COMMANDS[name][0]}").app)
    group: Any = typer.main.get_command(root)
    return group.commands[name]


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit code. No failure may look like a verdict (0 or 1)."""
    if not arguments or arguments[0] in ("-h", "--help"):
        print(overview())
        return 0 if arguments else BAD_INPUT
    if arguments[0] == "--version":
        from edgesig import __version__

        print(f"edgesig {__version__}")
        return 0
    name, *rest = arguments
    try:
        command = load(name)
        with command.make_context(f"edgesig {name}", rest, help_option_names=["-h", "--help"]) as c:
            command.invoke(c)
    except (Exception, KeyboardInterrupt) as error:
        code, message = explain(error, name)
        if message is not None:
            print(f"edgesig: {message}", file=sys.stderr)
            if "--json" in arguments:
                fault = {"outcome": "fault", "detail": message}
                print(json.dumps({"error": message} if code == BAD_INPUT else fault))
        return code
    return 0


def explain(error: BaseException, command: str) -> tuple[int, str | None]:
    """The exit code for an error, and what to say about it."""
    import typer

    from firmware_bridge.devices import DeviceError

    match error:
        case typer.Exit():
            return error.exit_code, None
        case BrokenPipeError():  # The reader has left, as `head` does.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return FAULT, None
        case KeyboardInterrupt() | EOFError() | typer.Abort():
            return FAULT, "interrupted"
        case typer.TyperException():
            return BAD_INPUT, f"{error.format_message()} See `edgesig {command} --help`."
        case InputError():
            return BAD_INPUT, str(error)
        case FaultError() | DeviceError():
            return FAULT, str(error)
        case ModuleNotFoundError() if command in GROUPS["Measure"]:
            return FAULT, f'{error.name} is missing. In the checkout, run: pip install ".[lab]"'
        case OSError(filename=path) if path:
            return BAD_INPUT, f"{path}: {error.strerror}"
    if os.environ.get("EDGESIG_DEBUG"):
        raise error
    return FAULT, f"{type(error).__name__}: {error} (EDGESIG_DEBUG=1 shows where)"


def main() -> NoReturn:
    # The arrays are small: a pool of BLAS threads only adds start-up time and spinning.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.exit(run(sys.argv[1:]))
