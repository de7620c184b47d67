"""Kills, failing disks, corrupt files, absurd input and long use. CI runs the short versions."""

import os
import random
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from edgesig.errors import FaultError
from edgesig.matching.onnx_model import MODELS
from edgesig.matching.verifier import Verifier
from edgesig.store import backup_file
from tests.long_run import IS_LONG
from tests.store.tills import PASSPHRASE, Till, ink

pytestmark = pytest.mark.endurance

MEMORY_CAP = 400 << 20


def run_module(name, *arguments, unshare=None):
    """`unshare` gives it mounts or a network of its own."""
    prefix = ["unshare", "--map-root-user", unshare] if unshare else []
    if prefix and (not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip("this user cannot make namespaces")
    done = subprocess.run(
        [*prefix, sys.executable, "-m", f"tests.store.{name}", *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    print(done.stdout)
    assert done.returncode == 0, done.stderr


def test_no_kill_loses_an_acknowledged_record_or_leaves_half_an_enrolment(engine, url, state_dir):
    long = 500 if engine == "sqlite" else 100
    run_module("kills", long if IS_LONG else 8, state_dir, url)


def test_memory_and_descriptors_do_not_grow():
    run_module("soak", 20_000 if IS_LONG else 300)


def test_a_full_and_a_read_only_disk(tmp_path):
    run_module("scenarios", "failing_disk", tmp_path, unshare="--mount")


def test_the_daemon_opens_no_connection_and_writes_nothing_while_idle():
    run_module("scenarios", "quiet_daemon", unshare="--net")


def test_input_past_the_limits_is_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(1 << 36)
    (tmp_path / "points.csv").write_text("t,x,y\n" + "1,1,1\n" * 5_000_000)
    (tmp_path / "values.json").write_text("[" + "[]," * 10_000_000 + "[]]")
    Image.new("1", (12_000, 12_000)).save(tmp_path / "pixels.png")
    (tmp_path / "frame").write_bytes(backup_file.MAGIC + b"\x01" * 17 + b"\xff" * 100)
    commands = [["verify", "ada", name] for name in ("huge.json", "values.json", "pixels.png")]
    commands += [["verify", "ada", "points.csv"], ["restore", "frame"], ["restore", "huge.json"]]
    for command in commands if IS_LONG else commands[::2]:
        done = subprocess.run(
            [sys.executable, "-m", "edgesig", *command],
            input=PASSPHRASE,
            capture_output=True,
            text=True,
            cwd=tmp_path,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
        )
        print(*command, "->", done.stderr.strip())
        assert done.returncode == 2 and "Memory" not in done.stderr


def test_a_corrupt_database_never_accepts_a_forgery_a_replay_or_a_locked_signer(tmp_path):
    till = Till(tmp_path, "")
    for name in ("ada", "ben"):
        till.enrol(name)
    till.sign("ada", ink("ada", 5))
    till.forge("ada", id="7")
    till.forge("ben", 5)
    till.store.close()
    path, chance = tmp_path / "store.db", random.Random(0)
    whole, faults = path.read_bytes(), 0
    used = [place for place, byte in enumerate(whole) if byte]
    rounds = 1000 if IS_LONG else 30
    for _ in range(rounds):
        start = chance.choice([chance.choice(used), chance.randrange(0, len(whole), 4096)])
        start += chance.randrange(12)
        noise = chance.choice([chance.randbytes, bytes])(chance.choice([1, 1, 8, 512, 4096]))
        rest = whole[start + len(noise) :] if chance.random() < 0.9 else b""
        for old in (*tmp_path.glob("store.db*"), *tmp_path.glob("void-*")):
            old.unlink()
        path.write_bytes(whole[:start] + noise + rest)
        till = None
        try:
            till = Till(tmp_path, "")
            outcomes = [till.sign("ada", ink("ada", n)) for n in (0, 5)]
            outcomes += [*till.forge("ada", id="7"), till.sign("ben", ink("ben", 6))]
            assert "accepted" not in outcomes
            till.problems()
        except FaultError:
            faults += 1
        finally:
            if till:
                till.store.close()
    print(f"{rounds} corruptions: {faults} gave a fault or a refusal to open, none an accept")
    assert faults


@pytest.mark.parametrize("damage", ["missing", "cut short", "one byte"])
def test_a_corrupt_model_is_a_refusal_to_start(tmp_path, damage):
    models = shutil.copytree(MODELS, tmp_path / "models")
    for path in models.glob("*.onnx"):
        whole = path.read_bytes()
        half = len(whole) // 2
        path.unlink()
        if damage != "missing":
            rest = bytes([whole[half] ^ 64]) + whole[half + 1 :]
            path.write_bytes(whole[:half] + rest * (damage == "one byte"))
        with pytest.raises(FaultError, match=path.stem):
            Verifier(models=models)
        path.write_bytes(whole)
    assert Verifier(models=models).version == Verifier().version
