"""One score from many cues. More of any cue never raises it."""

import msgspec
import numpy as np

from edgesig.matching import dynamics
from edgesig.signature import Floats

CUES = (*dynamics.CUES, "shape")
VETO = "incomplete"  # This cue is not weighed: it refuses.
REFUSED = -100.0  # The score of ink that nothing could make acceptable.


class Term(msgspec.Struct, frozen=True, array_like=True):
    """A cue counts only within the range in which its weight was measured."""

    weight: float
    low: float
    high: float


class Odds(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The log odds of a genuine signature against one kind of forgery."""

    bias: float
    terms: dict[str, Term]

    def __call__(self, cues: Floats) -> Floats:
        """Takes (..., CUES)."""
        weights, low, high = np.array([msgspec.structs.astuple(t) for t in self.terms.values()]).T
        return self.bias - cues[..., list(map(CUES.index, self.terms))].clip(low, high) @ weights


class Fusion(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A signature has to pass two tests, since what gives a forger away is not what gives a
    stranger away: strangers write fluently, and forgers get the shape right."""

    skilled: Odds
    random: Odds
    dynamics: Odds  # As `skilled` without the shape: reported, and no part of the score.

    def score(self, cues: Floats) -> Floats:
        weighed = np.minimum(self.skilled(cues), self.random(cues))
        return np.where(cues[..., CUES.index(VETO)] > 0, REFUSED, weighed)

    def cues(self) -> set[str]:
        return {*self.skilled.terms, *self.random.terms, *self.dynamics.terms}
