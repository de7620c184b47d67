"""Which pads are attached. It reads sysfs alone, so it also finds those that may not be opened."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from firmware_bridge.devices import DeviceError
from firmware_bridge.pads import codes
from firmware_bridge.pads.decoder import POSITION_AXES

Kind: TypeAlias = Literal["pen", "touchscreen", "touchpad"]

ROOT = Path("/")
BEST_FIRST: tuple[Kind, ...] = ("pen", "touchscreen", "touchpad")
AUTOMATIC = BEST_FIRST[:2]  # Grabbing a laptop's touchpad unasked would take its mouse away.
BTN_STYLUS = 0x14B
WACOM, TOPAZ = "056a", "06a8"


class Candidate(NamedTuple):
    node: str  # /dev/input/eventN, which changes from one plugging to the next.
    name: str
    usb_id: str
    kind: Kind


def list_pads() -> list[Candidate]:
    """Every input device that can take ink, pens first."""
    pads = []
    for entry in sorted((ROOT / "sys/class/input").glob("event*")):
        facts = _uevent(entry / "device")
        bits = (_bits(facts.get(name, "0")) for name in ("KEY", "ABS", "PROP"))
        if kind := kind_of(*bits):
            _, vendor, product, _ = facts["PRODUCT"].split("/")
            node, name = ROOT / "dev/input" / entry.name, facts.get("NAME", "").strip('"')
            pads.append(Candidate(str(node), name, f"{vendor:0>4}:{product:0>4}", kind))
    return sorted(pads, key=lambda pad: BEST_FIRST.index(pad.kind))


def kind_of(keys: set[int], axes: set[int], properties: set[int]) -> Kind | None:
    if not any(axes.issuperset(pair) for pair in POSITION_AXES):
        return None
    if BTN_STYLUS in keys:  # Without a tip, this is the node of a tablet's buttons.
        return "pen" if codes.BTN_TOUCH in keys else None
    if codes.BTN_TOOL_PEN in keys and codes.ABS_MT_POSITION_X not in axes:
        return "touchscreen" if codes.BTN_LEFT in keys else "pen"
    if codes.BTN_TOOL_FINGER in keys and codes.INPUT_PROP_DIRECT not in properties:
        return "touchpad"
    touches = keys & {codes.BTN_TOUCH, codes.BTN_LEFT} or codes.ABS_MT_POSITION_X in axes
    return "touchscreen" if touches else None


def find_pad(device: str | None, kinds: Sequence[Kind] = AUTOMATIC) -> Candidate:
    """The pad that `device` names, or without one, the only pad of the best of `kinds`."""
    pads = list_pads()
    found = _best_matches(pads, device) if device else _best([p for p in pads if p.kind in kinds])
    if len(found) == 1:
        return found[0]
    choices = "; ".join(f"{identity(pad)!r} ({pad.kind})" for pad in found or pads)
    if found:
        raise DeviceError(f"several pads fit: set `device` under [pad] to one of {choices}")
    problem = f"the pad {device!r} is not attached" if device else "no pad is attached"
    others = [f"There is {choices}"] if pads else []
    fix = "plug it in, or set `device` under [pad]"
    raise DeviceError(". ".join([f"{problem}: {fix}", *others, *unsupported_pads()]))


def identity(pad: Candidate) -> str:
    """The most lasting value of `device` that means this pad and no other."""

    def links(folder: str) -> list[str]:
        return sorted(map(str, (ROOT / "dev/input" / folder).glob("*")))

    usb_id = [] if pad.usb_id == "0000:0000" else [pad.usb_id]
    pads = list_pads()
    for name in (*links("by-id"), *usb_id, pad.name, *links("by-path")):
        if name and _best_matches(pads, name) == [pad]:
            return name
    return pad.node


def unsupported_pads() -> list[str]:
    """A sentence for each USB signature pad that has no kernel input driver."""
    sentences = []
    for entry in sorted((ROOT / "sys/bus/usb/devices").glob("*")):
        facts = _uevent(entry)
        if facts.get("DEVTYPE") != "usb_device":
            continue
        vendor, product, _ = (part.zfill(4) for part in facts["PRODUCT"].split("/"))
        if vendor == WACOM and product.startswith("00a"):
            sentences.append(
                f"The Wacom STU pad {vendor}:{product} is not an evdev device, as Linux has no "
                "driver for it: use a pen tablet, a touchscreen or a serial Topaz pad"
            )
        elif vendor == TOPAZ and not any(entry.glob("*/tty*")):
            sentences.append(
                f"The Topaz HID pad {vendor}:{product} is not an evdev device, as Linux has no "
                'driver for it: use a serial Topaz model, with kind = "topaz"'
            )
    return sentences


def _best_matches(pads: list[Candidate], device: str) -> list[Candidate]:
    if device.startswith("/"):
        return [pad for pad in pads if Path(pad.node).resolve() == Path(device).resolve()]
    wanted = device.strip().casefold()
    return _best([pad for pad in pads if wanted in (pad.usb_id, pad.name.strip().casefold())])


def _best(pads: list[Candidate]) -> list[Candidate]:
    """A tablet's pen and finger nodes share their ids, and the pen is the one to sign with."""
    return [pad for pad in pads if pad.kind == pads[0].kind]


def _uevent(folder: Path) -> dict[str, str]:
    try:
        lines = (folder / "uevent").read_text("utf-8", "replace").splitlines()
    except OSError:  # Unplugged since it was listed.
        return {}
    return dict(line.split("=", 1) for line in lines if "=" in line)


def _bits(words: str) -> set[int]:
    """The kernel prints a bitmap as unpadded longs in hex, the highest first."""
    number = int("".join(word.zfill(2 * struct.calcsize("l")) for word in words.split()), 16)
    return {bit for bit in range(number.bit_length()) if number >> bit & 1}
