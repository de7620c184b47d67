"""Measure the checks that come before matching: sample quality and replay.

python -m edgesig.lab.screening DATA...
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgesig.errors import UnusableInkError
from edgesig.formats.points import from_strokes
from edgesig.lab import datasets, tampering
from edgesig.lab.provenance import digest
from edgesig.matching import replay
from edgesig.matching.quality import check_enrollable
from edgesig.signature import Sample, Scan

REFERENCES = 5
COPIED = 8  # One sample in so many is also tampered with, in every way.
MARKS = 50  # Drawings of each plain mark.


@dataclass(frozen=True)
class Screened:
    refusal: str | None
    fingerprint: bytes | None
    cheap: bytes | None  # The fingerprint on a cheap screen.
    copies: dict[str, bytes | None]


def refusal(sample: Sample) -> str | None:
    try:
        check_enrollable(sample)
    except UnusableInkError as error:
        return error.reason
    return None


def screen(sample: Sample) -> Screened:
    seed = int.from_bytes(digest(sample).encode())
    rng = np.random.default_rng(seed)
    ways: dict[str, Callable[[Any, np.random.Generator], Sample]] = {}
    if not rng.integers(COPIED):
        ways.update(tampering.SCAN_COPIES if isinstance(sample, Scan) else tampering.PEN_COPIES)
    return Screened(
        refusal(sample),
        _fingerprint(sample),
        None if isinstance(sample, Scan) else _fingerprint(datasets.cheap_screen(sample)),
        {name: _fingerprint(tamper(sample, rng)) for name, tamper in ways.items()},
    )


def _fingerprint(sample: Sample) -> bytes | None:
    try:
        return replay.fingerprint(sample)
    except UnusableInkError:
        return None


def _taken_for_replays(writers: list[list[bytes | None]]) -> str:
    """Each signature is tried against all that its writer made before it."""
    known = [[mark for mark in marks if mark] for marks in writers]
    found = np.array([replay.distance(m[n], m[:n]) for m in known for n in range(1, len(m))])
    return f"{(found < 1).sum()} of {len(found)}, closest other {found[found >= 1].min():.2f}"


def report(writers: list[list[Screened]]) -> None:
    samples = [sample for own in writers for sample in own]
    reasons = Counter(sample.refusal for sample in samples if sample.refusal)
    spoilt = sum(any(sample.refusal for sample in own[:REFERENCES]) for own in writers)
    print(f"  genuine refused: {reasons.total()} of {len(samples)} {dict(reasons)}")
    print(f"  writers with a refusal in their first five: {spoilt} of {len(writers)}")
    marks = [[sample.fingerprint for sample in own] for own in writers]
    print(f"  genuine taken for replays: {_taken_for_replays(marks)}")
    if samples[0].cheap:
        cheap = [[sample.cheap for sample in own] for own in writers]
        print(f"  the same on a cheap screen: {_taken_for_replays(cheap)}")
    caught: dict[str, list[bool]] = {}
    for own, earlier in zip(writers, marks, strict=True):
        for way, copy in (pair for sample in own for pair in sample.copies.items()):
            if copy:  # Otherwise no ink was found in it, and it gets no verdict.
                caught.setdefault(way, []).append(replay.is_replay(copy, [*filter(None, earlier)]))
    for way, results in caught.items():
        print(f"  copies caught, {way}: {sum(results)} of {len(results)}")
    known = [mark for own in marks for mark in own if mark]
    thousand, start = (known * 1000)[:1000], time.process_time()
    for mark in known[:50]:
        replay.distance(mark, thousand)
    spent = (time.process_time() - start) / len(known[:50])
    print(f"  against 1,000 fingerprints of {len(known[0]):,} bytes: {1000 * spent:.1f} ms of CPU")


def report_plain_marks() -> None:
    rng = np.random.default_rng(0)
    for name in tampering.PLAIN_MARKS:
        marks = [tampering.plain_mark(name, rng) for _ in range(MARKS)]
        pens = sum(refusal(mark) is not None for mark in marks)
        scans = sum(refusal(from_strokes(mark.strokes)) is not None for mark in marks)
        print(f"  {name}: refused {pens} of {MARKS} as pen data, {scans} as scans")


def main(paths: list[Path]) -> None:
    for path in paths:
        writers = datasets.load(path, screen)
        print(path.stem)
        report([writer.genuine for writer in writers])
    print("plain marks")
    report_plain_marks()


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
