"""The baseline: DsDTW's twelve time functions, L1 cost and score formula, with no network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.signal import butter, sosfiltfilt
from scipy.spatial.distance import cdist

from edgesig.errors import InputError
from edgesig.lab.methods.method import Enrolment, Match, Matcher, Method, touching
from edgesig.matching import dtw
from edgesig.signature import Floats, Sample

RATE = 100
LOW_PASS = butter(3, 15, fs=RATE, output="sos")
TINY = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Functions:
    frames: dtw.Frames
    # The draws of references overlap, so most pairs come up more than once.
    known: dict["Functions", float] = field(default_factory=dict)

    def distances(self, others: Sequence["Functions"]) -> Floats:
        new = [other for other in others if other not in self.known]
        found = dtw.distances(self.frames, [other.frames for other in new], _manhattan)
        for other, distance in zip(new, found, strict=True):
            self.known[other] = other.known[self] = distance
        return np.array([self.known[other] for other in others])


class PlainDtw(Method[Functions]):
    def prepare(self, sample: Sample) -> Functions:
        pen = touching(sample, "dtw")
        clock = pen.t[0] + np.arange(max(2, round(pen.duration * RATE) + 1)) / RATE
        path = np.array([np.interp(clock, pen.t, axis) for axis in (pen.x, pen.y)])
        if not (size := np.ptp(path, axis=1).max()):
            raise InputError("dtw needs a pen that moves")
        path = sosfiltfilt(LOW_PASS, path / size, padlen=min(12, len(clock) - 1))
        dx, dy = np.gradient(path, axis=1)
        speed, angle = np.hypot(dx, dy), np.arctan2(dy, dx)
        turn, push = np.abs(np.gradient(np.unwrap(angle))), np.gradient(speed)
        radius, inward = np.log((speed + 0.05) / (turn + 0.05)), speed * turn
        in_air = np.interp(clock, pen.t, pen.stroke) % 1 > 0
        force = 1 if pen.pressure is None else np.interp(clock, pen.t, pen.pressure)
        heading = [np.cos(angle), np.sin(angle), angle]
        bend = [radius, np.hypot(push, inward), push, inward, turn]
        frames = np.column_stack([dx, dy, speed, *heading, *bend, np.where(in_air, 0, force)])
        return Functions((frames - frames.mean(0)) / (frames.std(0) + TINY))

    def enroller(
        self, everyone: Sequence[Enrolment[Functions]]
    ) -> Callable[[int], Matcher[Functions]]:
        return lambda index: _enrol(everyone[index].references)


def _enrol(references: list[Functions]) -> Matcher[Functions]:
    nearest = mean = 1.0
    if len(references) > 1:
        apart = np.array([r.distances([o for o in references if o is not r]) for r in references])
        nearest, mean = np.sqrt([apart.min(1).mean() + TINY, apart.mean() + TINY])

    def match(functions: Functions) -> Match:
        found = functions.distances(references)
        return Match(-float(found.min() / nearest + found.mean() / mean))

    return Matcher(match)


def _manhattan(a: dtw.Frames, b: dtw.Frames) -> dtw.Frames:
    return cdist(a, b, "cityblock")
