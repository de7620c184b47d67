import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from edgesig.errors import FaultError, InputError
from edgesig.store import schema
from edgesig.store.crypto import new_key
from edgesig.store.key_file import KeyFile
from tests.store.tills import TABLES, ink

FIXTURES = Path(__file__).with_name("fixtures")
VERSIONS = range(1, len(schema.STEPS) + 1)


def check_contents(till):
    assert till.names() == ["ada", "ben", "managers"]
    assert (till.signer("ada").adapted, till.signer("ben").failures) == (1, 5)
    [sale] = till.call("attempts", reference="sale-1").attempts
    assert (sale.signer, sale.outcome, sale.amount) == ("ada", "accepted", "9.99")
    references = till.judged("ada")[0].references
    assert len(references) == 6
    assert [till.sign("ada", each) for each in (references[0], references[5])] == ["rejected"] * 2
    assert till.sign("ada", ink("ada", 50)) == "accepted"
    assert not till.problems()


@pytest.mark.parametrize("version", VERSIONS)
def test_the_stored_rows_of_every_version_open(version, device, url, tmp_path, monkeypatch):
    fixture = shutil.copytree(FIXTURES / f"schema-{version}", tmp_path / "one")
    with monkeypatch.context() as then:
        then.setattr(schema, "STEPS", schema.STEPS[:version])
        empty = device(url, "empty")
    empty.sql("DELETE FROM meta")
    with closing(sqlite3.connect(fixture / "store.db")) as old:
        for table in TABLES:
            for row in old.execute(f"SELECT * FROM {table}"):
                empty.sql(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", *row)
    (fixture / "master.key").chmod(0o600)
    check_contents(device(url))


@pytest.mark.parametrize("version", VERSIONS)
def test_the_stored_file_and_backup_of_every_version_open(version, device, new_url, tmp_path):
    fixture = shutil.copytree(FIXTURES / f"schema-{version}", tmp_path / "one")
    (fixture / "master.key").chmod(0o600)
    check_contents(device(""))
    restored = device(new_url("sqlite"), "two")
    restored.restore((fixture / "backup").read_bytes())
    check_contents(restored)


def test_a_newer_store_is_named_and_left_alone_by_a_running_device_too(device, till):
    till.sql("UPDATE meta SET version = 99")
    before = till.dump()
    for use in (lambda: device(till.url), lambda: till.sign("ada")):
        with pytest.raises(FaultError, match=r"newer version of edgesig \(schema 99"):
            use()
    assert till.dump() == before


def test_devices_that_start_at_once_create_and_migrate_once(device, url, tmp_path, monkeypatch):
    names, key = ["one", "two", "three", "four"], new_key()
    for name in names:
        (tmp_path / name).mkdir()
        KeyFile(tmp_path / name / "master.key").write([key])
    together = threading.Barrier(len(names))

    def start(name):
        together.wait()
        return device(url, name)

    with ThreadPoolExecutor(len(names)) as pool:
        first, *_, last = pool.map(start, names)
        first.enrol("ada")
        step = "CREATE TABLE later (n {integer}); INSERT INTO later VALUES (1)"
        monkeypatch.setattr(schema, "STEPS", [*schema.STEPS, step])
        list(pool.map(start, names))
    assert last.sql("SELECT n, version FROM later, meta") == [(1, len(schema.STEPS))]
    assert last.sign("ada") == "accepted"


def test_a_migration_that_fails_or_lacks_the_key_changes_nothing(device, till, monkeypatch):
    before = till.dump()
    monkeypatch.setattr(schema, "STEPS", [*schema.STEPS, "DELETE FROM item; SELECT * FROM nothing"])
    with pytest.raises(FaultError, match="nothing"):
        device(till.url)
    with pytest.raises(FaultError, match="no master key"):
        device(till.url, "two")
    assert till.dump() == before


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_file_that_is_deleted_or_emptied_under_a_running_device_is_a_fault(device, damage):
    till = device("")
    till.enrol("ada")
    till.store.close()  # This empties the journal into the file.
    till = device("")
    ready = till.judged("ada")
    damage(till.folder / "store.db")
    with pytest.raises(FaultError, match=r"store\.db"):
        till.policy.commit(*ready)
    assert till.store.health() != "ok"


def test_an_emptied_file_is_not_taken_for_a_new_store(device):
    till = device("")
    till.store.close()
    (till.folder / "store.db").write_bytes(b"")
    with pytest.raises(FaultError, match="it is empty"):
        device("")


@pytest.mark.parametrize(
    "url", ["mysql://u:hunter2@h/d", "store.db", "postgresql://u:hunter2%@h/d"]
)
def test_a_bad_url_is_explained_without_its_password(device, url):
    with pytest.raises(InputError, match="postgresql://USER") as refusal:
        device(url)
    assert "hunter2" not in str(refusal.value)
