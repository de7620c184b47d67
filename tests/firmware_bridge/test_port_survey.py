import random
import struct

import pytest

from firmware_bridge import port_survey
from firmware_bridge.port_survey import list_ports, recognise


def witmotion(kind):
    frame = struct.pack("<BB4h", 0x55, kind, 0, 0, 2048, 0)
    return frame + bytes([sum(frame) & 0xFF])


def bno085(index):
    body = struct.pack("<B6h3x", index, 0, 0, 0, 0, 0, 1000)
    return b"\xaa\xaa" + body + bytes([sum(body) & 0xFF])


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        ((witmotion(0x51) + witmotion(0x52)) * 9, ("witmotion", "g")),
        (b"".join(map(bno085, range(9))), ("bno085", "g")),
        (b"0.02,0.01,0.99,1,2,3\n" * 9, ("csv", "g")),
        (b"20\t10\t990\r\n" * 9, ("csv", "mg")),
        (b"21.5,40,3\n" * 9, None),  # A weather station.
        (random.Random(0).randbytes(30_000), None),
        (b"", None),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else str(value),
)
def test_an_imu_is_known_by_what_it_sends(heard, expected):
    imu = recognise(heard, "port", 115200)
    assert (imu and (imu.kind, imu.accel_unit)) == expected


def test_twin_adapters_that_share_an_id_are_both_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(port_survey, "LINKS", tmp_path)
    for link, node in [("by-id/twin", "usb1"), ("by-path/a", "usb0"), ("by-path/b", "usb1")]:
        (tmp_path / link).parent.mkdir(exist_ok=True)
        (tmp_path / link).symlink_to(tmp_path / node)
    assert list_ports() == [str(tmp_path / "by-id/twin"), str(tmp_path / "by-path/a")]
