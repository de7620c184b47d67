"""The installed service in the guest, with a pen, a till and real signatures to try it with."""

import os
import subprocess
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from edgesig.service.client import Client, NoDaemonError
from edgesig.service.config import SYSTEM_CONFIG
from firmware_bridge.devices import PenSample
from firmware_bridge.simulators.encoder import fitted
from tests.long_run import IS_LONG
from tests.rig.pens import VirtualPad
from tests.rig.pins import level, pull, wait_for

ACCEPT, REJECT, READY, FAULT, START, DONE = 17, 27, 22, 23, 5, 6
INSTALLER = Path(__file__).parents[2] / "systemd/install.sh"
OPERATOR = ["runuser", "-u", "nobody", "-g", "edgesig-operators", "--"]
SALE = {"amount": "9.50", "deadline": 600}
# The pulse is far longer than any in use, so that a slow guest cannot miss it.
LINES = f"""\
ready = {READY}
fault = {FAULT}
pulse = 30
start = {START}
done = {DONE}
shortlist = ["ada"]
sources = ["gpio", "serial"]

[capture]
quiet_seconds = 3
"""
# What only the rig needs: the till's cable is a pseudo-terminal, and emulation is slow.
DROP_IN = "[Service]\nDeviceAllow=char-pts rw\nTimeoutSec=600\n"


def sh(*command, check=True, **variables):
    """Run a command as someone at the installed machine would."""
    environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/root"} | variables
    done = subprocess.run(command, cwd="/", env=environment, capture_output=True, text=True)
    assert not (check and done.returncode), done.stdout + done.stderr + journal()
    return done


def journal():
    return sh("journalctl", "--output=cat", "--unit=edgesig", check=False).stdout


def unit(name):
    return sh("systemctl", "show", "--value", f"--property={name}", "edgesig").stdout.strip()


def install(*options):
    wheels = os.environ["PIP_FIND_LINKS"]
    offline = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels}
    if IS_LONG:
        offline["PIP_COMPILE"] = "0"  # Compiling every module of SciPy would take minutes here.
    else:
        offline["PIP_NO_BUILD_ISOLATION"] = "0"  # To pip, 0 means no isolation.
    return sh(INSTALLER, *options, **offline).stdout


def genuine(shared, writer):
    """A writer's real signatures, which no model was trained on, as pen samples.

    Read without NumPy: the guest's tests inherit the host's BLAS settings, but not its CPU.
    """
    with zipfile.ZipFile(shared / "data/signatures/svc2004_task2_odd.zip") as archive:
        names = sorted(name for name in archive.namelist() if "/genuine/" in name)
        folder = sorted({name.rpartition("/")[0] for name in names})[writer]
        for name in (name for name in names if name.startswith(f"{folder}/")):
            rows = [[*map(int, line.split())] for line in archive.read(name).splitlines()[1:]]
            samples, t = [], 0
            for (x, y, ms, _, _, _, pressure), after in zip(rows, [*rows[1:], None], strict=True):
                t = max(t, (ms - rows[0][2]) / 1000)
                samples.append(PenSample(t, x, -y, True, pressure / 1024))
                if after is None or not after[3]:  # Button 0 starts a stroke.
                    samples.append(samples[-1]._replace(contact=False, pressure=0.0))
            yield fitted(samples)


class Installed:
    def __init__(self, shared, cable):
        self.cable = cable
        self.pen = VirtualPad()
        # A steady writer: this tests the wiring, and emulation adds jitter of its own.
        self.ada, self.ben = genuine(shared, 15), genuine(shared, 1)
        self.background = ThreadPoolExecutor(1)
        self.till = None

    def set_up(self):
        """Follow docs/install.md."""
        Path("/etc/systemd/system/edgesig.service.d").mkdir(parents=True)
        Path("/etc/systemd/system/edgesig.service.d/rig.conf").write_text(DROP_IN)
        if not IS_LONG:  # The guest takes minutes to make the environment and its libraries.
            venv = f"{os.environ['PIP_FIND_LINKS']}/venv"
            sh("mount", "--bind", "--mkdir", venv, "/opt/edgesig")
        print(install())
        sh("chown", "root:dialout", self.cable.daemon_end)
        sh("chmod", "660", self.cable.daemon_end)
        wires = [
            "--till",
            self.cable.daemon_end,
            "--key",
            f"--accept={ACCEPT}",
            f"--reject={REJECT}",
        ]
        sh("edgesig", "setup", *wires)
        with SYSTEM_CONFIG.open("a") as config:
            config.write(LINES)
        sh("systemctl", "restart", "edgesig")

    def enrol(self):
        command = [*OPERATOR, "/usr/local/bin/edgesig", "enroll", "ada"]
        environment = {"PATH": "/usr/sbin:/usr/bin"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, cwd="/", env=environment, **pipes) as enrolment:
            for line in enrolment.stdout:
                print(line, end="")
                if "sign on the pad" in line:
                    self.write(next(self.ada))
        assert enrolment.returncode == 0, journal()

    def write(self, ink):
        self.pen.play(ink)
        pull(DONE, "down")
        time.sleep(0.2)
        pull(DONE, "up")

    def ask(self, id, on_again=print):
        """Start a sale at the till, and return its future once the pad is waiting."""
        sale = self.background.submit(self.till.verify, "ada", id=id, on_again=on_again, **SALE)
        wait_for(lambda: level(READY) or sale.done(), "the ready line")
        assert not sale.done(), (sale.result(), journal())
        assert (level(ACCEPT), level(REJECT)) == (0, 0)
        return sale

    def sell(self, id, ink):
        sale = self.ask(id, lambda reason: self.write(ink))  # A stalled guest can drop events.
        self.write(ink)
        return sale.result().outcome

    def accept(self, name):
        """Leave the accept line on, and return the sale's id.

        As at a till, ada may try twice: a stall of the guest distorts her rhythm.
        """
        for id in (name, f"{name}, again"):
            if self.sell(id, next(self.ada)) == "accepted":
                assert (level(ACCEPT), level(REJECT)) == (1, 0)
                return id
        raise AssertionError("ada was refused twice\n" + journal())

    def state(self):
        try:
            return Client(SYSTEM_CONFIG).ask("status")["state"]
        except NoDaemonError:
            return "stopped"
