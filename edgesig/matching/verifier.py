"""The matcher's public face: references in, a template out; a sample in, a verdict out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from edgesig.errors import InputError
from edgesig.matching import dtw
from edgesig.matching.time_functions import time_functions
from edgesig.signature import Sample, Scan

THRESHOLDS = {"lenient": -0.15, "standard": 0.0, "strict": 0.1}


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """Everything that is computed from one sample alone."""

    views: dict[bool, dtw.Frames]


@dataclass(frozen=True, eq=False, repr=False)
class Template:
    """One signer's references, ready to be compared."""

    kind: Literal["pen", "scan"]
    references: list[Features]
    spread: dict[bool, float]


@dataclass(frozen=True)
class Result:
    """A verdict and its grounds. Higher scores mean more likely genuine."""

    accepted: bool
    score: float
    threshold: float
    clear: bool  # Genuine by enough to adapt the template on.
    branches: dict[str, float]


class Verifier:
    """Pure matching: no state and no policy. Safe to share between threads."""

    def __init__(
        self,
        strictness: str = "standard",
        *,
        calibration: Path | None = None,
        models: Path | None = None,
    ) -> None:
        if strictness not in THRESHOLDS:
            raise InputError(f"strictness is one of {', '.join(THRESHOLDS)}, not {strictness!r}")
        self.strictness = strictness
        self.version = "dtw"

    def prepare(self, sample: Sample | Features) -> Features:
        """Do all the work that needs only this sample."""
        if isinstance(sample, Features):
            return sample
        if isinstance(sample, Scan):
            raise InputError("scans cannot be matched yet")
        views = [False] if sample.pressure is None else [False, True]
        return Features({view: time_functions(sample, view) for view in views})

    def enroll(self, references: Sequence[Sample | Features]) -> Template:
        """Build a template from three or more samples by one signer."""
        if len(references) < 3:
            raise InputError(f"enrolment needs at least 3 references, not {len(references)}")
        prepared = [self.prepare(reference) for reference in references]
        views = [view for view in (False, True) if all(view in p.views for p in prepared)]
        spread = {view: float(np.mean(_apart(prepared, view))) for view in views}
        return Template("pen", prepared, spread)

    def verify(
        self, template: Template, sample: Sample | Features, *, candidates: int = 1
    ) -> Result:
        """Judge a sample. `candidates` is how many templates it is being tried against."""
        features = self.prepare(sample)
        view = True in features.views and True in template.spread
        found = dtw.distances(features.views[view], [r.views[view] for r in template.references])
        spread = np.clip(template.spread[view], 0.5, 0.9)
        score = float(-np.log((found.min() + found.mean()) / 2 / np.sqrt(spread) + 1e-3))
        threshold = THRESHOLDS[self.strictness] + 0.02 * float(np.log(candidates))
        clear = score >= threshold + 0.1
        return Result(score >= threshold, score, threshold, clear, {"dynamics": score})

    def outlier(self, references: Sequence[Sample | Features]) -> int | None:
        """The position of the reference that does not fit the others, if there is one."""
        if len(references) < 3:
            return None
        apart = _apart([self.prepare(reference) for reference in references], False)
        nearest = apart.min(1)
        return int(nearest.argmax()) if nearest.max() > 1.6 * np.median(nearest) else None


def _apart(references: Sequence[Features], view: bool) -> dtw.Frames:
    frames = [reference.views[view] for reference in references]
    return np.array([dtw.distances(f, frames[:i] + frames[i + 1 :]) for i, f in enumerate(frames)])
