"""Synthetic writers, who sign a made-up name with a hand that never quite repeats itself.

The motion follows Plamondon's sigma-lognormal model: a sum of overlapping moves along circular
arcs, each with a lognormal speed profile.
"""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.devices import PenSample
from firmware_bridge.simulators.letters import CAPITALS, CONSONANTS, VOWELS

Floats: TypeAlias = NDArray[np.float64]

RATE = 200  # Samples a second.
ASPECT = 0.5  # Height over width of the area that they sign in.
SECONDS = (1.0, 30.0)
MOVE_SECONDS = 0.105  # From one move to the next, on average.
LONGEST_LIFT = 0.3

_Z = np.linspace(-5, 5, 1001)
_NORMAL_CDF = np.array([(1 + math.erf(z / math.sqrt(2))) / 2 for z in _Z])


@dataclass(frozen=True)
class Plan:
    """A signature as its writer intends it. Move n goes from target n to target n + 1."""

    targets: NDArray[np.complex128]  # x + iy in x-heights, with y upwards.
    bends: Floats
    inked: NDArray[np.bool_]
    beats: Floats  # The seconds that each move takes.
    forces: Floats  # The pressure at each target.
    overlap: float  # How far each move runs into its neighbours: a fluent hand's run far.
    width: float  # Of the signing area.
    tilt: Floats


class SyntheticWriter:
    """The same seed and attempt number always give the same signature, starting at time 0."""

    def __init__(self, seed: int, seconds: float | None = None) -> None:
        """`seconds` is about how long a signature takes: 1 to 30, and 2 to 4 if left out."""
        if seconds is not None and not SECONDS[0] <= seconds <= SECONDS[1]:
            raise ValueError(f"a synthetic signature takes {SECONDS[0]} to {SECONDS[1]} seconds")
        self._seed = seed
        rng = np.random.default_rng([seed, 0])
        self._plan = _invent(rng, seconds or rng.uniform(2.5, 3.3))

    def sign(self, attempt: int) -> list[PenSample]:
        rng = np.random.default_rng([self._seed, 1, attempt])
        return _perform(_vary(self._plan, rng, 1.0), rng, tremor=0.01)

    def forge(self, attempt: int) -> list[PenSample]:
        """A practised copy of the shape: slower, and with the forger's own rhythm and grip."""
        rng = np.random.default_rng([self._seed, 2, attempt])
        plan = _vary(self._plan, rng, 1.1)
        beats = _rhythm(rng, plan.targets, plan.inked, by_length=0.6)
        seconds = plan.beats.sum() * rng.uniform(1.6, 2.1)
        copy = replace(
            plan,
            beats=_paced(beats, plan.inked, seconds),
            forces=_forces(rng, len(plan.targets)),
            overlap=0.8 * plan.overlap,
            tilt=_grip(rng),
        )
        return _perform(copy, rng, tremor=0.02)


