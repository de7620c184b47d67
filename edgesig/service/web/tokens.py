"""One random bearer token for each role, kept in files that only the service's user can read."""

import hmac
import html
import os
import secrets
from enum import StrEnum
from pathlib import Path

from edgesig.store.private_files import create_private

# 32 letters without i, l, o and u, since a token is sometimes typed from another screen.
ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
GROUPS, GROUP_LENGTH = 6, 4  # 120 bits.


class Role(StrEnum):
    TILL = "till"
    OPERATOR = "operator"
    KIOSK = "kiosk"
    METRICS = "metrics"


class Tokens:
    """Reads the files on every use, so a replaced token stops working at once."""

    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir / "tokens"
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if os.geteuid() == 0:  # What `sudo edgesig token` makes must be the service's.
            owner = state_dir.stat()
            os.chown(self.folder, owner.st_uid, owner.st_gid, follow_symlinks=False)
        for role in Role:
            if not self.read(role):
                self.renew(role)

    def read(self, role: Role) -> str:
        try:
            return (self.folder / role).read_text("utf-8-sig", errors="replace").strip()
        except FileNotFoundError:
            return ""

    def renew(self, role: Role) -> None:
        groups = (
            "".join(secrets.choice(ALPHABET) for _ in range(GROUP_LENGTH)) for _ in range(GROUPS)
        )
        self._write(role, "-".join(groups) + "\n")

    def role_of(self, token: str) -> Role | None:
        if not token or not token.isascii():
            return None
        for role in Role:
            if hmac.compare_digest(token.encode(), self.read(role).encode()):
                return role
        return None

    def link(self, role: Role, page: str) -> str:
        """A page's address with the token in its fragment, which browsers never send."""
        return f"{page}#{self.read(role)}"

    def write_launcher(self, role: Role, page: str) -> Path:
        """A private file that sends a browser to a page, signed in.

        Every local user can read a browser's command line, so the token must not be on it.
        """
        target = html.escape(self.link(role, page))
        return self._write(
            f"{role}.html",
            '<!doctype html><title>edgesig</title><meta http-equiv="refresh" '
            f'content="0;url={target}">\n',
        )

    def _write(self, name: str, text: str) -> Path:
        create_private(self.folder / name, text.encode(), for_service=True)
        return self.folder / name
