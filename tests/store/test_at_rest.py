"""Encryption, keys and erasure, as seen by someone who has the database."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from edgesig.errors import FaultError, InputError
from edgesig.formats.read import parse_signature
from edgesig.store import key_file, rotation, sqlite
from edgesig.store.crypto import new_key
from edgesig.store.samples import encode_sample
from tests.store.tills import ink

NAME, SALE = "Wilhelmina", {"id": "sale-4711", "reference": "invoice-0815", "amount": "1234.56"}


@pytest.fixture
def table_files(request, engine):
    """The bytes of a store's files. Of PostgreSQL's that is all but the write-ahead log."""

    def read(till):
        if engine == "sqlite":
            path = Path(till.url.removeprefix("sqlite://"))
            return b"".join(each.read_bytes() for each in path.parent.glob(f"{path.name}*"))
        till.sql("ANALYZE signer_key")
        till.sql("CHECKPOINT")
        data = request.getfixturevalue("server").folder / "data"
        [(path,)] = till.sql("SELECT pg_relation_filepath('signer_key')")
        return b"".join(each.read_bytes() for each in (data / path).parent.iterdir())

    return read


def blobs(till, table, column):
    return [blob for (blob,) in till.sql(f"SELECT {column} FROM {table}") if blob]


def test_nothing_personal_is_stored_in_the_clear(till):
    till.enrol(NAME, "ben")
    till.sign(NAME, till.fresh("ben"), **SALE)
    till.sign("Unknown Ulrike", till.fresh("ben"), reference="invoice-0816")
    rows = repr(till.dump())
    sample = repr(encode_sample(ink("ben", 0)))[9:60]
    for secret in (NAME, "Ulrike", "invoice", *SALE.values(), sample):
        assert secret not in rows
    assert {path.stat().st_mode & 0o777 for path in till.folder.iterdir()} == {0o600}


@pytest.mark.parametrize(
    "swap",
    [
        "DELETE FROM item WHERE holder = '{a}';UPDATE item SET holder = '{a}' WHERE holder = '{b}'",
        "UPDATE signer SET profile = (SELECT profile FROM signer WHERE id = '{b}')",
        "UPDATE signer_key SET wrapped = (SELECT wrapped FROM signer_key WHERE signer = '{b}')",
        "CREATE TABLE was AS SELECT tag FROM signer WHERE id = '{a}';"
        "DELETE FROM signer WHERE id = '{a}'; UPDATE signer SET tag = (SELECT tag FROM was)",
        "DELETE FROM item WHERE kind = 'offered' AND number = 0",
        "DELETE FROM signer_key",
    ],
    ids=["samples", "profile", "key", "name", "no fingerprint", "no key"],
)
def test_rows_that_were_swapped_or_removed_give_a_fault(till, swap):
    [(ada,)] = till.sql("SELECT id FROM signer")
    till.enrol("ben")
    [(ben,)] = till.sql("SELECT id FROM signer WHERE id <> ?", ada)
    for statement in swap.format(a=ada, b=ben).split(";"):
        till.sql(statement)
    with pytest.raises(FaultError, match="damaged or was altered"):
        till.sign("ada", till.fresh("ben"))


def test_a_wrong_missing_or_exposed_key_is_named_and_nothing_is_written(device, till):
    before, path = till.dump(), till.folder / "master.key"
    with pytest.raises(FaultError, match=r"no master key: .*two/master\.key"):
        device(till.url, "two")
    assert not list((till.folder.parent / "two").iterdir())
    path.chmod(0o644)
    with pytest.raises(FaultError, match="chmod 600"):
        device(till.url)
    path.chmod(0o600)
    for wrong in (key_file.format_key(new_key()), "", "not a key"):
        path.write_text(wrong)
        with pytest.raises(FaultError, match="wrong master key"):
            device(till.url)
        assert path.read_text() == wrong
    assert till.dump() == before


def test_a_key_file_that_went_through_windows_still_opens(device, till):
    path = till.folder / "master.key"
    path.write_bytes(b"\xef\xbb\xbfshop key\r\n" + path.read_bytes().strip().upper() + b" \r\n\r\n")
    assert device(till.url).sign("ada") == "accepted"


def test_rotation_changes_every_key_and_loses_nothing(lanes, device, table_files):
    one, two = lanes
    sample = one.fresh("ada", clear=True)
    two.sign("ada", sample, **SALE)
    one.forge("ada", 2)
    columns = [("signer_key", "wrapped"), ("signer", "tag"), ("item", "sealed")]
    columns += [("receipt", "sealed"), ("entry", "detail"), ("signer", "profile")]
    before = [blobs(one, *column) for column in columns]
    ready = one.judged("ada")

    assert one.call("rotate_keys") == 1
    for column, old in zip(columns, before, strict=True):
        assert old and not set(old) & set(blobs(one, *column))
    assert before[0][0] not in table_files(one)
    assert not set(one.store.key_file.read()) & set(two.store.key_file.read())
    assert "wrong master key" in two.store.health()
    assert one.signer("ada").failures == 2
    assert one.policy.commit(*ready).outcome == "accepted"

    two.store.key_file.write(one.store.key_file.read())
    assert two.verdict("ada", **SALE).repeated
    assert two.sign("ada", sample) == "rejected"
    [sale] = two.call("attempts", reference=SALE["reference"]).attempts
    assert two.call("receipt", entry=sale.entry).data.startswith(b"\x89PNG")
    assert not two.problems()


@pytest.mark.parametrize("step", ["_change_master", "_reseal"])
def test_an_interrupted_rotation_leaves_a_store_that_opens(device, till, monkeypatch, step):
    monkeypatch.setattr(rotation, step, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        till.call("rotate_keys")
    assert device(till.url).sign("ada") == "accepted"


def test_a_systemd_credential_is_used_and_rotated_to_its_first_line(
    device, url, tmp_path, monkeypatch
):
    first, second = (key_file.format_key(new_key()) for _ in range(2))
    credential = tmp_path / "master.key"
    credential.write_text(first)
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    till = device(url)
    till.enrol("ada")
    with pytest.raises(InputError, match="keys generate"):
        till.call("rotate_keys")
    credential.write_text(f"{second}\n{first}")
    till.call("rotate_keys")
    credential.write_text(second)
    assert device(url).sign("ada") == "accepted"
    assert not (till.folder / "master.key").exists()


def test_erasure_leaves_no_key_or_row_and_the_audit_still_verifies(lanes, engine, table_files):
    one, two = lanes
    two.sign("ada", **SALE)
    [key], sealed = blobs(one, "signer_key", "wrapped"), blobs(one, "item", "sealed")
    sealed += blobs(one, "receipt", "sealed") + blobs(one, "entry", "detail")
    for number in range(60):  # Enough that the first page of keys is split.
        with one.store.transaction("write") as db:
            db.sql.insert("signer_key", f"{number:024}", bytes(60))
    one.enrol("ben")
    assert key in table_files(one)

    one.call("erase", signer="ada")
    left = table_files(one)
    assert key[12:44] not in left
    if engine == "sqlite":
        assert not any(blob[12:44] in left or blob[-32:] in left for blob in sealed)
    assert not any(repr(blob) in repr(one.dump()) for blob in sealed)
    assert two.sign("ada") == "unknown_signer"
    assert two.sign("ada", **SALE) == "fault"
    assert one.sign("ben") == "accepted"
    old = [each for each in one.call("audit_page").entries if each.subject]
    assert {each.signer for each in old} == {"", "ben"}
    assert not any(each.reference or each.amount for each in old)
    assert not one.problems()
    with pytest.raises(InputError, match="no signer called ada"):
        one.call("erase", signer="ada")


def test_an_erasure_that_a_reader_holds_up_says_so_and_can_be_finished(
    device, new_url, monkeypatch
):
    till = device(new_url("sqlite"))
    till.enrol("ada")
    path = Path(till.url.removeprefix("sqlite://"))
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.1)
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        [(key,)] = reader.execute("SELECT wrapped FROM signer_key")
        with pytest.raises(FaultError, match="not wiped yet"):
            till.call("erase", signer="ada")
    assert till.call("erase", signer="ada").done == "Finished an earlier erasure."
    assert not any(key in each.read_bytes() for each in path.parent.glob(f"{path.name}*"))


def test_an_export_holds_the_persons_data_and_nobody_elses(till):
    till.enrol("ben")
    till.sign("ben", reference="not hers")
    till.sign("ada", till.fresh("ada", clear=True), **SALE)
    archive = zipfile.ZipFile(io.BytesIO(till.call("export", signer="ada")))
    folders = sorted(name.partition("/")[0] for name in archive.namelist() if ".svg" in name)
    assert folders == ["adapted", "receipts"] + ["reference"] * 5
    first = parse_signature(archive.read("reference/01.json"), "01.json")
    assert first.x == pytest.approx(ink("ada", 0).x)
    history = json.loads(archive.read("signer.json"))["history"]
    assert [(each["action"], each["amount"]) for each in history] == [
        ("verify", "1234.56"),
        ("enrol", ""),
    ]
    assert "score" not in history[0]
