"""How long the pen must be up before a signature counts as finished."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median

from edgesig.signature import Signature

SHORTEST = 0.5
LONGEST = 5.0
PAUSE_FACTOR = 1.5
PAUSE_MARGIN = 0.3
LOOKS_COMPLETE = 0.9  # Of the references' median duration.


def pauses(signature: Signature) -> list[tuple[float, float]]:
    """Each time in the air: the seconds written before it, and its length."""
    strokes = [signature.t[indices] for indices in signature.stroke_indices()]
    return [(a[-1] - strokes[0][0], b[0] - a[-1]) for a, b in pairwise(strokes)]


def quiet_time(default: float, references: Sequence[Signature]) -> Callable[[float], float]:
    """The quiet time, as a function of the seconds written so far.

    It shortens only once the ink has lasted about as long as the references, so hesitating
    halfway is safe. It never depends on the score, which the wait would give away.
    """
    if not references:
        return lambda _: default
    longest = max((pause for signature in references for _, pause in pauses(signature)), default=0)
    own = float(min(max(PAUSE_FACTOR * longest + PAUSE_MARGIN, min(SHORTEST, default)), LONGEST))
    complete = LOOKS_COMPLETE * median(signature.duration for signature in references)
    return lambda written: own if written >= complete else max(own, default)
