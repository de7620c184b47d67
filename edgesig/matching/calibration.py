"""The numbers that turn cues into a score and a score into a verdict, and their file."""

import hashlib
from pathlib import Path
from typing import Literal

import msgspec

from edgesig.errors import FaultError
from edgesig.matching.fusion import CUES, Fusion
from edgesig.matching.motion import MotionLimits

CALIBRATION_FILE = "calibration.json"
CHECKSUM_FILE = "SHA256SUMS"
LEVELS = ("lenient", "standard", "strict")


class Calibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    network: str  # The SHA-256 of the dynamics network that these numbers belong to.
    fitted_on: list[str]  # Data sets.
    thresholds: dict[str, float]  # For pen data, by level.
    motion: MotionLimits | None
    fusion: Fusion
    scan_thresholds: dict[str, float] | None = None  # An integrator's, in place of the model's.

    def __post_init__(self) -> None:
        if not set(self.thresholds) == set(self.scan_thresholds or LEVELS) == set(LEVELS):
            raise ValueError(f"it needs a threshold for each of {', '.join(LEVELS)}")
        if unknown := self.fusion.cues() - set(CUES):
            raise ValueError(f"it uses the unknown cue {min(unknown)!r}")

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def load_calibration(path: Path, network: Path) -> Calibration:
    try:
        calibration = msgspec.json.decode(_read(path), type=Calibration)
    except msgspec.DecodeError as error:
        raise FaultError(f"cannot load the calibration {path}: {error}") from error
    if calibration.network != digest(network):
        raise FaultError(f"{path} was not made for {network}: run `edgesig calibrate` again")
    return calibration


def digest(*paths: Path) -> str:
    return hashlib.sha256(b"".join(map(_read, paths))).hexdigest()


def write_checksums(models: Path) -> None:
    files = [*sorted(models.glob("*.npz")), *sorted(models.glob("*.onnx"))]
    (models / CHECKSUM_FILE).write_text("".join(f"{digest(f)}  {f.name}\n" for f in files))


def check_models(models: Path) -> None:
    """A network with a flipped bit still loads, and might accept anything."""
    for line in _read(models / CHECKSUM_FILE).decode(errors="replace").splitlines():
        expected, _, name = line.partition("  ")
        if digest(models / name) != expected:
            raise FaultError(f"{models / name} does not match {CHECKSUM_FILE}. Reinstall edgesig.")


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise FaultError(f"cannot read {path}: {error}") from error
