"""The dynamics branch: a small network describes each moment, and DTW lines the moments up."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgesig.matching import dtw
from edgesig.matching.kinematics import CONTACT, OUTLINE, TRAITS, Kinematics, halved
from edgesig.matching.onnx_model import load_model
from edgesig.matching.trace import ORIENTATIONS, resample
from edgesig.signature import Floats, Signature

NETWORK_FILE = "dynamics.onnx"
WHOLE = 500  # Frames (20 s). Longer signatures are aligned coarsely, then piece by piece.
OUTLINE_FRAMES = 48
LEAST_SHARE = 0.6  # Of the shortest reference's duration.
MOST_STALL = 0.5  # The share of any third of an alignment in which only the reference moves on.
USUAL_LEAN = 4.5  # Degrees between one writer's signatures.


@dataclass(frozen=True, eq=False, repr=False)
class View:
    """A signature at 25 Hz, with or without its pressure."""

    features: dtw.Frames  # From the network.
    functions: dtw.Frames  # What the network was given.
    weights: dtw.Frames  # They sum to 1, and frames in the air count for little.


@dataclass(frozen=True, eq=False, repr=False)
class Dynamics:
    views: dict[bool, View]  # By whether pressure is used.
    traits: Floats
    outline: dtw.Frames
    lean: complex | None
    substantial: bool


class DynamicsNetwork:
    """From pen data to its Dynamics. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self._session = load_model(path)

    def describe(self, signature: Signature) -> Dynamics:
        trace = resample(signature)
        kinematics = Kinematics(trace)
        views = {
            pressure: self._view(kinematics.time_functions(pressure))
            for pressure in {False, trace.pressure is not None}
        }
        outline = views[False].functions[:, OUTLINE]
        while len(outline) > OUTLINE_FRAMES:
            outline = halved(outline)
        return Dynamics(views, kinematics.traits(), outline, trace.lean, trace.substantial)

    def _view(self, functions: dtw.Frames) -> View:
        (features,) = self._session.run(None, {"input": functions.T[None]})
        functions = halved(functions)
        weights = functions[:, CONTACT] + 1.2
        return View(features, functions, weights / weights.sum())


class References:
    """One view of a signer's references, and how they differ among themselves."""

    def __init__(self, views: Sequence[View]) -> None:
        self._views = list(views)
        among = [_Aligned(view, [*views[:i], *views[i + 1 :]]) for i, view in enumerate(views)]
        differences = [a.differences.reshape(-1, a.width) for a in among]
        # Directions in which this signer varies anyway count for less. The overall size of the
        # variation is divided out, so that sloppy references gain nothing here.
        covariance = np.sum([each.T @ each for each in differences], axis=0, dtype=np.float64)
        covariance /= np.diagonal(covariance).mean() + 1e-12
        root = np.linalg.cholesky(covariance + 0.3 * np.eye(len(covariance)))
        self._whitening = np.linalg.inv(root).T.astype(np.float32)
        self.spreads = np.mean([a.measures(self._whitening) for a in among], axis=0)

    def measure(self, view: View) -> tuple[Floats, float]:
        """The logarithm of each of MEASURES, and the stall against the reference with the least."""
        aligned = _Aligned(view, self._views)
        return aligned.measures(self._whitening), min(map(_stall, aligned.paths))


