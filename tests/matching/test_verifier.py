import json
import math
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgesig import InputError, Scan, Signature, Verifier
from edgesig.errors import FaultError, UnusableInkError
from edgesig.lab import stress
from edgesig.matching.fusion import REFUSED
from edgesig.matching.onnx_model import MODELS
from edgesig.matching.render import render
from edgesig.matching.trace import turned
from edgesig.signature import HOVER, Motion
from tests.lab.synthetic_sets import signature

REFERENCES = [signature(0, n) for n in range(5)]
GENUINE, FORGED, STRANGER = signature(0, 5), signature(0, 0, "forged"), signature(1, 0)


@pytest.fixture(scope="module")
def verifier():
    return Verifier()


@pytest.fixture(scope="module")
def template(verifier):
    return verifier.enroll(REFERENCES)


@pytest.fixture
def models(tmp_path):
    return shutil.copytree(MODELS, tmp_path / "models")


def picture(sample):
    return Scan(np.where(render(sample) > 0.05, 0, 255).astype(np.uint8))


def test_only_the_writer_is_accepted(verifier, template):
    results = [verifier.verify(template, sample) for sample in (GENUINE, FORGED, STRANGER)]
    assert [result.accepted for result in results] == [True, False, False]
    assert [result.clear for result in results] == [True, False, False]
    assert results[0].branches["dynamics"] > results[1].branches["dynamics"]
    assert results[0].branches["shape"] > results[2].branches["shape"]


def test_features_survive_pickling_and_threads(verifier, template):
    features = pickle.loads(pickle.dumps(verifier.prepare(GENUINE)))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda s: verifier.verify(template, s), [features, GENUINE] * 3))
    assert results == [verifier.verify(template, GENUINE)] * 6


def test_strictness_and_candidates_raise_the_threshold(verifier, template):
    levels = verifier.verify(template, GENUINE).thresholds
    assert levels["lenient"] < levels["standard"] < levels["strict"]
    assert Verifier("strict").verify(template, GENUINE).threshold == levels["strict"]
    assert verifier.verify(template, GENUINE, candidates=5).threshold > levels["standard"] + 1
    with pytest.raises(InputError, match="lenient, standard, strict"):
        Verifier("lax")


@pytest.mark.parametrize("orientation", range(1, 8))
def test_the_pads_axes_and_units_do_not_matter(verifier, template, orientation):
    moved = turned(GENUINE, orientation)
    moved = replace(moved, x=moved.x * 900 + 5, y=moved.y * 900 - 70)
    expected = verifier.verify(template, GENUINE).score
    assert verifier.verify(template, moved).score == pytest.approx(expected, abs=0.1)


def test_references_may_come_from_different_pads(verifier):
    bare = replace(REFERENCES[1], pressure=None, tilt=None)
    template = verifier.enroll([REFERENCES[0], bare, turned(REFERENCES[2], 2), *REFERENCES[3:]])
    assert [verifier.verify(template, s).accepted for s in (GENUINE, FORGED)] == [True, False]


@pytest.mark.parametrize("attack", stress.ATTACKS)
def test_tracings_halves_scribbles_and_lines_are_rejected(verifier, template, attack):
    rng = np.random.default_rng(0)
    for reference in REFERENCES[:3]:
        assert not verifier.verify(template, stress.ATTACKS[attack](reference, rng)).accepted


def test_half_a_signature_is_refused_although_another_reference_is_as_short(verifier):
    hasty = replace(REFERENCES[1], t=REFERENCES[1].t * 0.7)
    template = verifier.enroll([REFERENCES[0], hasty, *REFERENCES[2:]])
    assert verifier.verify(template, GENUINE).accepted
    assert verifier.verify(template, stress.first_half(REFERENCES[0], None)).score == REFUSED


T = np.arange(100) / 100
EMPTY_INK = {
    "one point": Signature([0], [1], [1], [0]),
    "a resting pen": Signature(T, 0 * T, 0 * T, 0 * T),
    "a straight line": Signature(T, T**2, 2 * T**2, 0 * T),
    "no times": replace(GENUINE, t=0 * GENUINE.t),
    "only taps": Signature(T, np.sin(9 * T), np.cos(20 * T), np.arange(100)),
}


