"""Call the daemon over its socket, or do an operator's work in this process when none runs."""

import os
import pwd
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec

from edgesig.errors import FaultError, InputError
from edgesig.service.config import SYSTEM_SOCKET, is_installed, load_config
from edgesig.service.messages import Prompt

if TYPE_CHECKING:
    from edgesig.service.backend import Backend

MAX_MESSAGE = 128 << 20
TOO_LARGE = f"the daemon takes at most {MAX_MESSAGE >> 20} MiB at once: stop it, and try again"


class NoDaemonError(FaultError):
    """Nothing listens on the socket."""


def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"uid {uid}"


class Client:
    def __init__(self, config: Path | None = None) -> None:
        self._config = config
        self._backend: Backend | None = None
        self._installed = is_installed(config)
        # Operators may use the service's socket, but not read its configuration.
        self.path = SYSTEM_SOCKET if self._installed else load_config(config).socket_path

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._backend:
            self._backend.close()

    def call(self, op: str, **args: object) -> Any:
        """Run an operation that needs no pad."""
        try:
            return self.ask(op, args)
        except NoDaemonError:
            return self._call_here(op, args)

    def ask(
        self, op: str, args: object = None, on_prompt: Callable[[Prompt], None] | None = None
    ) -> Any:
        """Ask the daemon. Leaving early, as on Ctrl-C, cancels a request at the pad."""
        try:
            with self._connect() as link, link.makefile("rb") as replies:
                message = msgspec.json.encode({"op": op, "args": args or {}})
                if len(message) > MAX_MESSAGE:
                    raise InputError(TOO_LARGE)
                link.sendall(message + b"\n")
                for line in replies:
                    match msgspec.json.decode(line):
                        case {"result": result}:
                            return result
                        case {"error": message, "kind": kind}:
                            raise (InputError if kind == "input" else FaultError)(message)
                        case {"event": "prompt"} as prompt if on_prompt:
                            on_prompt(msgspec.convert(prompt, Prompt))
        except (ConnectionError, msgspec.DecodeError):
            pass
        raise FaultError("the daemon stopped before it answered")

    def _connect(self) -> socket.socket:
        link = socket.socket(socket.AF_UNIX)
        try:
            link.connect(str(self.path.resolve(strict=True)))
        except PermissionError:
            link.close()
            raise FaultError(
                f"{self.path} is open only to operators: use sudo, or join the group of its folder"
            ) from None
        except OSError:
            link.close()
            start = "sudo systemctl start edgesig" if self._installed else "edgesig serve"
            raise NoDaemonError(f"the daemon is not running: start it with `{start}`") from None
        return link

    def _call_here(self, op: str, args: dict[str, object]) -> Any:
        from edgesig.service.backend import Backend

        actor = user_name(os.getuid())
        if self._installed and actor not in ("root", "edgesig"):
            raise FaultError(
                "the service is stopped and its store is closed to you: "
                "run `sudo systemctl start edgesig`, or this command with sudo"
            )
        config = load_config(self._config)
        with _as_owner_of(config.state_dir):
            self._backend = self._backend or Backend(config)
            result = self._backend.operations.call(op, msgspec.to_builtins(args), actor)
        return msgspec.to_builtins(result, str_keys=True)


@contextmanager
def _as_owner_of(folder: Path) -> Iterator[None]:
    """Root must not leave files in the service's folder that the service cannot open."""
    if os.geteuid() != 0 or not folder.exists():
        yield
        return
    owner, group = folder.stat(), os.getegid()
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
