from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from edgesig.errors import FaultError
from edgesig.service.messages import Outcome, Verdict
from tests.store.tills import as_file, request

SALE = {"id": "7", "reference": "r", "amount": "5.00"}


def test_a_repeat_gets_the_first_result_after_a_restart_too(device, till):
    assert till.verdict("ada", **SALE) == Verdict("7", Outcome.ACCEPTED)
    again = device(till.url)
    told = Verdict("7", Outcome.ACCEPTED, repeated=True)
    assert again.policy.admit(request("ada", **SALE)) == told
    assert again.policy.record(request("ada", **SALE), Outcome.BUSY) == told
    assert again.policy.earlier("serial", "7") == told
    assert again.policy.earlier("http", "7") is None
    assert len(again.call("attempts").attempts) == 1


def test_a_repeat_with_any_other_field_is_a_fault_and_leaves_the_first_result(till):
    till.sign("ada", **SALE)
    for change in ({"amount": "500"}, {"reference": ""}, {"deadline": 5}, {"shortlist": ("ada",)}):
        assert till.sign("ada", **SALE | change) == "fault"
    assert till.sign("ben", **SALE) == "fault"
    assert till.policy.conflict(request("ben", **SALE)).outcome == "fault"
    assert till.sign("ada", **SALE) == "accepted"


def test_a_files_contents_are_among_its_fields(till):
    first, other = (as_file(till.fresh("ada")) for _ in range(2))
    verdicts = [
        till.call("verify_file", signer="ada", file=f, id="7") for f in (first, first, other)
    ]
    assert [(v.outcome, v.repeated) for v in verdicts] == [
        ("accepted", False),
        ("accepted", True),
        ("fault", False),
    ]


def test_busy_is_a_first_result_like_any_other(till):
    till.policy.record(request("ada", **SALE), Outcome.BUSY)
    assert till.verdict("ada", **SALE) == Verdict("7", Outcome.BUSY, repeated=True)


def test_ids_do_not_collide_between_tills_or_sources(lanes):
    one, two = lanes
    assert one.sign("ada", **SALE) == "accepted"
    assert two.policy.earlier("serial", "7") is None
    assert two.forge("ada", **SALE) == one.forge("ada", source="http", **SALE) == ["rejected"]


def test_two_processes_racing_with_one_id_give_one_new_verdict(device, till):
    ready = [(each, each.judged("ada", **SALE)) for each in (till, device(till.url)) * 2]
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda each: each[0].policy.commit(*each[1]), ready))
    assert sorted(verdict.repeated for verdict in verdicts) == [False, True, True, True]


@pytest.mark.parametrize("order", ["before", "after"])
def test_a_voided_accept_is_never_told_and_has_no_receipt(till, order):
    ticket, judgement = till.judged("ada", **SALE)
    if order == "after":
        till.policy.commit(ticket, judgement)
    assert till.policy.void(ticket.request, Outcome.TIMEOUT).outcome == "timeout"
    assert till.policy.commit(ticket, judgement).outcome == "timeout"
    assert till.sign("ada", **SALE) == till.policy.earlier("serial", "7").outcome == "timeout"
    [attempt] = till.call("attempts").attempts
    assert (attempt.outcome, attempt.receipt) == ("timeout", False)
    assert not till.problems()


def test_a_voided_rejection_stays_counted(till):
    till.forge("ada", **SALE)
    till.policy.void(request("ada", **SALE), Outcome.TIMEOUT)
    assert till.signer("ada").failures == 1


@pytest.mark.parametrize("stored", [True, False])
def test_a_commit_whose_answer_was_lost_stays_a_fault_after_a_restart(
    device, till, monkeypatch, stored
):
    ready, real = till.judged("ada", **SALE), till.store.engine.transaction

    @contextmanager
    def failing(mode, *, patient):
        with real(mode, patient=patient) as sql:
            yield sql
            if not stored:
                raise FaultError("lost")
        raise FaultError("lost")

    monkeypatch.setattr(till.store.engine, "transaction", failing)
    with pytest.raises(FaultError):
        till.policy.commit(*ready)
    again = device(till.url)
    assert again.policy.earlier("serial", "7").outcome == "fault"
    verdict = again.verdict("ada", **SALE)
    assert (verdict.outcome, verdict.repeated) == ("fault", True)
    assert not list(till.folder.glob("void-*"))


def test_a_result_cannot_be_edited_into_an_accept(till):
    till.sign("ada", id="1")
    till.forge("ada", id="2")
    till.sql("UPDATE request SET sealed = (SELECT sealed FROM request ORDER BY seq LIMIT 1)")
    with pytest.raises(FaultError, match="altered"):
        till.policy.earlier("serial", "2")
