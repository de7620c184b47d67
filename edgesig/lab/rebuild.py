"""Rebuild a folder of models from data sets."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from edgesig.errors import InputError
from edgesig.lab import dynamics_training, shape_training
from edgesig.lab.accuracy import Table, tables
from edgesig.lab.cross_validation import FOLDS, USUAL, Condition, Seen, collection, folds, measure
from edgesig.lab.datasets import Writer, load
from edgesig.lab.fusion_fitting import calibrate_out_of_fold
from edgesig.lab.motion import fit_limits
from edgesig.lab.parallel import parallel_map
from edgesig.lab.protocol import REFERENCES
from edgesig.lab.provenance import record_training
from edgesig.lab.stress import stress_table
from edgesig.matching.calibration import CALIBRATION_FILE, Calibration, digest, write_checksums
from edgesig.matching.dynamics import NETWORK_FILE
from edgesig.matching.motion import MotionLimits
from edgesig.matching.onnx_model import MODELS
from edgesig.matching.shape import ShapeModel
from edgesig.matching.trace import resample
from edgesig.matching.verifier import Verifier
from edgesig.signature import Sample, Signature

MIN_WRITERS = 2 * FOLDS


def rebuild(
    data: Sequence[Path],
    output: Path,
    *,
    hold_out: Path | None,
    only: Literal["pen", "shape"] | None,
    seed: int,
    steps: int | None,
) -> list[Table]:
    """Train, and return the pen figures. `output` changes only if everything succeeds.

    What is not trained is carried over, from `output` if it holds models, or else as shipped.
    """

    def prepare(sample: Sample) -> tuple[shape_training.Drawing | None, Signature | None]:
        drawing = None if only == "pen" else shape_training.Drawing.of(sample)
        return drawing, sample if isinstance(sample, Signature) else None

    datasets = [load(path, prepare) for path in data]
    signed = [writer for writers in datasets for writer in _part(writers, 1)]
    placeless = [w for w in signed if not any(resample(s).substantial for s in w.genuine)]
    held = _part(load(hold_out, prepare), 1) if hold_out else []
    reserved = frozenset[str]().union(*(writer.digests for writer in held))
    if any(writer.digests & reserved for writer in signed):
        raise InputError(f"the writers of {hold_out} are also among the training data")
    pen = [
        w for w in signed if w not in placeless and len(w.genuine) > dynamics_training.REFERENCES
    ]
    if only != "shape":
        _check_enough(pen)

    start = output if (output / CALIBRATION_FILE).exists() else MODELS
    with TemporaryDirectory() as scratch:
        folder = shutil.copytree(start, Path(scratch, "models"))
        earlier = Verifier(models=folder).calibration.motion
        figures = []
        if only != "pen":
            drawn = [_part(w, 0) for w in datasets if not _names(w) <= _names(placeless)]
            shape_training.train_on_drawings(drawn, folder, seed, steps or shape_training.STEPS)
        if only != "shape":
            left_out = splits(pen, collections=bool(held))
            train_networks(pen, left_out, Path(scratch), seed, steps or dynamics_training.STEPS)
            motion = fit_limits(list(signed), "pen") or earlier
            figures = list(fit_pen(pen, held, Path(scratch), folder, motion))
        write_checksums(folder)
        shutil.copytree(folder, output, dirs_exist_ok=True)
    return figures


def splits(
    writers: Sequence[Writer[Signature]], *, collections: bool
) -> dict[str, list[Writer[Signature]]]:
    """The name of each network to train, and the writers whom it must not see."""
    left_out = {f"fold-{k + 1}": fold for k, fold in enumerate(folds(writers))}
    for name in sorted({collection(w.dataset) for w in writers}) if collections else []:
        own = [writer for writer in writers if collection(writer.dataset) == name]
        if len(writers) - len(own) >= MIN_WRITERS:
            left_out[f"without-{name}"] = own
    return {Path(NETWORK_FILE).stem: [], **left_out}


def train_networks(
    writers: Sequence[Writer[Signature]],
    left_out: dict[str, list[Writer[Signature]]],
    networks: Path,
    seed: int,
    steps: int,
) -> None:
    batches = dynamics_training.Batches(seed)
    ordered = sorted(writers, key=lambda w: (w.dataset, not w.forged, w.name))

    def train(name: str) -> None:
        kept = [writer for writer in ordered if writer not in left_out[name]]
        dynamics_training.train_dynamics(kept, batches, networks / f"{name}.onnx", seed, steps)

    parallel_map(train, left_out, "Dynamics networks")


def fit_pen(
    writers: Sequence[Writer[Signature]],
    held: Sequence[Writer[Signature]],
    networks: Path,
    folder: Path,
    motion: MotionLimits | None,
) -> Iterator[Table]:
    """Put the dynamics network and its calibration in `folder`, and measure them."""
    shapes = ShapeModel(folder)
    everyone = [*writers, *held]
    described = parallel_map(lambda w: w.map(lambda s: Seen.of(s, shapes)), everyone, "Shapes")
    seen = dict(zip(everyone, described, strict=True))
    by_fold, by_collection = [], {}
    for name, unseen in splits(writers, collections=bool(held)).items():
        network = networks / f"{name}.onnx"
        if name.startswith("fold"):
            by_fold.append(measure([seen[w] for w in unseen], network, shapes))
        elif unseen:
            left = collection(unseen[0].dataset)
            group = [seen[w] for w in everyone if collection(w.dataset) == left]
            by_collection[left] = measure(group, network, shapes, {USUAL: Condition()})

    fusion, thresholds, scored = calibrate_out_of_fold(by_fold)
    network = Path(shutil.copy(networks / NETWORK_FILE, folder))
    names = sorted({writer.dataset for writer in writers})
    calibration = Calibration(1, digest(network), names, thresholds, motion, fusion)
    (folder / CALIBRATION_FILE).write_bytes(calibration.encode())
    record_training(network, writers)
    record_training(folder / CALIBRATION_FILE, writers)
    write_checksums(folder)

    scored += [(m, fusion) for m in measure([seen[w] for w in held], network, shapes)]
    yield from tables(scored, by_collection, calibration)
    if held:
        yield stress_table(Verifier(models=folder), held)


def _part(writers: Sequence[Writer[tuple[Any, ...]]], index: int) -> list[Writer[Any]]:
    """One part of what was prepared, for the writers who have it for every sample."""
    parts = (writer.map(lambda prepared: prepared[index]) for writer in writers)
    return [w for w in parts if w.genuine and None not in [*w.genuine, *w.forged]]


def _names(writers: Sequence[Writer[Any]]) -> set[str]:
    return {writer.dataset for writer in writers}


def _check_enough(writers: Sequence[Writer[Signature]]) -> None:
    usable = [w.dataset for w in writers if w.forged and len(w.genuine) > REFERENCES]
    if max(map(usable.count, usable), default=0) < MIN_WRITERS:
        raise InputError(
            f"training needs a set of pen data in which {MIN_WRITERS} or more writers have "
            f"forgeries and over {REFERENCES} genuine signatures; for scans alone, add --only shape"
        )
