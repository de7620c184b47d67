import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.imus import bno085, witmotion
from firmware_bridge.imus.open import parser_for
from firmware_bridge.imus.settings import ImuSettings
from tests.firmware_bridge.imus.sensors import SENSORS, number


def read(kind, data, size=7, **settings):
    parser = parser_for(ImuSettings(kind=kind, port="", **settings))
    return [r for at in range(0, len(data), size) for r in parser.feed(data[at : at + size])]


@pytest.fixture
def sample(shared):
    expected = json.loads((shared / "data/imu/expected.json").read_text())
    return lambda name: ((shared / "data/imu" / name).read_bytes(), expected[name])


@pytest.mark.parametrize("name", ["hwt905-cycle", "four-frames", "wt901ble-0x61"])
def test_real_witmotion_bytes(sample, name):
    data, expected = sample(f"witmotion-{name}.bin")
    frames = witmotion.framer().feed(data)
    assert [offset for offset, _ in frames] == [frame["offset"] for frame in expected["frames"]]
    for (_, frame), right in zip(frames, expected["frames"], strict=True):
        if "raw" in right:
            assert (hex(frame[1]), list(struct.unpack("<2x4hx", frame))) == (
                right["type"],
                right["raw"],
            )
    values = [v for f in expected["frames"] for v in f.get("accel_g", []) + f.get("gyro_dps", [])]
    readings = read("witmotion", data, size=1)
    assert [v for reading in readings for v in reading.values] == pytest.approx(values, abs=1e-4)


def test_the_bno085_datasheet_example(sample):
    data, expected = sample("bno08x-rvc-datasheet.bin")
    (right,), (reading,) = expected["frames"], read("bno085", data)
    assert reading.number == right["index"]
    assert [1000 * value for value in reading.values] == right["accel_mg"]
    assert [angle / 100 for angle in bno085.FRAME.unpack(data)[1:4]] == right["yaw_pitch_roll_deg"]


def test_real_arduino_lines(sample):
    data, expected = sample("arduino-nano33-punch.csv")
    rows = np.array([reading.values for reading in read("csv", data)])
    assert len(rows) == expected["rows"]
    found = [rows[0], rows[-1], rows.min(axis=0), rows.max(axis=0)]
    assert np.array_equal(found, [expected[key] for key in ("first", "last", "min", "max")])


@pytest.mark.parametrize(
    ("line", "settings"),
    [
        (b"0.5; 0; -1; 90; 0; 0;\r\n", {}),
        (b"0.5\t0\t-1\t90\t0\t0\r", {}),
        (b"aX:0.5, aY:0, aZ:-1, gX = 90, gY = 0, gZ = 0\n\n", {}),
        (b"4.903325 0 -9.80665 1.5707963 0 0\n", {"accel_unit": "m/s2", "gyro_unit": "rad/s"}),
        (b"8192,0,-16384,11790,0,0\n", {"accel_unit": 16384, "gyro_unit": 131}),
        (
            b"a/g,90,0,0,500,0,-1000\n",
            {"columns": ("skip", "gx", "gy", "gz", "ax", "ay", "az"), "accel_unit": "mg"},
        ),
    ],
)
def test_columns_units_and_separators(line, settings):
    (reading,) = read("csv", line[1:] + line, **settings)  # Reading begins inside a line.
    assert reading.values == pytest.approx((0.5, 0, -1, 90, 0, 0))


@pytest.mark.parametrize("line", [b"nan,0,0,0,0,0", b"1e9,0,0,0,0,0", b"0,0,0", b"0," * 9000])
def test_a_line_that_is_no_sample_is_skipped(line):
    assert [r.values[0] for r in read("csv", b"\n" + line + b"\n1,0,0,0,0,0\n")] == [1]


@pytest.mark.parametrize("sensor", SENSORS)
def test_damaged_samples_are_left_out_and_still_counted(sensor):
    samples = [sensor(n) for n in range(40)]
    samples[20] = samples[20][:4] + samples[20][6:]
    samples[30] = b"\xff" * 8 + samples[30][8:]
    readings = read(SENSORS[sensor], b"".join(samples))
    assert len(readings) >= 36
    assert len({reading.number - number(reading) for reading in readings}) == 1


@pytest.mark.parametrize("sensor", SENSORS)
@given(noise=st.lists(st.sampled_from([b"\x55\x51", b"\x55\x61", b"\xaa", b"\n"]) | st.binary()))
def test_reading_resumes_after_any_noise(sensor, noise):
    data = b"".join(noise) + b"".join(sensor(n) for n in range(10))
    assert {2, 3, 4, 5, 6, 7, 8} <= {number(reading) for reading in read(SENSORS[sensor], data)}
