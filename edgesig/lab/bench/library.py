"""Each stage of matching, through the library."""

import io
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from PIL import Image, ImageOps

from edgesig.formats.read import parse_signature
from edgesig.formats.write import write_signature
from edgesig.lab.bench.timing import (
    REFERENCES,
    USUAL_SECONDS,
    Effort,
    Table,
    by_length,
    side_by_side,
    signatures,
)
from edgesig.matching.render import render
from edgesig.matching.replay import fingerprint
from edgesig.matching.scattering import Scattering
from edgesig.matching.verifier import Verifier
from edgesig.signature import Signature


def measure(effort: Effort) -> Iterator[Table]:
    verifier, scattering = Verifier(), Scattering()
    table = by_length("Pen data in the library, ms", effort)
    memory = by_length("Most memory taken by one verification, MB", effort)
    for seconds in effort.lengths:
        *references, sample = signatures(seconds, REFERENCES + 1)
        template = verifier.enroll(references)
        actions: dict[str, Callable[[], object]] = {
            "read JSON": partial(parse_signature, write_signature(sample, "json"), "a.json"),
            "read CSV": partial(parse_signature, write_signature(sample, "csv"), "a.csv"),
            "render": partial(render, sample),
            "scatter": partial(scattering, render(sample)),
            "features (those two and the networks)": partial(verifier.prepare, sample),
            "align and fuse": partial(verifier.verify, template, verifier.prepare(sample)),
            "replay fingerprint": partial(fingerprint, sample),
            "Verifier.verify": partial(verifier.verify, template, sample),
            "Verifier.enroll": partial(verifier.enroll, references),
        }
        for name, action in actions.items():
            table.add(name, *side_by_side(effort.rounds, action))
        tracemalloc.start()
        verifier.verify(template, sample)
        memory.add("arrays", tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    yield table
    yield memory

    table = by_size("Scans in the library, ms", effort)
    for width in effort.widths:
        files = [photo(each, width) for each in signatures(USUAL_SECONDS, REFERENCES + 1)]
        *scans, scan = (parse_signature(data, "a.jpg") for data in files)
        actions = {
            "read JPEG": partial(parse_signature, files[-1], "a.jpg"),
            "clean and render": partial(render, scan),
            "Verifier.verify": partial(verifier.verify, verifier.enroll(scans), scan),
        }
        for name, action in actions.items():
            table.add(name, *side_by_side(effort.rounds, action))
    yield table


def by_size(title: str, effort: Effort) -> Table:
    return Table(title, [f"{width}x{width * 3 // 4}" for width in effort.widths])


def photo(signature: Signature, width: int) -> bytes:
    """A colour JPEG of the signature on unevenly lit paper."""
    ink = Image.open(io.BytesIO(write_signature(signature, "png"))).convert("L")
    page = np.asarray(ImageOps.pad(ink, (width, width * 3 // 4), color=255), np.float32)
    grain = np.random.default_rng(width).standard_normal(page.shape, np.float32)
    lit = 20 + page * np.linspace(0.6, 0.85, width, dtype=np.float32) + 2 * grain
    file = io.BytesIO()
    Image.fromarray(lit.clip(0, 255).astype(np.uint8)).convert("RGB").save(file, "JPEG", quality=90)
    return file.getvalue()
