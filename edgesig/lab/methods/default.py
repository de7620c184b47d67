"""edgesig's own verifier, exactly as the daemon runs it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from edgesig.lab.datasets import Writer
from edgesig.lab.methods.method import Enrolment, Match, Matcher, Method
from edgesig.lab.provenance import seen_writers
from edgesig.matching.onnx_model import MODELS
from edgesig.matching.verifier import Features, Verifier
from edgesig.signature import Sample


class Default(Method[Features]):
    def __init__(self, models: Path | None = None, calibration: Path | None = None) -> None:
        self._verifier = Verifier(models=models, calibration=calibration)
        self._learned = [*(models or MODELS).iterdir(), *([calibration] if calibration else [])]

    def prepare(self, sample: Sample) -> Features:
        return self._verifier.prepare(sample)

    def enroller(
        self, everyone: Sequence[Enrolment[Features]]
    ) -> Callable[[int], Matcher[Features]]:
        def enrol(index: int) -> Matcher[Features]:
            template = self._verifier.enroll(everyone[index].references)

            def match(features: Features) -> Match:
                result = self._verifier.verify(template, features)
                accepted = {level: result.score >= t for level, t in result.thresholds.items()}
                return Match(result.score, result.branches, accepted)

            return Matcher(match)

        return enrol

    def seen(self, writers: Sequence[Writer[Any]]) -> list[str]:
        return seen_writers(self._learned, writers)