def _stall(path: dtw.Alignment) -> float:
    """Near 1 if the signature leaves out a large part of the reference."""
    third = max(1, path.shape[1] // 3)
    return 1 - float((path[0, third:] - path[0, :-third]).min(initial=third)) / third


MEASURES = (
    "nearest pieces",  # Each 120 ms against whichever reference it suits best.
    "unusual direction",  # From the references' mean, in ways in which they do not vary.
    "time functions",  # From the references' mean, without the network.
    "whole distance",  # The only one that also counts what the signature leaves out.
    "warping",  # How much the alignment had to stall.
)


class _Aligned:
    """A signature with each reference laid along its frames."""

    def __init__(self, query: View, references: Sequence[View]) -> None:
        self._query = query
        length, self.width = query.features.shape
        self.paths = paths = align(query.features, [reference.features for reference in references])
        steps = np.array([path.shape[1] for path in paths])
        lengths = np.array([len(reference.features) for reference in references])
        ours, theirs = np.concatenate(paths, axis=1)
        owner = np.repeat(np.arange(len(paths)), steps)
        theirs += (np.cumsum(lengths) - lengths)[owner]
        apart = query.features[ours] - np.concatenate([r.features for r in references])[theirs]
        costs = np.sqrt(np.einsum("ij,ij->i", apart, apart))

        cell = owner * length + ours
        counts = np.bincount(cell)
        middle = np.cumsum(counts) - (counts + 1) // 2  # One step for each reference and frame.
        shape = len(paths), length, -1
        self.differences = apart[middle].reshape(shape)
        functions = np.concatenate([r.functions for r in references])[theirs[middle]]
        self._functions = functions.reshape(shape)
        self._local = (np.bincount(cell, costs) / counts).reshape(shape[:2])
        self._whole = np.bincount(owner, costs) / (length + lengths)
        self._warping = (steps - np.maximum(length, lengths) + 1) / steps

    def measures(self, whitening: dtw.Frames) -> Floats:
        local, weights = self._local, self._query.weights
        pieces = (local[:, :-2] + local[:, 1:-1] + local[:, 2:]).min(axis=0) / 3
        unusual = np.linalg.norm(self.differences.mean(axis=0) @ whitening, axis=1)
        functions = np.abs(self._query.functions - self._functions.mean(axis=0)).mean(axis=1)
        # Means of logarithms: a writer slips here and there, and a forger is a little off all over.
        return np.array(
            [
                np.log(pieces + 0.05) @ weights[1:-1] / weights[1:-1].sum(),
                np.log(unusual + 0.05) @ weights,
                np.log(functions + 0.05) @ weights,
                np.log((self._whole.mean() + self._whole.min()) / 2 + 0.01),
                np.log((self._warping.mean() + self._warping.min()) / 2 + 0.01),
            ]
        )


# What `DynamicsTemplate.cues` returns. In each, higher is more like a forgery.
CUES = (
    *MEASURES,
    *(f"references' steadiness in {name}" for name in MEASURES),
    *(f"{side} {name}" for side in ("more", "less") for name in TRAITS),
    "lean",
    "sluggishness",
    "reference count",
    "incomplete",  # 1 for a dot, a line or a mere part of the signature, however well that fits.
)
_USUAL = np.array(list(TRAITS.values()))
_DURATION, _BRISKNESS = map(list(TRAITS).index, ("duration", "briskness"))


class DynamicsTemplate:
    """Two or more references. Pressure counts only if they all have it, and the sample too."""

    def __init__(self, references: Sequence[Dynamics]) -> None:
        self._references = {
            pressure: References([reference.views[pressure] for reference in references])
            for pressure in {False, all(True in reference.views for reference in references)}
        }
        self._count = len(references)
        self._traits = np.array([reference.traits for reference in references])
        leans = [reference.lean for reference in references]
        self._leans = None if None in leans else np.array(leans)

    def cues(self, sample: Dynamics) -> Floats:
        """Each of CUES."""
        pressure = True in sample.views and True in self._references
        references = self._references[pressure]
        measures, stall = references.measure(sample.views[pressure])
        traits = _deviation(sample.traits, self._traits, _USUAL)
        lean = 0.0
        if sample.lean is not None and self._leans is not None:
            lean = abs(_deviation(np.array(sample.lean), self._leans, np.array(USUAL_LEAN)).item())
        surprises = np.log1p(np.concatenate([traits, -traits, [lean]]).clip(0) ** 2 / 4)
        short = sample.traits[_DURATION] < self._traits[:, _DURATION].min() + np.log(LEAST_SHARE)
        incomplete = short or stall > MOST_STALL or not sample.substantial
        unrelated = [-sample.traits[_BRISKNESS], np.log(self._count), incomplete]
        return np.concatenate([measures, -references.spreads, surprises, unrelated])


def _deviation(value: NDArray[Any], references: NDArray[Any], usual: Floats) -> NDArray[Any]:
    """In standard deviations: half the references' own, within a bound, and half the usual."""
    own = np.minimum(references.var(axis=0, ddof=1), 9 * usual**2)
    return (value - references.mean(axis=0)) / np.sqrt((own + usual**2) / 2)


def align(query: dtw.Frames, references: Sequence[dtw.Frames]) -> list[dtw.Alignment]:
    """DTW's alignments, in time and memory that grow only in step with length past WHOLE."""
    if max(len(query), *map(len, references)) <= WHOLE:
        return dtw.alignments(query, references, dtw.squared)
    return [_align_long(query, reference) for reference in references]


def _align_long(query: dtw.Frames, reference: dtw.Frames) -> dtw.Alignment:
    if len(query) * len(reference) <= WHOLE**2:
        return dtw.alignments(query, [reference], dtw.squared)[0]
    coarse = _align_long(halved(query), halved(reference))
    corners = [*2 * coarse.T[: -WHOLE // 8 : WHOLE // 4], [len(query) - 1, len(reference) - 1]]
    pieces = [np.zeros((2, 1), np.intp)]
    for (i, j), (last_i, last_j) in pairwise(corners):
        (piece,) = dtw.alignments(query[i : last_i + 1], [reference[j : last_j + 1]], dtw.squared)
        pieces.append(piece[:, 1:] + np.array([[i], [j]]))
    return np.concatenate(pieces, axis=1)


def orientation(sample: Dynamics, reference: Dynamics) -> int:
    """Which of the ORIENTATIONS makes the sample follow the reference: 0 unless clearly another."""
    turns = (sample.outline.reshape(-1, 2) @ ORIENTATIONS.mT).reshape(-1, *sample.outline.shape)
    found = dtw.distances(reference.outline, list(turns))
    return int(found.argmin()) if found.min() < 0.8 * found[0] else 0