@pytest.mark.parametrize("name", EMPTY_INK)
def test_empty_ink_is_not_accepted_even_as_its_own_reference(verifier, template, name):
    ink = EMPTY_INK[name]
    own = verifier.enroll([ink] * 3)
    for result in map(verifier.verify, (template, own, own), (ink, ink, GENUINE)):
        assert not result.accepted
        assert all(map(math.isfinite, [result.score, *result.branches.values()]))


VALUES = st.sampled_from([0, 1, -1, 1e-300, 1e12]) | st.floats(-1e3, 1e3)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0.01, 3]), VALUES, VALUES, VALUES, st.booleans()),
        min_size=1,
        max_size=40,
    )
)
def test_any_ink_gets_a_finite_rejection(verifier, template, rows):
    steps, x, y, pressure, lifts = np.array(rows).T
    result = verifier.verify(template, Signature(steps.cumsum(), x, y, lifts.cumsum(), pressure))
    assert math.isfinite(result.score)
    assert not result.accepted


def test_a_pen_that_never_touched_is_unusable(verifier):
    with pytest.raises(UnusableInkError, match="never touched"):
        verifier.prepare(Signature(T, T, T, np.full(100, HOVER)))


def test_three_minutes_of_ink_are_judged(verifier):
    def long(number, first=0):
        return stress.joined([signature(first + n % 3, number) for n in range(108)])

    template = verifier.enroll([long(n) for n in range(3)])
    assert long(3).duration > 170
    assert verifier.verify(template, long(3)).accepted
    assert not verifier.verify(template, long(3, first=3)).accepted


def test_a_picture_never_passes_for_pen_data(verifier, template):
    assert not verifier.verify(template, picture(REFERENCES[0])).accepted
    scans = verifier.enroll([picture(reference) for reference in REFERENCES])
    assert (template.kind, scans.kind) == ("pen", "scan")
    assert verifier.verify(scans, picture(REFERENCES[0])).accepted
    assert not verifier.verify(scans, picture(STRANGER)).accepted


def test_enrolment_needs_enough_of_one_kind(verifier):
    for few in ([], REFERENCES[:2]):
        with pytest.raises(InputError, match="needs 3 references"):
            verifier.enroll(few)
    with pytest.raises(InputError, match="all pen data or all scans"):
        verifier.enroll([*REFERENCES, picture(GENUINE)])


def test_the_reference_by_another_hand_is_the_outlier(verifier):
    assert verifier.outlier(REFERENCES) is None
    assert verifier.outlier([*REFERENCES[:2], STRANGER, *REFERENCES[2:4]]) == 2
    assert verifier.outlier([STRANGER, *REFERENCES[:2]]) == 0


def test_motion_can_only_veto_and_only_where_it_was_calibrated(verifier, template):
    def shaken(sample, seed):
        t = np.arange(150) / 100
        waves = np.random.default_rng(seed).normal(size=(150, 6)).cumsum(axis=0)
        return replace(sample, motion=Motion(t, np.sin(waves / 2) + np.eye(6)[2] * 9))

    references = [shaken(reference, 0) for reference in REFERENCES]
    moving = verifier.enroll(references)
    assert verifier.verify(moving, shaken(GENUINE, 0)) == verifier.verify(template, GENUINE)
    backwards = shaken(GENUINE, 0).motion
    backwards = replace(GENUINE, motion=Motion(backwards.t, backwards.values[::-1]))
    assert not verifier.verify(moving, backwards).accepted
    in_pad = Verifier(imu_mount="pad")
    assert in_pad.verify(in_pad.enroll(references), backwards).accepted


@pytest.mark.parametrize("name", ["dynamics.onnx", "calibration.json", "SHA256SUMS"])
def test_a_damaged_or_missing_file_is_a_fault(models, name):
    data = (models / name).read_bytes()
    (models / name).write_bytes(data[:20] + bytes([data[20] ^ 64]) + data[21:])
    with pytest.raises(FaultError, match=name):
        Verifier(models=models)
    (models / name).unlink()
    with pytest.raises(FaultError, match=name):
        Verifier(models=models)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"network": "0" * 64}, "not made for"),
        ({"thresholds": {"standard": 0}}, "a threshold for each"),
        ({"version": 2}, "version"),
        ({"treshold": 1}, "unknown field"),
    ],
)
def test_a_wrong_calibration_is_refused(tmp_path, change, message):
    path = tmp_path / "own.json"
    path.write_text(json.dumps(json.loads((MODELS / "calibration.json").read_text()) | change))
    with pytest.raises(FaultError, match=message):
        Verifier(calibration=path)
