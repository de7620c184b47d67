"""The matcher's public face: references in, a template out; a sample in, a verdict out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from edgesig.errors import InputError
from edgesig.matching import dynamics, motion, shape
from edgesig.matching.calibration import (
    CALIBRATION_FILE,
    CHECKSUM_FILE,
    LEVELS,
    check_models,
    digest,
    load_calibration,
)
from edgesig.matching.fusion import REFUSED
from edgesig.matching.onnx_model import MODELS
from edgesig.matching.trace import turned
from edgesig.signature import Sample, Scan, Signature

MIN_REFERENCES = 3  # Of pen data. A scan can be compared with a single one.
CLEAR = 2.0  # Log odds above the threshold, and above `standard`.
OUTLIER = 3.0  # Log odds below `standard`, for one reference against the others.
SCAN_OUTLIER = 1.6  # Times the other scans' usual distance to their nearest.


@dataclass(frozen=True, eq=False, repr=False)
class Pen:
    signature: Signature
    dynamics: dynamics.Dynamics
    movement: motion.Movement | None


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """Everything that is computed from one sample alone."""

    shape: shape.Shape
    pen: Pen | None


@dataclass(frozen=True, eq=False, repr=False)
class PenTemplate:
    first: dynamics.Dynamics  # Its pad's axes are the template's.
    dynamics: dynamics.DynamicsTemplate
    motion: motion.MotionTemplate | None


@dataclass(frozen=True, eq=False, repr=False)
class Template:
    """One signer's references, ready to be compared."""

    shape: shape.ShapeTemplate
    pen: PenTemplate | None

    @property
    def kind(self) -> Literal["pen", "scan"]:
        return "scan" if self.pen is None else "pen"


@dataclass(frozen=True)
class Result:
    """A verdict and its grounds. Scores are log odds: higher means more likely genuine."""

    accepted: bool
    score: float
    threshold: float
    clear: bool  # Genuine by enough to adapt the template on.
    branches: dict[str, float]  # Each branch's own score.
    thresholds: dict[str, float]  # At every strictness.


