"""`signers`, `audit`, `backup`, `restore` and `keys`, as an operator runs them."""

import csv
import io
import json
import sys
import zipfile

import pytest

from edgesig.cli.audit import spreadsheet_cell
from edgesig.cli.main import run
from tests.store.tills import PASSPHRASE, Till

NAME = "=1+1 [red]Zoë"


@pytest.fixture
def till(state_dir):
    till = Till(state_dir, "")
    till.enrol(NAME, "ada")
    till.sign(NAME, till.fresh("ada", clear=True), reference="@sale;=2", amount="-5.00")
    yield till
    till.store.close()


@pytest.fixture
def edgesig(till, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*arguments, code=0, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        assert run(list(arguments)) == code
        printed = capsys.readouterr()
        return printed.err if code > 1 else printed.out

    return call


def test_signers_are_listed_unlocked_rolled_back_exported_and_erased(edgesig, till, tmp_path):
    till.forge(NAME, 6)
    assert NAME in edgesig("signers") and "locked for" in edgesig("signers", "list", "zoë")
    assert edgesig("signers", "unlock", NAME) == f"Unlocked {NAME}.\n"
    edgesig("signers", "rollback", NAME)
    [signer] = json.loads(edgesig("signers", "--json"))["signers"]
    assert (signer["name"], signer["locked"], signer["adapted"]) == (NAME, False, 0)
    edgesig("signers", "export", NAME, "mine.zip")
    assert "signer.json" in zipfile.ZipFile("mine.zip").namelist()
    assert (tmp_path / "mine.zip").stat().st_mode & 0o777 == 0o600
    assert "exists already" in edgesig("signers", "export", NAME, "mine.zip", code=2)
    edgesig("signers", "erase", NAME)
    assert "Nobody is enrolled" in edgesig("signers")
    assert "no signer called" in edgesig("signers", "unlock", NAME, code=2)


def test_the_audit_is_listed_exported_and_checked(edgesig, till, tmp_path):
    assert "@sale;=2" in edgesig("audit", "list", "--signer", NAME)
    sale = list(csv.DictReader(io.StringIO(edgesig("audit", "export"))))[1]
    assert (sale["signer"], sale["reference"], sale["amount"]) == (f"'{NAME}", "'@sale;=2", "-5.00")
    edgesig("audit", "export", "all.JSONL")
    lines = [json.loads(line) for line in (tmp_path / "all.JSONL").read_text().splitlines()]
    assert [line["signer"] for line in lines] == [NAME, NAME, "", ""]
    assert "is intact" in edgesig("audit", "verify")
    till.sql("UPDATE entry SET outcome = 'rejected' WHERE seq = 2")
    assert "entry 2 was edited" in edgesig("audit", "verify", code=1)


@pytest.mark.parametrize("text", ["=1", " +1", "-1+1", "\t@a"])
def test_no_cell_is_a_formula(text):
    assert spreadsheet_cell(text) == f"'{text}"


def test_a_receipt_is_fetched_by_its_transaction(edgesig, till, tmp_path):
    edgesig("audit", "receipt", "@sale;=2", "sale.PNG")
    assert (tmp_path / "sale.PNG").read_bytes().startswith(b"\x89PNG")
    assert "no accepted signature" in edgesig("audit", "receipt", "other", "a.svg", code=2)
    till.sign(NAME, till.fresh("ada"), reference="@sale;=2")
    refusal = edgesig("audit", "receipt", "@sale;=2", "a.svg", code=2)
    edgesig("audit", "receipt", refusal.partition("Name one: ")[2].split()[0], "a.svg")
    assert (tmp_path / "a.svg").read_text().startswith("<svg")


def test_a_backup_moves_signers_to_another_device(edgesig, tmp_path, monkeypatch):
    assert "give a passphrase" in edgesig("backup", "shop.backup", code=2)
    assert not list(tmp_path.iterdir())
    edgesig("backup", "shop.backup", stdin=f"{PASSPHRASE}\n")
    (tmp_path / "secret.txt").write_text(f"\ufeff{PASSPHRASE}\r\n\r\n")
    assert "not a file that" in edgesig("restore", "secret.txt", code=2)
    monkeypatch.setenv("EDGESIG_STATE_DIR", str(tmp_path / "other"))
    assert "added: 1" in edgesig("restore", "shop.backup", "--passphrase-file", "secret.txt")
    assert NAME in edgesig("signers")


def test_a_new_device_gets_the_key_and_gets_it_again_after_a_rotation(
    edgesig, state_dir, tmp_path, monkeypatch
):
    def on_new_device(*arguments, **how):
        with monkeypatch.context() as there:
            there.setenv("EDGESIG_STORE", f"sqlite://{state_dir}/store.db")
            there.setenv("EDGESIG_STATE_DIR", str(tmp_path / "new"))
            return edgesig(*arguments, **how)

    assert "no master key" in on_new_device("signers", code=3)
    assert "not a key" in on_new_device("keys", "import", code=2)
    for _ in range(2):
        stray = edgesig("keys", "generate")
        assert "does not open" in on_new_device("keys", "import", stdin=stray, code=2)
        key = edgesig("keys", "export")
        on_new_device("keys", "import", stdin=key)
        assert (tmp_path / "new" / "master.key").read_text() == key
        assert NAME in on_new_device("signers")
        edgesig("keys", "rotate")
        assert "wrong master key" in on_new_device("signers", code=3)
