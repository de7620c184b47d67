"""Recognise, by content, the writers that a model learned from."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from PIL import Image

from edgesig.errors import FaultError
from edgesig.signature import Sample, Scan

if TYPE_CHECKING:
    from edgesig.lab.datasets import Writer

SUFFIX = ".trained.json"


class _Record(msgspec.Struct):
    datasets: list[str]
    digests: str  # Separated by spaces.
    version: int = 1


def digest(sample: Sample) -> str:
    """Name a sample in a way that survives renaming, rescaling and another file format.

    Forty bits of a hash of a coarse outline: the signature cannot be rebuilt from it.
    """
    if isinstance(sample, Scan):
        small = np.asarray(Image.fromarray(sample.pixels).resize((16, 16), Image.Resampling.BOX))
        outline = small < small.mean()
    else:
        steps = np.diff(sample.x[sample.contact])
        if sample.motion is not None and not steps.any():
            steps = np.diff(sample.motion.values[:, 0])
        outline = steps[steps != 0] > 0
    return hashlib.blake2b(outline.tobytes(), digest_size=5).hexdigest()


def record_training(model: Path, writers: Iterable["Writer[Any]"]) -> None:
    """Write, beside a model file, which writers it was trained or calibrated on."""
    writers = list(writers)
    digests = sorted(set[str]().union(*(writer.digests for writer in writers)))
    record = _Record(sorted({writer.dataset for writer in writers}), " ".join(digests))
    model.with_suffix(SUFFIX).write_bytes(msgspec.json.encode(record) + b"\n")


def seen_writers(models: Iterable[Path], writers: Iterable["Writer[Any]"]) -> list[str]:
    """The names of those writers that any of the model files learned from."""
    known: set[str] = set()
    for path in filter(Path.exists, (model.with_suffix(SUFFIX) for model in models)):
        try:
            known.update(msgspec.json.decode(path.read_bytes(), type=_Record).digests.split())
        except (OSError, msgspec.DecodeError) as error:
            raise FaultError(f"cannot read {path}: {error}") from error
    return [writer.name for writer in writers if writer.digests & known]