class Verifier:
    """Pure matching: no state and no policy. Safe to share between threads.

    Motion counts only if the calibration was made for an IMU fixed where `imu_mount` says.
    A missing or damaged model raises FaultError.
    """

    def __init__(
        self,
        strictness: str = "standard",
        *,
        calibration: Path | None = None,
        models: Path | None = None,
        imu_mount: motion.Mount = "pen",
    ) -> None:
        if strictness not in LEVELS:
            raise InputError(f"strictness is one of {', '.join(LEVELS)}, not {strictness!r}")
        models = Path(models or MODELS)
        calibration = Path(calibration or models / CALIBRATION_FILE)
        check_models(models)
        self.strictness = strictness
        self.calibration = load_calibration(calibration, models / dynamics.NETWORK_FILE)
        parts = models / CHECKSUM_FILE, models / shape.CALIBRATION_FILE, calibration
        self.version = digest(*parts)[:12]
        self._dynamics = dynamics.DynamicsNetwork(models / dynamics.NETWORK_FILE)
        self._shape = shape.ShapeModel(models)
        limits = self.calibration.motion
        self._motion_limits = limits if limits and limits.mount == imu_mount else None

    def prepare(self, sample: Sample | Features) -> Features:
        """Do all the work that needs only this sample. Raises UnusableInkError if it is blank."""
        if isinstance(sample, Features):
            return sample
        if isinstance(sample, Scan):
            return Features(self._shape.describe(sample), None)
        pen = Pen(sample, self._dynamics.describe(sample), motion.describe(sample))
        return Features(self._shape.describe(sample), pen)

    def enroll(self, references: Sequence[Sample | Features]) -> Template:
        """Build a template from one signer's samples: all pen data, or all scans."""
        prepared = self._alike(references)
        if not prepared or (prepared[0].pen and len(prepared) < MIN_REFERENCES):
            raise InputError(f"enrolment needs {MIN_REFERENCES} references, not {len(prepared)}")
        return self._template(prepared)

    def verify(
        self, template: Template, sample: Sample | Features, *, candidates: int = 1
    ) -> Result:
        """Judge a sample. `candidates` is how many templates it is being tried against."""
        features = self.prepare(sample)
        if template.pen is None:
            score = self._shape.score(template.shape, features.shape)
            branches = {"shape": score}
            count = len(template.shape.references)
            levels = self.calibration.scan_thresholds or {
                level: self._shape.scan_threshold(level, count) for level in LEVELS
            }
        else:
            tries = {features, self._upright(features, template.pen.first)}
            scored = [self._score(template.shape, template.pen, each) for each in tries]
            score, branches = max(scored, key=lambda found: found[0])
            levels = self.calibration.thresholds
        # Each further candidate is one more chance for a stranger, so the odds must grow in step.
        thresholds = {level: value + math.log(candidates) for level, value in levels.items()}
        threshold = thresholds[self.strictness]
        clear = score >= max(threshold, thresholds["standard"]) + CLEAR
        return Result(score >= threshold, score, threshold, clear, branches, thresholds)

    def outlier(self, references: Sequence[Sample | Features]) -> int | None:
        """The position of the reference that does not fit the others, if there is one."""
        prepared = self._alike(references)
        if len(prepared) < MIN_REFERENCES:
            return None
        rests = [prepared[:i] + prepared[i + 1 :] for i in range(len(prepared))]
        pairs = list(zip(prepared, rests, strict=True))
        if prepared[0].pen is None:
            apart = [min(shape.distance(one.shape, o.shape) for o in rest) for one, rest in pairs]
            odd = max(apart) > SCAN_OUTLIER * float(np.median(apart)) + shape.NOISE
            return int(np.argmax(apart)) if odd else None
        scores = [self.verify(self._template(rest), one).score for one, rest in pairs]
        odd = min(scores) < self.calibration.thresholds["standard"] - OUTLIER
        return int(np.argmin(scores)) if odd else None

    def _alike(self, references: Sequence[Sample | Features]) -> list[Features]:
        prepared = [self.prepare(reference) for reference in references]
        if len({features.pen is None for features in prepared}) > 1:
            raise InputError("references must be all pen data or all scans, not some of each")
        return prepared

    def _template(self, references: list[Features]) -> Template:
        pen = None
        if first := references[0].pen:
            references = [self._upright(reference, first.dynamics) for reference in references]
            pens = [reference.pen for reference in references if reference.pen]
            pen = PenTemplate(
                first.dynamics,
                dynamics.DynamicsTemplate([each.dynamics for each in pens]),
                motion.enroll([each.movement for each in pens]) if self._motion_limits else None,
            )
        return Template(self._shape.enroll([reference.shape for reference in references]), pen)

    def _upright(self, features: Features, like: dynamics.Dynamics) -> Features:
        """The sample as it would have been on the other's pad, if the pads' axes differ."""
        if features.pen and (turn := dynamics.orientation(features.pen.dynamics, like)):
            return self.prepare(turned(features.pen.signature, turn))
        return features

    def _score(
        self, shapes: shape.ShapeTemplate, template: PenTemplate, features: Features
    ) -> tuple[float, dict[str, float]]:
        looks = self._shape.score(shapes, features.shape)
        if features.pen is None:  # Anyone can copy a picture.
            return REFUSED, {"shape": looks, "dynamics": REFUSED}
        fusion = self.calibration.fusion
        cues = np.append(template.dynamics.cues(features.pen.dynamics), -looks)
        moved = motion.mismatch(template.motion, features.pen.movement, self._motion_limits)
        score = REFUSED if (moved or 0) > 1 else float(fusion.score(cues))
        return score, {"shape": looks, "dynamics": float(fusion.dynamics(cues))}
