"""Fit thresholds, and the IMU's limits, to an integrator's own signers and pads."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from edgesig.errors import InputError
from edgesig.lab.accuracy import Table, level_rows
from edgesig.lab.datasets import Writer, load
from edgesig.lab.fusion_fitting import fit_thresholds
from edgesig.lab.metrics import Scores, pool
from edgesig.lab.motion import fit_limits
from edgesig.lab.parallel import parallel_map
from edgesig.lab.protocol import REFERENCES, trials
from edgesig.lab.provenance import seen_writers
from edgesig.matching.calibration import Calibration
from edgesig.matching.motion import Mount
from edgesig.matching.verifier import Features, Verifier
from edgesig.signature import Sample

# With less than this, false accepts are too uncertain to lower a threshold on.
MIN_FORGED_WRITERS, MIN_FORGERIES = 10, 200


def calibrate(
    data: Path, models: Path, mount: Mount
) -> tuple[Calibration, list[Writer[Features]], Table, list[str]]:
    """The new calibration, the writers it rests on, its rates on them, and notes for the user."""
    verifier = Verifier(models=models, imu_mount=mount)
    writers = [w for w in load(data, verifier.prepare) if len(w.genuine) > REFERENCES]
    if len(writers) < 2:
        raise InputError(f"{data} needs two or more writers with over {REFERENCES} genuine samples")
    kinds = {features.pen is None for w in writers for features in [*w.genuine, *w.forged]}
    if len(kinds) > 1:
        raise InputError(f"{data} mixes pen data and scans; calibrate on one kind")

    scores = parallel_map(lambda writer: _first_five(verifier, writer, writers), writers, "Scoring")
    pooled = pool(scores)
    thresholds, notes = fit_thresholds([pooled.skilled], pooled.random), []
    if reason := _doubt(writers, models):
        sample = writers[0].genuine
        before = verifier.verify(verifier.enroll(sample[:REFERENCES]), sample[-1]).thresholds
        thresholds = {level: max(value, before[level]) for level, value in thresholds.items()}
        notes.append(f"No threshold was lowered, because {reason}.")

    calibration = verifier.calibration
    calibration = replace(calibration, fitted_on=[*calibration.fitted_on, writers[0].dataset])
    if kinds == {True}:
        calibration = replace(calibration, scan_thresholds=thresholds)
    else:
        limits = fit_limits([writer.map(_signature) for writer in writers], mount)
        calibration = replace(
            calibration, thresholds=thresholds, motion=limits or calibration.motion
        )
        notes.append(
            f"Motion now counts for an IMU in the {mount}."
            if limits
            else "Too few signatures have repeatable motion, so the IMU's limits are unchanged."
        )
    columns = ["Strictness", "Threshold", "Genuine", "Skilled", "Random", "In 5 tries"]
    table = Table("Accepted on this data, %", columns, level_rows(scores, thresholds))
    return calibration, writers, table, notes


def _first_five(
    verifier: Verifier, writer: Writer[Features], everyone: Sequence[Writer[Features]]
) -> Scores:
    (trial,) = trials(writer, everyone, draws=0)
    template = verifier.enroll(trial.references)
    kinds = trial.genuine, trial.skilled, trial.random
    return Scores(*(np.array([verifier.verify(template, f).score for f in kind]) for kind in kinds))


def _doubt(writers: Sequence[Writer[Features]], models: Path) -> str | None:
    """Why these writers could make the verifier look safer than it is."""
    forgeries = [len(writer.forged) for writer in writers if writer.forged]
    if len(forgeries) < MIN_FORGED_WRITERS or sum(forgeries) < MIN_FORGERIES:
        return f"that takes {MIN_FORGERIES} forgeries of {MIN_FORGED_WRITERS} or more writers"
    if seen_writers(models.iterdir(), writers):
        return "the models were trained on some of these writers"
    return None


def _signature(features: Features) -> Sample:
    assert features.pen is not None
    return features.pen.signature
