from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesig.errors import InputError
from edgesig.service import config as module
from edgesig.service.config import Config, load_config
from edgesig.service.strict_toml import read_toml

CLEAN = """\
shadow = true
[pad]
kind = "none"
[capture]
quiet_seconds = 1.5
[matching]
strictness = "strict"
[gpio]
accept = { pin = 5, active = "low" }
start = 22
shortlist = ["Zoë; the Boss", "1,5"]
"""


def load(folder, text):
    path = folder / "edgesig.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(path)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n  \n"),
        CLEAN.replace(" = ", "\t=\t"),
        CLEAN.replace("\n", ";\n"),
        CLEAN.replace("1.5", "1,5"),
        "Settings for lane 2\n" + CLEAN,
        "\r\nEdgesig, front desk \r\n" + CLEAN,
        CLEAN.upper().replace("ZOË; THE BOSS", "Zoë; the Boss"),
    ],
)
def test_a_file_reads_however_it_was_saved(tmp_path, saved):
    config = load(tmp_path, saved)
    assert config.shadow is True
    assert (config.pad.kind, config.capture.quiet_seconds) == ("none", 1.5)
    assert config.matching.strictness == "strict"
    assert config.gpio.outputs["accept"].active == "low"
    assert config.gpio.shortlist == ("Zoë; the Boss", "1,5")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[capture]\nquiet_secnds = 1", r"'quiet_secnds' in \[capture\].*'quiet_seconds'"),
        ("[gpoi]\naccept = 17", "'gpoi'.*'gpio'"),
        ("[gpio]\naccept = { pin = 17, activ = 'low' }", r"'activ' in \[gpio.accept\]"),
        ("[capture]\nquiet_seconds = -1", "capture.quiet_seconds"),
        ("[capture]\nquiet_seconds = nan", "capture.quiet_seconds"),
        ("[capture]\nquiet_seconds = 1,500", "line 2"),
        ("[matching]\nstrictness = 'hard'", "lenient, standard, strict"),
        ("shadow = true\nSHADOW = false", "twice"),
        ("shadow true\n", "line 1"),
        ("shadow: yes\n", "line 1"),
        ("shadow\n", "line 1"),
        ("Shadow on\n", "line 1"),
        ("state_dir = 3", "path"),
        ("[pad]\nkind = 'browser'", r"\[web\]"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        pytest.param("#" * 2_000_000, "limit", id="huge"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, named):
    with pytest.raises(InputError, match=named):
        load(tmp_path, text)


def test_paths_start_from_the_file_and_the_environment_wins(tmp_path, monkeypatch, state_dir):
    text = "state_dir = 'state'\nsocket = 'run/s.sock'"
    assert load(tmp_path, text).socket_path == state_dir / "edgesig.sock"
    monkeypatch.delenv("EDGESIG_STATE_DIR")
    config = load(tmp_path, text)
    assert (config.state_dir, config.socket_path) == (tmp_path / "state", tmp_path / "run/s.sock")


def test_the_installed_service_is_used_unless_a_state_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "SYSTEM_CONFIG", tmp_path / "edgesig.toml")
    module.SYSTEM_CONFIG.write_text("shadow = true")
    assert not load_config().shadow
    monkeypatch.delenv("EDGESIG_STATE_DIR")
    assert (load_config().shadow, load_config().state_dir) == (True, Path("/var/lib/edgesig"))
    module.SYSTEM_CONFIG.unlink()
    with pytest.raises(InputError, match="cannot read"):
        load_config()


@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text("[]{}=\"',;.#\n\0 aE1-", max_size=8))
def test_any_edit_reads_or_is_bad_input(tmp_path_factory, at, cut, typed):
    path = tmp_path_factory.getbasetemp() / "edited.toml"
    path.write_text(CLEAN[:at] + typed + CLEAN[at + cut :])
    with suppress(InputError):
        assert isinstance(read_toml(path, Config), Config)
