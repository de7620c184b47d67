import numpy as np
import pytest

from edgesig.errors import InputError, UnusableInkError
from edgesig.service.messages import EnrolRequest
from edgesig.signature import Signature
from tests.store.tills import as_file, ink, scan

T = np.linspace(0, 1, 100)
LINE = Signature(T, T, T / 2, np.zeros(100))
TAP = Signature([0, 0.01], [1, 1], [1, 1], [0, 0])


def begin(till, name="ben", **fields):
    return till.policy.begin_enrolment(EnrolRequest(signer=name, **fields))


def from_files(till, *samples):
    files = [as_file(sample, f"{number}.json") for number, sample in enumerate(samples, 1)]
    return till.call("enroll_files", signer="ben", files=files)


def test_each_refusal_has_its_reason_and_costs_no_progress(till):
    enrolment = begin(till)
    enrolment.offer(ink("ben", 0))
    for sample, reason in ((TAP, "tap"), (LINE, "line"), (ink("ben", 0), "duplicate")):
        with pytest.raises(UnusableInkError) as refusal:
            enrolment.offer(sample)
        assert (refusal.value.reason, enrolment.collected) == (reason, 1)


def test_an_outlier_is_asked_for_again_and_nothing_offered_can_be_replayed(till):
    enrolment = begin(till)
    enrolment.redo()
    for sample in (ink("ben", 0), ink("cleo", 1), ink("ben", 2), ink("ben", 3)):
        enrolment.offer(sample)
    enrolment.redo()
    enrolment.offer(ink("ben", 4))
    with pytest.raises(UnusableInkError, match="signature 2 was unlike"):
        enrolment.offer(ink("ben", 5))
    assert (enrolment.collected, enrolment.complete) == (4, False)
    enrolment.offer(ink("ben", 6))
    assert enrolment.save().references == 5
    assert [till.sign("ben", ink("ben", n)) for n in (1, 3, 7)] == ["rejected"] * 2 + ["accepted"]


def test_an_unfinished_enrolment_stores_nothing(till):
    before = till.dump()
    enrolment = begin(till, "ada", replace=True)
    for number in range(4):
        enrolment.offer(ink("ben", number))
    with pytest.raises(InputError, match="4 of 5"):
        enrolment.save()
    assert till.dump() == before


def test_a_signer_is_replaced_only_when_asked_even_in_a_race(lanes):
    one, two = lanes
    with pytest.raises(InputError, match="--replace"):
        begin(one, "ada")
    slower = begin(one)
    for number in range(5):
        slower.offer(ink("cleo", number))
    two.enrol("ben")
    with pytest.raises(InputError, match="enrolled already"):
        slower.save()
    assert one.sign("ben") == "accepted"


def test_from_files_outliers_go_while_three_remain(till):
    good = [ink("ben", number) for number in range(3)]
    with pytest.raises(InputError, match="fewer than 3"):
        from_files(till, *good[:2], ink("cleo", 5))
    done = from_files(till, ink("ada", 4), *good, ink("cleo", 5))
    assert done.references == 3
    assert done.dropped == ("1.json is unlike the others", "5.json is unlike the others")


def test_a_bad_file_is_named_and_nothing_is_stored(till):
    good = [ink("ben", number) for number in range(3)]
    for bad, message in ((LINE, r"4\.json: .*line"), (good[1], r"4\.json: .*same .* 2\.json")):
        with pytest.raises(InputError, match=message):
            from_files(till, *good, bad)
    with pytest.raises(InputError, match="3 to 20 files, not 2"):
        from_files(till, *good[:2])
    with pytest.raises(InputError, match="cannot be mixed"):
        files = [*map(as_file, good), as_file(scan(9), "a.png")]
        till.call("enroll_files", signer="ben", files=files)
    assert till.names() == ["ada"]


def test_names_in_any_script_stay_text(till):
    names = ["李明", "محمد", "Zoë", "<script>", "=1+1", "x'); DROP TABLE signer; --", "100%s ?"]
    for name in names:
        till.enrol(name, "ben")
    assert sorted(till.names()) == sorted([*names, "ada"])
    assert till.sign(" Zoe\u0308", till.fresh("ben")) == "accepted"
    assert till.call("signers", search="ZOË").total == 1
