"""`edgesig serve`."""

import asyncio
import ctypes
import logging
import signal

import typer

from edgesig.cli.common import ConfigOption
from edgesig.service.config import Config, load_config

app = typer.Typer()
log = logging.getLogger(__name__)
M_ARENA_MAX = -8


@app.command()
def serve(config: ConfigOption = None) -> None:
    """Run the daemon until it is told to stop."""
    settings = load_config(config)
    # glibc would keep a heap for each thread, and each as large as its largest job ever was.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_ARENA_MAX, 1)
    logging.basicConfig(format="%(levelname)s %(message)s")
    for package in ("edgesig", "firmware_bridge"):
        logging.getLogger(package).setLevel(logging.INFO)
    asyncio.run(_serve(settings))


async def _serve(config: Config) -> None:
    from edgesig.service.daemon import running
    from edgesig.service.notify import keep_alive

    stopped = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    async with running(config):
        log.info("ready on %s%s", config.socket_path, " in shadow mode" if config.shadow else "")
        watchdog = asyncio.create_task(keep_alive())
        await stopped.wait()
        watchdog.cancel()
