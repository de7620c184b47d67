import re

import pytest

from edgesig.errors import InputError
from edgesig.service import evidence
from edgesig.service.messages import Outcome
from edgesig.store import audit_reading, pruning
from edgesig.store.audit import Entry
from edgesig.store.receipts import DAY
from tests.store.tills import request

EDITS = {"time": "time + 1", "shadow": "1", "seq": "99"}
EDITS |= dict.fromkeys(("request", "digest", "link", "detail"), "(SELECT seal FROM chain)")


@pytest.fixture
def busy(till):
    """A till with five entries."""
    till.sign("ada", reference="r1", amount="9.99")
    till.forge("ada", 2)
    till.call("unlock", signer="ada")
    assert not till.problems()
    return till


def fill(till, count):
    for _ in range(count):
        till.policy.record(request("ada"), Outcome.BUSY)


def test_attempts_and_operators_actions_are_recorded(busy, monkeypatch):
    monkeypatch.setattr(evidence, "EXPORT_PAGE", 3)
    entries = busy.call("audit_page").entries
    entries += busy.call("audit_page", after=entries[-1].entry).entries
    assert [(each.action, each.outcome, each.actor) for each in entries] == [
        ("enrol", "", ""),
        ("verify", "accepted", ""),
        ("verify", "rejected", ""),
        ("verify", "rejected", ""),
        ("unlock", "", "olga"),
        ("audit_export", "", "olga"),
    ]
    sale = entries[1]
    assert (sale.device, sale.signer, sale.model) == ("one", "ada", "test-models")
    assert (sale.source, sale.reference, sale.amount) == ("serial", "r1", "9.99")


def test_attempts_are_newest_first_from_every_till_across_pages(lanes, monkeypatch):
    monkeypatch.setattr(audit_reading, "PAGE", 2)
    for number, till in enumerate(lanes * 3):
        till.policy.record(request("ada" if number else "ben", id=str(number)), Outcome.BUSY)
    found = lanes[0].call("attempts", signer="ada").attempts
    assert [each.request_id for each in found] == ["5", "4", "3", "2", "1"]
    assert [each.device for each in found[:2]] == ["two", "one"]
    assert [chain.device for chain in lanes[0].call("audit_verify").chains] == ["one", "two"]


def test_an_edit_of_any_column_is_found(busy):
    [row] = busy.sql("SELECT * FROM entry WHERE seq = 3")
    for column in Entry.__struct_fields__:
        busy.sql(f"UPDATE entry SET {column} = {EDITS.get(column, repr('x'))} WHERE seq = 3")
        assert busy.problems(), column
        busy.sql("DELETE FROM entry WHERE seq IN (3, 99)")
        busy.sql(f"INSERT INTO entry VALUES ({','.join('?' * len(row))})", *row)
    assert not busy.problems()


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("DELETE FROM entry WHERE seq = 3", "entry 3 is missing"),
        ("DELETE FROM entry WHERE seq < 3", "entries 1 to 2 are missing"),
        ("DELETE FROM entry WHERE seq > 3", "entries 4 to 5 are missing"),
        ("UPDATE entry SET detail = '' WHERE seq = 2", "though nobody was erased"),
        ("UPDATE chain SET receipt_days = 0", "ends was edited"),
        ("DELETE FROM entry; DELETE FROM chain; DELETE FROM request", "removed|had written 5"),
        ("DELETE FROM chain", "removed|had written 5"),
        (
            "DELETE FROM entry WHERE seq = 5;"
            "UPDATE chain SET last = 4, last_link = (SELECT link FROM entry WHERE seq = 4)",
            "ends was edited",
        ),
    ],
)
def test_gaps_and_truncation_are_found_and_later_writes_do_not_cover_them(busy, damage, finding):
    empty = "x''" if busy.url.startswith("sqlite") else "''"
    for statement in damage.replace("''", empty).split(";"):
        busy.sql(statement)
    assert re.search(finding, " ".join(busy.problems()))
    assert busy.sign("ada") == "accepted"
    assert re.search(finding, " ".join(busy.problems()))


