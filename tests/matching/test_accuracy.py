"""Error rates on real writers whom no shipped model, weight or threshold learned from."""

import numpy as np

from edgesig import Verifier
from edgesig.lab import datasets
from edgesig.lab.metrics import accepted, eer
from edgesig.lab.provenance import seen_writers
from edgesig.matching.onnx_model import MODELS


def test_first_five_accuracy_on_held_out_writers(shared):
    verifier = Verifier()
    writers = datasets.load(shared / "data/signatures/svc2004_task2_odd.zip", verifier.prepare)
    assert seen_writers(MODELS.iterdir(), writers) == []
    genuine, skilled, random = [], [], []
    for writer in writers:
        template = verifier.enroll(writer.genuine[:5])
        strangers = [other.genuine[-1] for other in writers[::4] if other is not writer]
        for scores, samples in (
            (genuine, writer.genuine[5:]),
            (skilled, writer.forged),
            (random, strangers),
        ):
            results = [verifier.verify(template, sample) for sample in samples]
            scores += [result.score - result.threshold for result in results]
    assert eer(genuine, skilled) < 5.6  # DsDTW: 6.71.
    assert accepted(genuine, 0) >= 92
    assert accepted(skilled, 0) <= 5
    assert np.max(random) < 0
