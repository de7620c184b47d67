"""`edgesig doctor`: check the set-up, and give the fix for each failure."""

import os
import pwd
import sys
from contextlib import suppress
from typing import Annotated

import typer

from edgesig.cli.common import ConfigOption, JsonFlag, print_json
from edgesig.cli.main import FAULT
from edgesig.service.checkup import Checkup
from edgesig.service.config import is_installed

app = typer.Typer()


@app.command()
def doctor(
    config: ConfigOption = None,
    wait: Annotated[
        float | None,
        typer.Option(
            min=0, help="Seconds to wait for a line on the pad; 10 at a terminal, else 0."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the configuration, permissions, models, store and devices. Exits with 3 if any fails.

    It drives no line, and asks for no signature.
    """
    if wait is None:
        wait = 10 if sys.stderr.isatty() else 0
    if is_installed(config) and os.geteuid() == 0:
        _become_the_service()
    findings = []
    for finding in Checkup(config, wait, lambda text: print(text, file=sys.stderr)).run():
        findings.append(finding)
        if not as_json:
            text = "".join(letter if letter.isprintable() else "?" for letter in finding.text)
            print(f"{finding.status:<8}{finding.check:<15}{text}", flush=True)
    ok = all(finding.status != "failed" for finding in findings)
    if as_json:
        print_json({"ok": ok, "checks": [finding._asdict() for finding in findings]})
    raise typer.Exit(0 if ok else FAULT)


def _become_the_service() -> None:
    """Root may open everything, so its checks would prove nothing. These are the unit's groups."""
    import grp

    with suppress(KeyError):  # The installer has not run.
        user = pwd.getpwnam("edgesig")
        names = ("edgesig-operators", "edgesig", "dialout", "gpio")
        groups = [grp.getgrnam(name).gr_gid for name in names]
        os.setgroups(groups)
        os.setgid(groups[0])
        os.setuid(user.pw_uid)
        os.environ["HOME"] = user.pw_dir
        os.umask(0o077)