def test_a_database_put_back_to_an_earlier_state_is_found(busy, device):
    [head] = busy.sql("SELECT * FROM chain")
    busy.call("unlock", signer="ada")
    busy.sql("DELETE FROM entry WHERE seq = 6")
    busy.sql("DELETE FROM chain")
    busy.sql(f"INSERT INTO chain VALUES ({','.join('?' * len(head))})", *head)
    assert device(busy.url).problems() == [
        "the chain ended at entry 5, but this device had written 6"
    ]


def test_use_keeps_the_audit_to_its_size_and_a_repeat_outlives_its_entry(device, till):
    small = device(till.url, audit_entries=20)
    assert small.sign("ada", id="first") == "accepted"
    fill(small, 110)
    [chain] = small.call("audit_verify").chains
    assert chain.pruned > 0 and chain.entries < 20 + pruning.EVERY_USES and not chain.problems
    assert small.sql("SELECT count(*) FROM entry") == [(chain.entries,)]
    assert small.sql("SELECT count(*) FROM receipt") == [(0,)]
    assert small.verdict("ada", id="first").repeated


def test_request_ids_are_bounded_too(till, monkeypatch):
    monkeypatch.setattr(pruning, "REQUEST_IDS", 3)
    fill(till, 6)
    pruning.prune(till.store)
    assert till.sql("SELECT count(*) FROM request") == [(3,)]


def test_receipts_expire_and_old_entries_go_but_not_for_a_clock_that_jumps(clocks, busy):
    [sale] = busy.call("attempts", reference="r1").attempts
    assert busy.call("receipt", entry=sale.entry, kind="svg").data.startswith(b"<svg")
    assert len(busy.call("compare", entry=sale.entry).references) == 5
    before = busy.dump()
    clocks.wall += 5000 * DAY
    pruning.prune(busy.store)
    assert busy.dump() == before
    clocks.wall -= 5000 * DAY
    clocks.wait(89 * DAY)
    assert busy.call("attempts", reference="r1").attempts[0].receipt
    clocks.wait(2 * DAY)
    with pytest.raises(InputError, match="no receipt"):
        busy.call("receipt", entry=sale.entry)
    clocks.wait(DAY)
    pruning.prune(busy.store)
    assert (busy.dump()["receipt"], busy.dump()["entry"]) == ([], before["entry"])
    clocks.wait(640 * DAY)
    pruning.prune(busy.store)
    assert (busy.dump()["entry"], busy.problems()) == ([], [])


def test_a_retired_tills_records_are_pruned_by_its_own_settings(clocks, device, till):
    device(till.url, "two", key_from=till, receipt_days=200).sign("ada")
    for left in (1, 0):
        clocks.wait(150 * DAY)
        pruning.prune(till.store)
        assert till.sql("SELECT count(*) FROM receipt") == [(left,)]
    assert not till.problems()


def test_receipts_keep_to_their_room_and_can_be_switched_off(device, till):
    small = device(till.url, receipt_megabytes=0.004)
    for _ in range(6):
        small.sign("ada")
    pruning.prune(small.store)
    kept = [each.receipt for each in small.call("attempts").attempts]
    assert kept == sorted(kept, reverse=True) and kept[0] and not kept[-1]
    device(till.url, receipt_days=0).sign("ada")
    assert till.sql("SELECT count(*) FROM receipt") == [(sum(kept),)]


def test_backdating_an_entry_does_not_get_it_pruned_quietly(clocks, busy):
    busy.sql("UPDATE entry SET time = 0 WHERE seq < 3")
    clocks.wait(DAY)
    pruning.prune(busy.store)
    assert busy.problems() == ["before entry 6 was written, entry 1 was edited"]
