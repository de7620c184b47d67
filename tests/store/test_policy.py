from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from edgesig.errors import UnusableInkError
from edgesig.signature import Signature
from edgesig.store import signers
from tests.store.tills import as_file, ink, scan

TAP = Signature([0, 0.01], [1, 1], [1, 1], [0, 0])


def test_the_three_plain_outcomes(till):
    assert (till.sign("ada"), *till.forge("ada"), till.sign("ben")) == (
        "accepted",
        "rejected",
        "unknown_signer",
    )


def test_judging_stores_nothing_and_a_tap_is_not_a_rejection(till):
    ticket, _ = till.judged("ada")
    before = till.dump()
    till.policy.judge(ticket, ink("forger", 9))
    with pytest.raises(UnusableInkError):
        till.policy.judge(ticket, TAP)
    with pytest.raises(UnusableInkError):
        till.call("verify_file", signer="ada", file=as_file(TAP))
    assert till.dump() == before


def test_a_copy_of_a_reference_or_of_an_accepted_signature_is_rejected_and_counted(till):
    sample = till.fresh("ada")
    moved = replace(sample, x=sample.x * 1.1 - 0.7, y=sample.y * 1.1 + 0.2, t=sample.t * 1.2)
    assert [till.sign("ada", each) for each in (sample, moved, ink("ada", 2))] == [
        "accepted",
        "rejected",
        "rejected",
    ]
    assert till.call("verify_file", signer="ada", file=as_file(sample)).outcome == "rejected"
    assert till.signer("ada").failures == 3


def test_the_replay_memory_survives_a_new_enrolment(till):
    sample = till.fresh("ada")
    till.sign("ada", sample)
    till.enrol("ada", first=100, replace=True)
    assert [till.sign("ada", each) for each in (sample, ink("ada", 0))] == ["rejected"] * 2


def test_the_replay_memory_is_bounded_and_keeps_the_references(till, monkeypatch):
    monkeypatch.setitem(signers.KEPT, "accepted", 2)
    assert [till.sign("ada") for _ in range(4)] == ["accepted"] * 4
    assert till.sql("SELECT count(*) FROM item WHERE kind = 'accepted'") == [(2,)]
    assert till.sign("ada", ink("ada", 0)) == "rejected"


def test_one_signature_raced_at_two_tills_is_accepted_once(lanes):
    sample = lanes[0].fresh("ada")
    ready = [(till, till.judged("ada", sample)) for till in lanes * 2]
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda each: each[0].policy.commit(*each[1]).outcome, ready))
    assert sorted(outcomes) == ["accepted"] + ["rejected"] * 3


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        (lambda till: till.call("erase", signer="ada"), "unknown_signer"),
        (lambda till: till.enrol("ada", "ben", replace=True), "fault"),
        (lambda till: (till.call("erase", signer="ada"), till.enrol("ada", "ben")), "fault"),
        (lambda till: till.call("rollback", signer="ada"), "fault"),
        (lambda till: till.sign("ada", till.fresh("ada", clear=True)), "accepted"),
    ],
    ids=["erased", "replaced", "erased and enrolled", "rolled back", "adapted"],
)
def test_a_change_at_another_till_while_the_signer_writes(lanes, change, outcome):
    one, two = lanes
    ready = one.judged("ada")
    change(two)
    assert one.policy.commit(*ready).outcome == outcome


def test_a_signer_enrolled_from_scans_is_unknown_to_live_requests(till):
    till.call("enroll_files", signer="ben", files=[as_file(scan(n), "a.png") for n in range(3)])
    assert till.sign("ben") == "unknown_signer"
    assert till.sign("list", till.fresh("ben"), shortlist=("ben",)) == "unknown_signer"
    outcomes = [
        till.call("verify_file", signer="ben", file=as_file(scan(n), "a.png")).outcome
        for n in (3, 3)
    ]
    assert outcomes == ["accepted", "rejected"]
    assert till.signer("ben").adapted == 0


def test_a_template_is_built_once_until_another_till_changes_it(lanes):
    one, two = lanes
    one.verifier.built = 0
    assert [one.sign("ada"), one.sign("ada"), one.verifier.built] == ["accepted", "accepted", 1]
    two.sign("ada", two.fresh("ada", clear=True))
    assert len(one.judged("ada")[0].references) == 6
    two.enrol("ada", "ben", replace=True)
    assert [one.sign("ada"), one.sign("ada", one.fresh("ben"))] == ["rejected", "accepted"]


def test_only_clear_accepts_are_learned_the_originals_stay_and_rollback_forgets(clocks, till):
    def starts():
        return [sample.x[3] for sample in till.judged("ada")[0].references]

    originals = starts()
    till.sign("ada")
    till.sign("ada", ink("ada", 0, clear=True))
    assert starts() == originals
    clear = [till.fresh("ada", clear=True) for _ in range(7)]
    for sample in clear[:6]:
        till.sign("ada", sample)
    assert starts() == originals + [sample.x[3] for sample in clear[:5]]
    clocks.wait(86_400)
    till.sign("ada", clear[6])
    assert starts() == originals + [sample.x[3] for sample in (*clear[1:5], clear[6])]
    till.call("rollback", signer="ada")
    assert starts() == originals


def test_adaptation_can_be_switched_off(device, till):
    fixed = device(till.url, adapt=False)
    assert fixed.sign("ada", fixed.fresh("ada", clear=True)) == "accepted"
    assert fixed.signer("ada").adapted == 0


def test_shadow_verdicts_reach_only_the_operator_even_after_the_trial(device, till):
    trial = device(till.url, shadow=True)
    assert [trial.sign("ada", id="1"), *trial.forge("ada")] == ["shadow", "shadow"]
    assert [till.sign("ada", id="1"), till.policy.earlier("serial", "1").outcome] == ["shadow"] * 2
    seen = [(each.outcome, each.shadow) for each in till.call("attempts").attempts]
    assert seen == [("rejected", True), ("accepted", True)]
