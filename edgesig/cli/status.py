"""`edgesig status`."""

from datetime import timedelta

import msgspec
import typer

from edgesig.cli.common import ConfigOption, JsonFlag, print_json, print_table
from edgesig.cli.main import FAULT
from edgesig.service.client import Client
from edgesig.service.messages import Health

app = typer.Typer()


@app.command()
def status(config: ConfigOption = None, as_json: JsonFlag = False) -> None:
    """Show the health of the daemon and its devices. Exits with 3 if it cannot verify."""
    health = msgspec.convert(Client(config).ask("status"), Health)
    if as_json:
        print_json(health)
    else:
        state = health.state + (", in shadow mode" if health.shadow else "")
        rows = [
            ("state", state),
            ("models", health.models),
            ("running for", timedelta(seconds=round(health.uptime))),
            *health.devices.items(),
        ]
        print_table(["edgesig", health.version], rows)
    if health.state == "fault":
        raise typer.Exit(FAULT)
