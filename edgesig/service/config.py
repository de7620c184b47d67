"""The configuration: its sections, and where it, the state folder and the socket are."""

import os
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from msgspec import Meta, Struct, field

from edgesig.errors import InputError
from edgesig.service.policy_settings import PolicySettings
from edgesig.service.strict_toml import read_toml
from edgesig.service.web.settings import WebSettings
from edgesig.store.settings import StoreSettings
from firmware_bridge.gpio.settings import GpioSettings
from firmware_bridge.imus.settings import ImuSettings
from firmware_bridge.pads.settings import PadSettings
from firmware_bridge.till.settings import TillSettings

SYSTEM_CONFIG = Path("/etc/edgesig/edgesig.toml")
SYSTEM_STATE = Path("/var/lib/edgesig")
SYSTEM_SOCKET = Path("/run/edgesig/edgesig.sock")


class CaptureSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    # A signature ends when the pen has been up for this many seconds.
    quiet_seconds: Annotated[float, Meta(ge=0.1, le=30)] = 2.0
    # Fit the quiet time to the pauses in each signer's references.
    fit_to_signer: bool = True
    # How long the kiosk shows a result.
    result_seconds: Annotated[float, Meta(ge=0.1, le=60)] = 4.0


class MatchingSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    strictness: Literal["lenient", "standard", "strict"] = "standard"
    # A file from `edgesig calibrate`, in place of the shipped thresholds.
    calibration: Path | None = None
    # A folder from `edgesig train`, in place of the shipped models.
    models: Path | None = None


class Config(Struct, kw_only=True, forbid_unknown_fields=True):
    # Record verdicts, but drive no output.
    shadow: bool = False
    state_dir: Path = field(default_factory=lambda: platformdirs.user_data_path("edgesig"))
    # By default, edgesig.sock in the state folder.
    socket: Path | None = None
    pad: PadSettings = field(default_factory=PadSettings)
    imu: ImuSettings | None = None
    gpio: GpioSettings | None = None
    till: TillSettings | None = None
    web: WebSettings | None = None
    store: StoreSettings = field(default_factory=StoreSettings)
    policy: PolicySettings = field(default_factory=PolicySettings)
    capture: CaptureSettings = field(default_factory=CaptureSettings)
    matching: MatchingSettings = field(default_factory=MatchingSettings)

    def __post_init__(self) -> None:
        in_browser = self.pad.kind == "browser"
        if in_browser and not self.web:
            raise ValueError('a pad of kind "browser" needs a [web] section')
        if self.web and self.web.tls and self.web.tls.tablet and not in_browser:
            raise ValueError('`tablet` in [web.tls] needs a pad of kind "browser"')

    @property
    def socket_path(self) -> Path:
        return self.socket or self.state_dir / "edgesig.sock"


def find_config(given: Path | None = None) -> Path | None:
    if named := given or os.environ.get("EDGESIG_CONFIG"):
        return Path(named).absolute()
    if SYSTEM_CONFIG.parent.is_dir() and not os.environ.get("EDGESIG_STATE_DIR"):
        return SYSTEM_CONFIG
    return None


def is_installed(given: Path | None = None) -> bool:
    """Whether the system service is meant. Its paths are fixed: its unit allows no others."""
    return find_config(given) == SYSTEM_CONFIG and not os.environ.get("EDGESIG_STATE_DIR")


def load_config(given: Path | None = None) -> Config:
    path = find_config(given)
    config = read_toml(path, Config) if path else Config()
    if is_installed(given):
        if config.state_dir not in (Config().state_dir, SYSTEM_STATE) or config.socket not in (
            None,
            SYSTEM_SOCKET,
        ):
            raise InputError(f"{path}: the system service cannot move state_dir or socket")
        config.state_dir, config.socket = SYSTEM_STATE, SYSTEM_SOCKET
    elif named := os.environ.get("EDGESIG_STATE_DIR"):
        config.state_dir, config.socket = Path(named).absolute(), None
    config.store.url = os.environ.get("EDGESIG_STORE") or config.store.url
    return config
