import json
import os

import pytest

from edgesig.cli.main import run
from edgesig.service.web.tokens import Role, Tokens


@pytest.fixture
def token(capsys):
    def show(*arguments):
        assert run(["token", *arguments]) == 0
        return capsys.readouterr().out.strip()

    return show


def test_each_role_has_its_own_lasting_token(token, state_dir):
    shown = {role: token(role) for role in Role}
    assert len(set(shown.values())) == len(Role)
    assert json.loads(token("till", "--json")) == {"role": "till", "token": shown["till"]}
    assert all(Tokens(state_dir).role_of(shown[role]) is role for role in Role)


def test_no_two_devices_share_a_token(token, tmp_path):
    assert Tokens(tmp_path).role_of(token("operator")) is None


def test_a_new_token_ends_the_old_one_and_no_other(token, state_dir):
    tokens = Tokens(state_dir)
    old, other = token("till"), token("operator")
    new = token("till", "--new")
    assert [tokens.role_of(t) for t in (old, new, other)] == [None, Role.TILL, Role.OPERATOR]


def test_the_launcher_follows_a_new_kiosk_token_and_all_is_private(token, state_dir, tmp_path):
    config = tmp_path / "edgesig.toml"
    config.write_text("[web]\nport = 9000\n")
    new = token("kiosk", "--new", "--config", str(config))
    folder = state_dir / "tokens"
    assert f"http://127.0.0.1:9000/#{new}" in (folder / "kiosk.html").read_text()
    assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir()))


def test_an_emptied_file_lets_nobody_in(state_dir):
    tokens = Tokens(state_dir)
    (tokens.folder / "operator").write_text("")
    (tokens.folder / "till").unlink()
    assert tokens.role_of("") is None


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_what_root_makes_belongs_to_the_service(token, state_dir):
    os.chown(state_dir, 4321, 4321)
    token("till", "--new")
    assert {path.stat().st_uid for path in state_dir.rglob("*")} == {4321}
