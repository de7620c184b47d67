"""The `[till]` section of the configuration."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

DEFAULT_BAUD = 9600


class TillSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    # The serial port. A name under /dev/serial/by-id/ survives replugging.
    port: Annotated[str, Meta(min_length=1)]
    # Always 8 data bits, no parity and one stop bit.
    baud: Annotated[int, Meta(ge=1200, le=921600)] = DEFAULT_BAUD
    # A file holding the key shared with the till, as at least 32 hex digits. With it, frames are
    # authenticated and cannot be replayed.
    key_file: Path | None = None
