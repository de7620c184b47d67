"""The `[store]` section of the configuration."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct


class StoreSettings(Struct, forbid_unknown_fields=True, kw_only=True):
    # postgresql://USER@HOST/DATABASE for a store that tills share, or sqlite:///ABSOLUTE/PATH.
    # Empty means store.db in the state folder. EDGESIG_STORE overrides it.
    url: str = ""
    # This device's name in the audit. Empty means the host name.
    device: Annotated[str, Meta(max_length=64, pattern=r"^[^\x00-\x1f\x7f]*\Z")] = ""
    # The master key's file, mode 0600. By default the systemd credential `master.key` if the
    # service has one, and otherwise master.key in the state folder, made on first use.
    key_file: Path | None = None
    # How long an accepted signature can be fetched as a receipt. 0 keeps none.
    receipt_days: Annotated[int, Meta(ge=0, le=36500)] = 90
    # The room for each device's receipts. When it is full the oldest go, whatever their age.
    receipt_megabytes: Annotated[int, Meta(ge=1, le=1_000_000)] = 256
    # How long audit entries are kept.
    audit_days: Annotated[int, Meta(ge=1, le=36500)] = 730
    # The most audit entries kept for each device. The oldest go first, whatever their age.
    audit_entries: Annotated[int, Meta(ge=100, le=1_000_000_000)] = 250_000
