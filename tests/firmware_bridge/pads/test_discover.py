import json

import pytest

from firmware_bridge.devices import DeviceError
from firmware_bridge.pads import discover
from firmware_bridge.pads.discover import find_pad, identity, kind_of, list_pads, unsupported_pads

PEN = "PROP=1\nKEY=1c03 0 0 0 0 0\nABS=1000003"
SCREEN = "PROP=2\nKEY=400 0 0 0 0 0\nABS=260800000000003"
TOUCHPAD = "PROP=5\nKEY=e520 10000 0 0 0 0\nABS=660800011000003"
TABLET_BUTTONS = "PROP=0\nKEY=800 630000 0 0 0 0\nABS=3"
KEYBOARD = "PROP=0\nKEY=1000000000007 ff9f207ac14057ff febeffdfffefffff fffffffffffffffe"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(discover, "ROOT", tmp_path)
    return tmp_path


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def attach(number, name, ids, abilities, link=None):
    facts = f'PRODUCT=3/{ids}/100\nNAME="{name}"\n{abilities}\n'
    write(discover.ROOT / f"sys/class/input/event{number}/device/uevent", facts)
    write(node := discover.ROOT / f"dev/input/event{number}", "")
    if link:
        (node.parent / link).parent.mkdir(exist_ok=True)
        (node.parent / link).symlink_to(f"../{node.name}")


def test_the_pen_is_chosen_over_everything_else():
    attach(0, "Keyboard", "1/1", KEYBOARD)
    attach(1, "Screen", "0/0", SCREEN)
    attach(2, "Wacom Finger", "56a/d1", TOUCHPAD)
    attach(3, "Wacom Pad", "56a/d1", TABLET_BUTTONS)
    attach(4, "Wacom Pen", "56a/d1", PEN)
    assert [(pad.name, pad.kind, identity(pad)) for pad in list_pads()] == [
        ("Wacom Pen", "pen", "056a:00d1"),
        ("Screen", "touchscreen", "Screen"),
        ("Wacom Finger", "touchpad", "Wacom Finger"),
    ]
    assert find_pad(None).name == find_pad("056A:00D1").name == "Wacom Pen"
    assert find_pad("wacom finger").kind == "touchpad"


def test_a_touchpad_is_never_taken_unasked():
    attach(0, "Touchpad", "2/7", TOUCHPAD)
    with pytest.raises(DeviceError, match=r"no pad is attached.*There is '0002:0007' \(touchpad"):
        find_pad(None)


def test_twins_are_told_apart_by_their_links_and_never_guessed(root):
    attach(0, "Pen", "56a/d1", PEN, "by-id/usb-pen-event-mouse")
    attach(1, "Pen", "56a/d1", PEN, "by-path/usb-0:1.2-event-mouse")
    for device in (None, "056a:00d1"):
        with pytest.raises(DeviceError, match=r"several pads fit.*by-id/usb-pen.*by-path/usb-0"):
            find_pad(device)
    assert find_pad(str(root / "dev/input/by-path/usb-0:1.2-event-mouse")).node.endswith("event1")


def test_usb_pads_without_a_driver_are_named(root):
    for port, ids in enumerate(["56a/a8", "6a8/43", "56a/d1", "46d/a8"]):
        write(root / f"sys/bus/usb/devices/1-{port}/uevent", f"DEVTYPE=usb_device\nPRODUCT={ids}/1")
    stu, topaz = unsupported_pads()
    assert "Wacom STU pad 056a:00a8 is not an evdev device" in stu
    assert "Topaz HID pad 06a8:0043" in topaz
    with pytest.raises(DeviceError, match="Wacom STU"):
        find_pad(None)


def test_every_recorded_device_is_of_the_right_kind(shared):
    folder = shared / "data/evdev"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        lines = (folder / (expected["description_file"] or name)).read_text("utf-8").splitlines()
        bitmaps = []
        for prefix in ("B: 01", "B: 03", "P:"):
            rows = (line.removeprefix(prefix) for line in lines if line.startswith(prefix))
            data = bytes.fromhex("".join(rows))
            bitmaps.append({n for n in range(8 * len(data)) if data[n // 8] >> n % 8 & 1})
        kind = "pen" if name.startswith("pen") else "touchscreen"
        assert kind_of(*bitmaps) == ("touchpad" if "bamboo" in name else kind), name
