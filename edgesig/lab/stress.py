"""The finished verifier on other pads, on odd ink, and with bad references."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from edgesig.lab.accuracy import Table
from edgesig.lab.datasets import Writer
from edgesig.lab.parallel import parallel_map
from edgesig.lab.pen_variation import another_day, on_screen
from edgesig.lab.protocol import REFERENCES
from edgesig.lab.summary import cell
from edgesig.matching.trace import ORIENTATIONS, turned
from edgesig.matching.verifier import MIN_REFERENCES, Template, Verifier
from edgesig.signature import Signature

Change = Callable[[Signature, np.random.Generator], Signature]
LONG_SECONDS = 30


def other_axes(signature: Signature, rng: np.random.Generator) -> Signature:
    """A pad of another size whose axes are flipped or swapped."""
    moved = turned(signature, int(rng.integers(1, len(ORIENTATIONS))))
    size = np.exp(rng.uniform(-5, 2))
    return replace(moved, x=moved.x * size, y=moved.y * size)


def traced(signature: Signature, rng: np.random.Generator) -> Signature:
    """Exactly the same ink, drawn at an even pace and two to four times as slowly."""
    travelled = np.cumsum(np.hypot(np.diff(signature.x), np.diff(signature.y)))
    share = np.append(0, travelled / travelled[-1])
    return replace(signature, t=share * signature.duration * rng.uniform(2, 4))


def first_half(signature: Signature, rng: np.random.Generator) -> Signature:
    kept = slice(len(signature.t) // 2)
    return Signature(
        signature.t[kept], signature.x[kept], signature.y[kept], signature.stroke[kept]
    )


def scribble(signature: Signature, rng: np.random.Generator) -> Signature:
    """Fluent loops that drift to the right and take as long as the signature."""
    t = np.arange(0, signature.duration, 0.01)
    waves = np.sin(2 * np.pi * (rng.uniform(0.5, 6, (2, 4, 1)) * t + rng.random((2, 4, 1))))
    x, y = waves.sum(axis=1)
    return Signature(t, x + rng.uniform(0, 20) * t / t[-1], y, np.zeros(len(t), np.int32))


def line(signature: Signature, rng: np.random.Generator) -> Signature:
    """A line by hand, which is never quite straight."""
    drawn = scribble(signature, rng)
    return replace(drawn, x=drawn.t / drawn.t[-1], y=drawn.y * rng.uniform(0, 0.01))


def joined(parts: Sequence[Signature]) -> Signature:
    """Several signatures in a row, as one long one."""
    t, x, y, stroke = (np.zeros(1) for _ in range(4))
    for part in parts:
        kept = part.contact
        t = np.append(t, part.t[kept] - part.t[kept][0] + t[-1] + 0.2)
        x = np.append(x, part.x[kept] - part.x[kept].min() + x.max())
        y = np.append(y, part.y[kept] - part.y[kept].mean())
        stroke = np.append(stroke, part.stroke[kept] + stroke[-1] + 1)
    return Signature(t[1:], x[1:], y[1:], stroke[1:].astype(np.int32) - 1)


# What is done to the questioned signatures; those of the second kind should never pass.
PADS: dict[str, Change] = {
    "as recorded": lambda signature, _: signature,
    "another size, axes flipped or swapped": other_axes,
    "no pressure or tilt": lambda signature, _: replace(signature, pressure=None, tilt=None),
    "40 to 120 Hz, jitter, no pressure, other axes": lambda s, r: other_axes(on_screen(s, r), r),
}
ATTACKS: dict[str, Change] = {
    "a reference traced slowly": traced,
    "the first half of a reference": first_half,
    "scribbles": scribble,
    "lines": line,
}


def stress_table(verifier: Verifier, writers: Sequence[Writer[Signature]]) -> Table:
    writers = [writer for writer in writers if len(writer.genuine) > REFERENCES]
    found = parallel_map(lambda i: _try_writer(verifier, writers, i), range(len(writers)), "Stress")
    rows = []
    for name in found[0] if found else []:
        kinds = [np.concatenate(kind) for kind in zip(*(f[name] for f in found), strict=True)]
        rows.append(
            [name, *(f"{cell(100 * k.mean())} of {len(k)}" if len(k) else "" for k in kinds)]
        )
    return Table("Held-out writers, accepted at standard, %", ["Case", "Genuine", "False"], rows)


def _enrolled(verifier: Verifier, references: list[Signature]) -> Template | None:
    """Without the outliers, as the service enrols. None if it would refuse."""
    while (odd := verifier.outlier(references)) is not None:
        del references[odd]
    return verifier.enroll(references) if len(references) >= MIN_REFERENCES else None


def _try_writer(
    verifier: Verifier, writers: Sequence[Writer[Signature]], index: int
) -> dict[str, tuple[list[bool], list[bool]]]:
    """For each case, the verdicts on what should pass and on what should not."""
    rng = np.random.default_rng(index)
    writer, *others = [*writers[index:], *writers[:index]]
    references, genuine = writer.genuine[:REFERENCES], writer.genuine[REFERENCES:]
    template = verifier.enroll(references)

    def tried(
        samples: Sequence[Signature],
        change: Change = PADS["as recorded"],
        against: Template | None = template,
    ) -> list[bool]:
        changed = [change(sample, rng) for sample in samples]
        return [against is not None and verifier.verify(against, s).accepted for s in changed]

    found = {name: (tried(genuine, pad), tried(writer.forged, pad)) for name, pad in PADS.items()}
    found |= {name: ([], tried(references, attack)) for name, attack in ATTACKS.items()}

    strangers = [other.genuine[-1] for other in others[REFERENCES:]][:10]
    sloppy = _enrolled(verifier, [another_day(reference, rng, 3) for reference in references])
    found["sloppy references, skilled forgeries"] = [], tried(writer.forged, against=sloppy)
    mixed = verifier.enroll([w.genuine[0] for w in [writer, *others] * REFERENCES][:REFERENCES])
    found["references by five writers, strangers"] = [], tried(strangers, against=mixed)
    doodles = _enrolled(verifier, [scribble(reference, rng) for reference in references])
    found["scribbles as references, other scribbles"] = [], tried(references, scribble, doodles)

    group = [writer, *others]
    count = np.searchsorted(np.cumsum([w.genuine[0].duration + 0.2 for w in group]), LONG_SECONDS)
    long_genuine, long_forged = (
        list(zip(*(getattr(w, kind) for w in group[: count + 1]), strict=False))
        for kind in ("genuine", "forged")
    )
    long = verifier.enroll([joined(parts) for parts in long_genuine[:REFERENCES]])
    found[f"{LONG_SECONDS} s: several writers' signatures in a row"] = (
        tried([joined(parts) for parts in long_genuine[-3:]], against=long),
        tried([joined(parts) for parts in long_forged[:3]], against=long),
    )
    return found
