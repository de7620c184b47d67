"""The package as users get it: outside the checkout, and without the lab's libraries."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_install_runs_the_demo_and_verifies_real_files(source, shared, tmp_path):
    def run(*command, code=0):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    pip = [sys.executable, "-m", "pip"]
    python, edgesig = tmp_path / "venv/bin/python", tmp_path / "venv/bin/edgesig"
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", ROOT)
        (package,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(*pip, "--python", python, "install", "--no-compile", package)
    run(python, "-c", "import torch", code=1)

    sales = json.loads(run(edgesig, "demo", "--json"))["sales"]
    assert {"accepted", "rejected", "locked"} <= {sale["outcome"] for sale in sales}

    with zipfile.ZipFile(shared / "data/signatures/svc2004_task2_odd.zip") as archive:
        archive.extractall(tmp_path / "real")
    writer, other = (sorted(w.glob("genuine/*")) for w in sorted(tmp_path.glob("real/*"))[:2])
    run(edgesig, "enroll", "first", *writer[:5])
    assert run(edgesig, "verify", "first", writer[5]) == "accepted\n"
    assert run(edgesig, "verify", "first", other[0], code=1) == "rejected\n"
