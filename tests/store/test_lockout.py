import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from edgesig.service.lockout import wait_after
from edgesig.service.messages import Outcome
from tests.store.tills import as_file, ink, request

pytestmark = pytest.mark.usefixtures("clocks")


def test_the_waits():
    waits = [wait_after(failures) for failures in (0, 4, 5, 6, 7, 11, 12, 49, 50, 10**6)]
    assert waits == [0, 0, 30, 60, 120, 1920, 3600, 3600, math.inf, math.inf]


def test_five_rejections_lock_and_each_further_one_doubles_the_wait(till, clocks):
    assert till.forge("ada", 5) == ["rejected"] * 5
    verdict = till.verdict("ada")
    assert (verdict.outcome, verdict.retry_after) == ("locked", 30)
    clocks.wait(29.5)
    assert till.verdict("ada").retry_after == 1
    clocks.wait(0.5)
    assert till.forge("ada", 2) == ["rejected", "locked"]
    assert till.verdict("ada").retry_after == 60
    clocks.wait(60)
    assert till.sign("ada") == "accepted"
    assert till.forge("ada", 5) == ["rejected"] * 5


def test_at_fifty_only_an_operator_unlocks(till, clocks):
    for _ in range(50):
        assert till.forge("ada") == ["rejected"]
        clocks.wait(3600)
    clocks.wait(1e8)
    verdict = till.verdict("ada")
    assert (verdict.outcome, verdict.retry_after) == ("locked", None)
    assert till.signer("ada").locked
    till.call("unlock", signer="ada")
    assert till.sign("ada") == "accepted"


@pytest.mark.parametrize("step", [10, 1e9, -10, -1e9])
@pytest.mark.parametrize("restart", ["none", "daemon", "reboot"])
def test_no_step_or_restart_shortens_a_lock_or_makes_it_endless(
    device, new_url, clocks, step, restart
):
    till = device(new_url("sqlite"))
    till.enrol("ada")
    clocks.wait(5000)
    till.forge("ada", 5)
    clocks.wall += step
    if restart == "reboot":
        clocks.monotonic = 20
    if restart != "none":
        till = device(till.url)
    assert till.sign("ada") == "locked"
    clocks.wait(29)
    assert till.sign("ada") == "locked"
    clocks.wait(12)
    assert till.sign("ada") == "accepted"


def test_a_lock_runs_on_between_commands(device, till, clocks):
    till.forge("ada", 5)
    clocks.wait(20)
    assert device(till.url).verdict("ada").retry_after == 10


def test_a_lock_holds_at_another_till_through_a_step_and_ends_there_too(lanes, clocks):
    one, two = lanes
    clocks.wait(5000)
    one.forge("ada", 5)
    clocks.wait(10)
    assert two.verdict("ada").retry_after == 20
    clocks.wall += 3600
    assert two.sign("ada") == "locked"
    clocks.wait(30)
    assert two.sign("ada") == "accepted"


def test_requests_that_end_without_a_verdict_are_free(till):
    for outcome in (Outcome.CANCELLED, Outcome.TIMEOUT, Outcome.BUSY, Outcome.FAULT) * 2:
        ticket, _ = till.judged("ada", ink("forger", 9))
        assert till.policy.record(ticket.request, outcome).outcome == outcome
    assert till.signer("ada").failures == 0


def test_files_count_and_are_locked_out_like_live_ink(till):
    till.forge("ada", 3)
    outcomes = [
        till.call("verify_file", signer="ada", file=as_file(sample)).outcome
        for sample in (ink("forger", 9), ink("forger", 9), till.fresh("ada"))
    ]
    assert outcomes == ["rejected", "rejected", "locked"]


def test_a_lock_made_while_the_signer_writes_hides_the_verdict(lanes):
    one, two = lanes
    genuine, forged = one.judged("ada"), one.judged("ada", ink("forger", 9))
    two.forge("ada", 5)
    assert [one.policy.commit(*each).outcome for each in (genuine, forged)] == ["locked"] * 2
    assert one.signer("ada").failures == 5


def test_racing_tills_get_exactly_five_tries(lanes):
    ready = [(till, till.judged("ada", ink("forger", 9))) for till in lanes * 6]
    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(lambda each: each[0].policy.commit(*each[1]).outcome, ready))
    assert sorted(outcomes) == ["locked"] * 7 + ["rejected"] * 5
    assert not lanes[0].problems()


class TestShortList:
    MANAGERS = {"source": "gpio", "shortlist": ("ada", "ben", "nobody")}  # noqa: RUF012

    def test_any_member_is_accepted_and_named_in_the_audit(self, till):
        till.enrol("ben")
        assert till.sign("managers", till.fresh("ben"), **self.MANAGERS) == "accepted"
        [attempt] = till.call("attempts").attempts
        assert (attempt.signer, attempt.shortlist, attempt.receipt) == ("ben", "managers", True)
        assert till.verifier.candidates == 3

    def test_failures_lock_the_list_and_not_its_members(self, till):
        assert till.forge("managers", 6, **self.MANAGERS) == ["rejected"] * 5 + ["locked"]
        assert till.sign("ada") == "accepted"
        assert till.signer("managers").locked
        till.call("unlock", signer="managers")
        assert till.sign("managers", till.fresh("ada"), **self.MANAGERS) == "accepted"
        assert till.names() == ["ada"]

    def test_it_is_no_way_round_a_members_lock(self, till):
        till.forge("ada", 5)
        assert till.sign("managers", till.fresh("ada"), **self.MANAGERS) == "locked"
        till.enrol("ben")
        assert till.sign("managers", till.fresh("ada"), **self.MANAGERS) == "rejected"

    def test_a_members_signature_cannot_be_replayed_to_it(self, till):
        sample = till.fresh("ada")
        assert till.sign("ada", sample) == "accepted"
        assert till.sign("managers", sample, **self.MANAGERS) == "rejected"

    def test_its_name_is_not_a_signer_and_it_needs_a_member(self, till):
        till.forge("managers", **self.MANAGERS)
        assert till.sign("managers") == "unknown_signer"
        empty = request("others", shortlist=("nobody",))
        assert till.policy.admit(empty).outcome == "unknown_signer"
