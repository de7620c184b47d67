"""Error rates, in percent. A higher score means more likely genuine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from edgesig.signature import Floats

T = TypeVar("T")
Forgery = Literal["skilled", "random"]


@dataclass(frozen=True, eq=False)
class Scores:
    """What one template, or several pooled, gave each kind of signature."""

    genuine: Floats
    skilled: Floats
    random: Floats


def pool(scores: Sequence[Scores]) -> Scores:
    kinds = zip(*((s.genuine, s.skilled, s.random) for s in scores), strict=True)
    return Scores(*map(np.concatenate, kinds))


def accepted(scores: ArrayLike, threshold: ArrayLike) -> float:
    """The share of scores that reach the threshold."""
    return 100 * float(np.mean(np.asarray(scores) >= np.asarray(threshold)))


def error_curve(genuine: ArrayLike, forged: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Every threshold that matters, rising, with its false match and false non-match rate."""
    good, bad = np.sort(genuine), np.sort(forged)
    thresholds = np.append(np.union1d(good, bad), np.inf)
    fmr = 100 * (1 - np.searchsorted(bad, thresholds) / len(bad))
    fnmr = 100 * (np.searchsorted(good, thresholds) / len(good))
    return thresholds, fmr, fnmr


def eer(genuine: ArrayLike, forged: ArrayLike) -> float:
    """The equal error rate at one threshold, interpolated where the two rates cross."""
    _, fmr, fnmr = error_curve(genuine, forged)
    after = max(1, int(np.argmax(fnmr >= fmr)))
    around = slice(after - 1, after + 1)
    return float(np.interp(0, fnmr[around] - fmr[around], fmr[around]))


def fnmr_at(genuine: ArrayLike, forged: ArrayLike, fmr: float) -> float:
    """The genuine signatures lost at the lowest threshold that keeps false matches within `fmr`."""
    _, fmrs, fnmrs = error_curve(genuine, forged)
    return float(fnmrs[np.argmax(fmrs <= fmr + 1e-9)])


def mean_eer(writers: Sequence[Sequence[Scores]], forgery: Forgery = "skilled") -> float:
    """The EER with one threshold for all of `writers[writer][draw]`, averaged over the draws.

    It is NaN where there is no such forgery.
    """
    draws = [pool(draw) for draw in zip(*writers, strict=True)]
    if not len(getattr(draws[0], forgery)) or not len(draws[0].genuine):
        return float("nan")
    return float(np.mean([eer(draw.genuine, getattr(draw, forgery)) for draw in draws]))


def interval(
    writers: Sequence[T], statistic: Callable[[list[T]], float], resamples: int = 500
) -> tuple[float, float]:
    """A 95% interval from resampling whole writers, whose errors come in clumps."""
    picks = np.random.default_rng(0).integers(len(writers), size=(resamples, len(writers))).tolist()
    low, high = np.nanpercentile([statistic([writers[i] for i in p]) for p in picks], [2.5, 97.5])
    return float(low), float(high)
