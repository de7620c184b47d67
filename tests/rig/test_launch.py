"""Start the rig's emulators from an ordinary test run. tests/rig/setup prepares them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.long_run import IS_LONG

ROOT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgesig-rig"
PATIENCE = 1500

pytestmark = pytest.mark.timeout(PATIENCE + 60)


@pytest.fixture
def rig(shared):
    return shared / "rig"


def run(command, **variables):
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.endurance
def test_the_guest_tests_pass_on_a_real_kernel_under_systemd(rig):
    if not (CACHE / "vm-packages/ready").exists():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("the rig is not set up: run tests/rig/setup as root")
    # The pen plays in real time, so other tests must not take the guest's core.
    vm = ["nice", "-n", "-15", rig / "vm", "run", "--systemd", "--timeout", str(PATIENCE), "--"]
    plugins = ["-p", "pytest_asyncio.plugin", "-p", "pytest_timeout", "-p", "no:cacheprovider"]
    marks = "guest" if IS_LONG else "guest and not endurance"
    report = run(
        [*vm, sys.executable, "-m", "pytest", *plugins, "-vsx", "-m", marks, "tests/rig"],
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        EDGESIG_SHARED=str(rig.parent),
        PIP_FIND_LINKS=str(CACHE / "vm-packages"),
    )
    print(report)
    assert "test_service.py" in report
    assert "skipped" not in report.splitlines()[-1]


def test_the_demo_gives_the_same_verdicts_on_arm(rig):
    if not (CACHE / "arm64-packages/ready").exists():
        pytest.skip("the ARM Python is not set up: run `tests/rig/setup arm64` as root")
    demo = ["-m", "edgesig", "demo", "--json"]
    arm = [rig / "arm64", "run", "--", "python"]
    packages = {"PYTHONPATH": str(CACHE / "arm64-packages")}
    assert run([*arm, "-c", "import os; print(os.uname().machine)"]) == "aarch64\n"
    here, there = json.loads(run([sys.executable, *demo])), run([*arm, *demo], **packages)
    assert json.loads(there) == here
    assert {"accepted", "rejected"} <= {sale["outcome"] for sale in here["sales"]}
