"""`edgesig token`: show or replace a token of the HTTP API."""

from typing import Annotated

import typer

from edgesig.cli.common import ConfigOption, JsonFlag, print_json
from edgesig.errors import InputError
from edgesig.service.web.tokens import Role, Tokens

app = typer.Typer()


@app.command()
def token(
    role: Annotated[Role, typer.Argument(help="Whose token.")],
    new: Annotated[
        bool, typer.Option("--new", help="Replace it. The old one stops working at once.")
    ] = False,
    config: ConfigOption = None,
    json: JsonFlag = False,
) -> None:
    """Show a token for the HTTP API and its pages."""
    from edgesig.service.config import load_config

    settings = load_config(config)
    try:
        settings.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        tokens = Tokens(settings.state_dir)
        if new:
            tokens.renew(role)
        if role is Role.KIOSK and settings.web is not None:
            tokens.write_launcher(role, f"{settings.web.url}/")
    except PermissionError:
        raise InputError(
            f"only the service's user can read the tokens in {settings.state_dir}: "
            f"run `sudo edgesig token {role}`"
        ) from None
    if json:
        print_json({"role": role, "token": tokens.read(role)})
    else:
        print(tokens.read(role))
