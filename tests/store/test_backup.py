import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edgesig.errors import InputError
from edgesig.service import custody
from edgesig.store import backup_file
from edgesig.store.restore import Restored
from tests.store.tills import PASSPHRASE, ink

pytestmark = pytest.mark.usefixtures("cheap_passphrase")


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
def test_a_whole_store_moves_to_either_engine_with_the_passphrase_alone(
    till, device, new_url, target
):
    sample = till.fresh("ada", clear=True)
    till.sign("ada", sample, reference="r1")
    for name in ("ben", "cleo"):
        till.enrol(name)
    till.sign("cleo")
    older = till.backup()
    till.call("erase", signer="cleo")
    till.forge("ben", 5)
    till.call("rotate_keys")
    data = till.backup()
    assert b"reference" not in data

    moved = device(new_url(target), "two")
    assert moved.sign("ada") == "unknown_signer"
    assert moved.restore(data) == Restored(added=2)
    assert moved.signer("ada") == till.signer("ada")
    assert moved.call("attempts").attempts[1:] == till.call("attempts").attempts
    [sale] = moved.call("attempts", reference="r1").attempts
    assert moved.call("receipt", entry=sale.entry) == till.call("receipt", entry=sale.entry)
    assert [moved.sign("ada", sample), moved.sign("ada")] == ["rejected", "accepted"]
    assert moved.sign("ben") == "locked"
    assert moved.restore(older, merge=True) == Restored(kept=2, erased=1)
    assert not moved.problems()


def test_a_device_that_moves_its_store_still_knows_its_request_ids(till, device, new_url):
    till.sign("ada", id="7")
    moved = device(new_url("sqlite"))
    moved.restore(till.backup())
    assert moved.verdict("ada", id="7").repeated


def test_a_store_in_use_is_merged_only_when_asked(till):
    data = till.backup()
    before = till.dump()
    with pytest.raises(InputError, match="--merge"):
        till.restore(data)
    assert till.dump() == before
    till.call("erase", signer="ada")
    with pytest.raises(InputError, match="--merge"):
        till.restore(data)


def test_a_merge_undoes_no_erasure_lock_enrolment_or_unlock(clocks, till):
    for name in ("ben", "cleo", "dan"):
        till.enrol(name, "ben")
    till.forge("dan", 5)
    data = till.backup()
    clocks.wall -= 1e6
    till.call("erase", signer="ada")
    till.forge("ben", 5)
    till.enrol("cleo", replace=True)
    till.call("unlock", signer="dan")
    assert till.restore(data, merge=True) == Restored(kept=3, erased=1)
    assert [till.sign(name) for name in ("ada", "ben", "cleo")] == [
        "unknown_signer",
        "locked",
        "accepted",
    ]
    assert not till.signer("dan").locked
    assert not till.problems()


def test_merging_another_shops_store(clocks, till, device, new_url):
    other = device(new_url("sqlite"), "two")
    till.forge("ada", 3)
    clocks.wait(10)
    other.enrol("ada", "cleo", first=100)
    other.enrol("ben")
    other.sign("ada", other.fresh("cleo"), reference="theirs")
    other.sign("ben", reference="erased here")
    clocks.wait(10)
    till.enrol("ben")
    till.call("erase", signer="ben")

    assert till.restore(other.backup(), merge=True) == Restored(replaced=1, erased=1)
    assert till.signer("ada").failures == 3
    assert till.sign("ada", ink("cleo", 100)) == "rejected"
    assert till.sign("ada", till.fresh("cleo")) == "accepted"
    theirs = [(a.signer, a.reference) for a in till.call("attempts").attempts if a.device == "two"]
    assert sorted(theirs) == [("", ""), ("ada", "theirs")]
    assert not till.problems()
    till.call("erase", signer="ada")
    assert till.restore(other.backup(), merge=True) == Restored(erased=2)
    assert not till.problems()


def test_someone_enrolled_again_after_an_erasure_is_restored(clocks, till, device, new_url):
    till.call("erase", signer="ada")
    without = till.backup()
    clocks.wall -= 1e6
    till.enrol("ada")
    other = device(new_url("sqlite"), "two")
    other.restore(without)
    assert other.restore(till.backup(), merge=True) == Restored(added=1)


def test_a_bad_file_or_passphrase_is_named_and_changes_nothing(till):
    data, before = till.backup(), till.dump()
    newer = backup_file.MAGIC + b"\x09" + data[len(backup_file.MAGIC) + 1 :]
    for bad, message in (
        (b"", "not a file that"),
        (newer, "newer version"),
        (data[:-20], "cut short"),
        (data[:-1] + bytes([data[-1] ^ 1]), "damaged"),
        (data[:32] + b"\xff" * 4, "damaged"),
    ):
        with pytest.raises(InputError, match=message):
            till.restore(bad, merge=True)
    with pytest.raises(InputError, match="passphrase is wrong"):
        till.restore(data, merge=True, passphrase="something else")
    with pytest.raises(InputError, match="at least 10"):
        till.call("backup", passphrase="short")
    assert till.dump() == before
    assert not list(till.folder.glob("transfer-*"))


def test_a_backup_crosses_in_pieces_and_leaves_nothing_behind(till, monkeypatch):
    monkeypatch.setattr(custody, "PIECE", 10_000)
    made, copy, offset = till.call("backup", passphrase=PASSPHRASE), None, 0
    while piece := till.call("download", transfer=made.transfer, offset=offset):
        copy, offset = till.call("upload", data=piece, transfer=copy), offset + len(piece)
    assert offset > 10_000
    assert till.call("restore", transfer=copy, passphrase=PASSPHRASE, merge=True).kept == 1
    assert not list(till.folder.glob("transfer-*"))
    till.call("backup", passphrase=PASSPHRASE)
    till.call("erase", signer="ada")
    assert not list(till.folder.glob("transfer-*"))
    with pytest.raises(InputError):
        till.call("download", transfer="../master.key", offset=0)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.binary(min_size=1, max_size=40), max_size=4),
    st.integers(0, 300),
    st.integers(0, 60),
    st.binary(max_size=8),
)
def test_a_changed_container_is_refused_or_reads_the_same(records, start, cut, put):
    file = io.BytesIO()
    backup_file.write(file, PASSPHRASE, records)
    whole = file.getvalue()
    changed = whole[:start] + put + whole[start + cut :]
    try:
        assert list(backup_file.Reader(io.BytesIO(changed), PASSPHRASE)) == records
    except InputError:
        assert changed != whole
