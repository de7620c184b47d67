"""From the installer to an accepted signature, and what happens when things then go wrong."""

import json
import os
import re
import signal
import time
from pathlib import Path

import evdev
import pytest

from edgesig.service.config import SYSTEM_CONFIG, SYSTEM_STATE
from firmware_bridge.till.cable import Cable
from firmware_bridge.till.client import Till
from firmware_bridge.till.seal import read_key
from tests.rig.installed import (
    ACCEPT,
    FAULT,
    OPERATOR,
    READY,
    REJECT,
    SALE,
    START,
    Installed,
    install,
    journal,
    sh,
    unit,
)
from tests.rig.pens import VirtualPad
from tests.rig.pins import level, pull, wait_for

pytestmark = [pytest.mark.guest, pytest.mark.timeout(1200)]

TILL_KEY = SYSTEM_CONFIG.with_name("till.key")


@pytest.fixture(scope="module")
def installed(shared):
    with Cable() as cable:
        shop = Installed(shared, cable)
        shop.set_up()
        shop.enrol()
        with Till(cable.till_end, key=read_key(TILL_KEY), patience=300) as shop.till:
            yield shop
        shop.pen.close()
    sh("systemctl", "stop", "edgesig")


@pytest.fixture
def shop(installed, monkeypatch):
    monkeypatch.delenv("EDGESIG_STATE_DIR")
    wait_for(lambda: installed.state() == "idle", "the service")
    return installed


def signal_in_mid_pulse(number):
    os.kill(int(unit("MainPID")), number)
    seconds = wait_for(lambda: not level(ACCEPT), "the accept line to go off")
    print(f"the accept line went off {seconds:.1f} s after {number.name}")


def test_a_real_signature_is_accepted_and_another_writers_is_rejected(shop):
    shop.accept("genuine")
    assert shop.sell("impostor", next(shop.ben)) == "rejected"
    wait_for(lambda: level(REJECT), "the reject line")
    assert not level(ACCEPT)


def test_the_service_is_confined(shop):
    assert Path("/proc", unit("MainPID"), "stat").owner() == "edgesig"
    report = sh("systemd-analyze", "security", "edgesig").stdout
    exposure = float(re.search(r"Overall exposure level.*: (\d+\.\d)", report)[1])
    print(f"exposure {exposure}")
    assert exposure <= 2.0
    with evdev.UInput({evdev.ecodes.EV_KEY: range(1, 120)}, name="keyboard") as keyboard:
        sh("udevadm", "settle")
        assert Path(keyboard.device.path).group() == "input"
    assert Path(shop.pen.node).group() == "edgesig"


def test_operators_get_the_socket_and_nothing_else(shop):
    for path in (SYSTEM_CONFIG, TILL_KEY, SYSTEM_STATE, shop.pen.node):
        assert sh(*OPERATOR, "test", "-r", path, check=False).returncode == 1, path
    outsider = sh("runuser", "-u", "nobody", "--", "edgesig", "status", check=False)
    assert (outsider.returncode, "only to operators" in outsider.stderr) == (3, True)


def test_an_unplugged_pad_is_a_fault_until_it_returns_under_another_node(shop):
    def cpu_seconds():
        return int(unit("CPUUsageNSec")) / 1e9

    sale, node, seen = shop.ask("unplugged"), shop.pen.node, len(journal())
    shop.pen.close()
    assert sale.result().outcome == "fault"
    wait_for(lambda: level(FAULT) and level(REJECT), "the fault and reject lines")
    before = cpu_seconds()
    time.sleep(3)
    assert cpu_seconds() - before < 1.5  # Spinning would take all three.
    for attempt in range(6):  # More than would lock a signer out.
        assert shop.till.verify("ada", id=f"no pad {attempt}").outcome == "fault"
    assert journal()[seen:].count("WARNING pad:") == 1
    with evdev.UInput(name="takes the old node"):
        shop.pen = VirtualPad()
    assert shop.pen.node != node
    wait_for(lambda: shop.state() == "idle", "the pad")
    shop.accept("returned")
    assert not level(FAULT)


def test_a_till_with_only_dry_contacts_gets_an_approval(shop):
    for _ in range(2):
        pull(START, "down")
        wait_for(lambda: level(READY), "the ready line")
        pull(START, "up")
        assert not level(ACCEPT)
        shop.write(next(shop.ada))
        wait_for(lambda: level(ACCEPT) or level(REJECT), "a verdict")
        if level(ACCEPT):
            break
    assert (level(ACCEPT), level(REJECT), level(READY)) == (1, 0, 0)


def test_sigkill_in_mid_pulse_with_a_configuration_since_broken(shop):
    id, good = shop.accept("killed"), SYSTEM_CONFIG.read_text()
    SYSTEM_CONFIG.write_text(good.replace("pulse =", "pluse ="))  # So no restart clears the line.
    signal_in_mid_pulse(signal.SIGKILL)
    wait_for(lambda: unit("ActiveState") == "failed", "the restart to fail")
    assert "unknown option 'pluse' in [gpio]" in journal()
    SYSTEM_CONFIG.write_text(good)
    sh("systemctl", "start", "edgesig")
    repeat = shop.till.verify("ada", id=id, **SALE)
    assert (repeat.outcome, repeat.repeated, level(ACCEPT)) == ("accepted", True, 0)


def test_the_watchdog_restarts_a_daemon_that_hangs_in_mid_pulse(shop):
    assert unit("WatchdogUSec") == "15s"
    shop.accept("hung")
    hung = unit("MainPID")
    assert unit("WatchdogUSec") == "1.500000s"
    signal_in_mid_pulse(signal.SIGSTOP)
    wait_for(lambda: shop.state() == "idle", "the restart")
    assert "Watchdog timeout" in journal()
    assert (unit("MainPID") != hung, unit("WatchdogUSec")) == (True, "15s")


@pytest.mark.endurance
def test_sigterm_in_mid_pulse_and_an_upgrade_keep_everything(shop):
    id = shop.accept("stopped")
    kept = {
        path: path.read_bytes() for path in (SYSTEM_CONFIG, TILL_KEY, SYSTEM_STATE / "master.key")
    }
    signal_in_mid_pulse(signal.SIGTERM)
    wait_for(lambda: unit("ActiveState") == "inactive", "a clean stop")
    (boot := Path("/boot/firmware/config.txt")).parent.mkdir(parents=True, exist_ok=True)
    boot.write_text("dtoverlay=vc4-kms-v3d\n[cm4]")
    install("--strict-gpiod")
    assert boot.read_text().endswith("[cm4]\n[all]\ndtoverlay=\ndtparam=strict_gpiod\n")
    assert {path: path.read_bytes() for path in kept} == kept
    assert shop.till.query(id).outcome == "accepted"
    report = json.loads(sh("edgesig", "doctor", "--json").stdout)
    assert {"check": "permissions", "status": "ok", "text": "checked as edgesig"} in report[
        "checks"
    ]