def _invent(rng: np.random.Generator, seconds: float) -> Plan:
    moves = round(seconds / MOVE_SECONDS)
    words = max(2, round(moves / 18)) if moves >= 16 else 1
    per_line = math.ceil(words / math.ceil(math.sqrt(words / 3)))
    stretch, slant = rng.uniform(0.9, 1.3), rng.uniform(0.1, 0.55)
    path: list[tuple[complex, float, bool]] = []  # Target, bend, and whether the way is inked.
    origin = 0j
    for word in range(words):
        if word % per_line == 0:
            origin = -6j * (word // per_line)
        until = (moves - 3) * (word + rng.uniform(0.75, 1.0)) / words
        alphabet = CAPITALS
        while alphabet is CAPITALS or len(path) < until:
            letter = list(alphabet.values())[rng.integers(len(alphabet))]
            size = rng.uniform(0.9, 1.25)
            # The pen lifts before a capital, and after one that ends far above the baseline.
            joined = alphabet is not CAPITALS and (path[-1][0] - origin).imag < 2
            if not joined and alphabet is not CAPITALS:
                path.append((origin + 0.2j, 0.0, False))
            for index, (x, y, bend) in enumerate(letter):
                target = origin + size * complex(stretch * x + slant * y, y)
                path.append((target, bend, index > 0 or alphabet is not CAPITALS))
            origin += size * stretch * letter[-1][0]
            alphabet = CONSONANTS if alphabet is VOWELS else VOWELS
        origin += 1.2
    path += _flourish(rng, origin)

    targets, bends, inked = (np.array(column) for column in zip(*path, strict=True))
    targets = (targets + _scatter(rng, len(targets), 0.07)) * np.exp(1j * rng.uniform(0, 0.13))
    beats = _rhythm(rng, targets, inked[1:], by_length=0.3)
    return Plan(
        targets=targets,
        bends=bends[1:] * rng.uniform(0.85, 1.15, len(beats)),
        inked=inked[1:],
        beats=_paced(beats, inked[1:], seconds),
        forces=_forces(rng, len(targets)),
        overlap=rng.uniform(0.36, 0.44),
        width=rng.uniform(0.62, 0.76),
        tilt=_grip(rng),
    )


def _flourish(rng: np.random.Generator, end: complex) -> list[tuple[complex, float, bool]]:
    """A tail, then an underline: swept back without lifting, or drawn afresh."""
    start = complex(end.real * rng.uniform(0.1, 0.4), end.imag - rng.uniform(1.0, 1.5))
    tail = (end + complex(rng.uniform(0.3, 1.2), rng.uniform(0.5, 1.2)), 0.8, True)
    if rng.random() < 0.5:
        return [tail, (start, -0.25, True), (start + 0.45 * (end - start) - 0.9j, -0.2, True)]
    return [tail, (start, 0.0, False), (end - 0.7j, -0.2, True)]


def _scatter(rng: np.random.Generator, count: int, spread: float) -> NDArray[np.complex128]:
    return rng.normal(0, spread, count) + 1j * rng.normal(0, spread, count)


def _rhythm(
    rng: np.random.Generator,
    targets: NDArray[np.complex128],
    inked: NDArray[np.bool_],
    by_length: float,
) -> Floats:
    """A fluent hand takes little longer over a long move than a short one; a copier's does."""
    lengths = np.abs(np.diff(targets)) + 0.1
    return lengths**by_length * rng.lognormal(0, 0.2, len(lengths)) * np.where(inked, 1, 1.4)


def _paced(beats: Floats, inked: NDArray[np.bool_], seconds: float) -> Floats:
    beats = beats * seconds / beats.sum()
    return np.where(inked, beats, np.minimum(beats, LONGEST_LIFT))


def _forces(rng: np.random.Generator, count: int) -> Floats:
    swell = np.convolve(rng.normal(0, 0.11, count + 2), [0.5, 0.7, 0.5], "valid")
    return rng.uniform(0.4, 0.65) + swell


def _grip(rng: np.random.Generator) -> Floats:
    return rng.normal((24, 18), 7)


def _vary(plan: Plan, rng: np.random.Generator, amount: float) -> Plan:
    """One performance of a plan. At an `amount` of 1 it strays as a real writer's does."""
    count = len(plan.beats)

    def factor(spread: float, size: int = 1) -> Floats:
        return rng.lognormal(0, spread * amount, size)

    # Letters swell and shrink together with their neighbours, and errors of aim add up.
    sizes = np.convolve(factor(0.2, count + 2), np.ones(3) / 3, "valid")
    baseline = np.convolve(np.pad(plan.targets.imag, 2, "edge"), np.ones(5) / 5, "valid")
    across = np.diff(plan.targets.real) * (sizes - 1)
    upwards = (plan.targets.imag - baseline)[1:] * (sizes - 1)
    wander = np.cumsum(across + _scatter(rng, count, 0.06 * amount)) + 1j * upwards
    aims = plan.targets + np.append(0, wander) + _scatter(rng, count + 1, 0.11 * amount)
    slanted = aims.real + aims.imag * (rng.normal(0, 0.04 * amount) + 1j * factor(0.05))
    beats = plan.beats * factor(0.17, count)
    return replace(
        plan,
        targets=slanted * np.exp(1j * rng.normal(0, 0.02 * amount)),
        bends=plan.bends * factor(0.12, count) + rng.normal(0, 0.1 * amount, count),
        beats=_paced(beats, plan.inked, plan.beats.sum() * factor(0.05)[0]),
        forces=plan.forces * factor(0.06) + rng.normal(0, 0.06 * amount, count + 1),
        overlap=plan.overlap * factor(0.04)[0],
        width=plan.width * factor(0.04)[0],
        tilt=plan.tilt + rng.normal(0, 1.5, 2),
    )


def _trace(plan: Plan, t: Floats, edges: Floats) -> NDArray[np.complex128]:
    """Where the pen is at each time: the sum of how far every move has got along its arc."""
    position = np.full(len(t), plan.targets[0])
    sigma = 0.25
    moves = zip(np.diff(plan.targets), plan.bends, edges, plan.beats, strict=False)
    for chord, bend, start, beat in moves:
        delay = plan.overlap * beat / sigma  # From the command to the middle of the move.
        since = np.maximum(t - (start + beat / 2 - delay), 1e-9)
        done = np.interp(np.log(since / delay) / sigma, _Z, _NORMAL_CDF)
        turn = 1j * (bend or 1e-6)
        position += chord * np.expm1(turn * done) / np.expm1(turn)
    return position


def _perform(plan: Plan, rng: np.random.Generator, tremor: float) -> list[PenSample]:
    edges = np.concatenate([[0], np.cumsum(plan.beats)])
    t = np.arange(math.ceil(edges[-1] * RATE) + 1) / RATE
    shake = _scatter(rng, math.ceil(t[-1] * 20) + 2, tremor)
    position = _trace(plan, t, edges) + np.interp(t * 20, np.arange(len(shake)), shake)
    contact = np.append(plan.inked, False)[np.searchsorted(edges, t, side="right") - 1]
    contact[-1] = False

    low = complex(position.real.min(), position.imag.min())
    size = complex(position.real.max(), position.imag.max()) - low
    scale = min(min(plan.width, 0.85) / size.real, 0.8 * ASPECT / size.imag)
    centre = complex(0.5, ASPECT / 2) + complex(*rng.uniform(-0.03, 0.03, 2))
    page = np.conj(position - low - size / 2) * scale + centre

    # Pressure builds after a landing, fades before a lift, and is higher on down-strokes.
    ramp = np.convolve(contact, np.hanning(15) / np.hanning(15).sum(), "same")
    downwards = np.tanh(-np.gradient(position.imag) * RATE / 15)
    force = (np.interp(t, edges, plan.forces) + 0.09 * downwards) * (2 * ramp - 0.9) / 1.1
    pressure = np.where(contact, np.clip(force, 0.02, 1), 0)
    tilts = plan.tilt + np.column_stack([-9 * (page.real - 0.5), -30 * (page.imag - ASPECT / 2)])
    columns = (t, page.real, page.imag, contact, pressure)
    rows = zip(*(column.tolist() for column in columns), map(tuple, tilts.tolist()), strict=True)
    return [PenSample(*row) for row in rows]
