"""Our transform, verification and DTW, each timed in turns with a peer."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from dtaidistance import dtw_ndim

from edgesig.errors import FaultError
from edgesig.lab.bench.timing import (
    REFERENCES,
    USUAL_SECONDS,
    Effort,
    Table,
    side_by_side,
    signatures,
)
from edgesig.lab.filters import kymatio_transform
from edgesig.matching import dtw
from edgesig.matching.render import render
from edgesig.matching.scattering import Scattering
from edgesig.matching.verifier import Verifier

FRAME_RATE, CHANNELS = 25, 32  # As the dynamics network gives them.


def measure(effort: Effort) -> Iterator[Table]:
    table = Table("Beside the peers", ["ours, ms", "peer, ms", "times as fast"])

    def race(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
        our_time, their_time = side_by_side(3 * effort.rounds, ours, theirs)
        table.add(name, our_time, their_time, their_time / our_time)

    verifier, scattering, kymatio = Verifier(), Scattering(), kymatio_transform()
    *references, sample = signatures(USUAL_SECONDS, REFERENCES + 1)
    ink = render(sample)
    noise = np.random.default_rng(0).random(ink.shape, np.float32)
    for name, image in (("a signature", ink), ("ink everywhere", noise)):
        _check(name, np.abs(scattering(image) - kymatio(image)).max() <= 1e-5)
        race(f"scattering of {name}: kymatio", partial(scattering, image), partial(kymatio, image))
    verify = partial(verifier.verify, verifier.enroll(references), sample)
    race(f"verification, {USUAL_SECONDS} s: kymatio's transform", verify, partial(kymatio, ink))

    for seconds in effort.lengths:
        shape = (REFERENCES + 1, seconds * FRAME_RATE, CHANNELS)
        frames = np.random.default_rng(seconds).standard_normal(shape, np.float32)
        ours = partial(dtw.distances, frames[0], list(frames[1:]), dtw.squared)
        theirs = partial(_dtaidistance, frames.astype(np.float64))
        _check("DTW", np.allclose(ours() * 2 * shape[1], np.square(theirs()), rtol=1e-4))
        race(f"DTW, {seconds} s against {REFERENCES}: dtaidistance", ours, theirs)
    yield table


def _dtaidistance(frames: dtw.Frames) -> list[float]:
    return [dtw_ndim.distance_fast(frames[0], reference) for reference in frames[1:]]


def _check(what: str, agrees: bool | np.bool_) -> None:
    if not agrees:
        raise FaultError(f"the peer gives another result for {what}, so the times mean nothing")
