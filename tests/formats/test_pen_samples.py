import pytest

from edgesig.formats.pen_samples import from_pen_samples
from firmware_bridge.devices import ImuSample, PenSample


def test_a_signature_runs_from_the_first_contact_to_the_last():
    reports = [
        PenSample(9.0, 0.0, 0.0, False),
        PenSample(10.0, 0.1, 0.1, True),
        PenSample(10.1, 0.2, 0.1, True, 0.5, (10, 20)),
        PenSample(10.2, 0.3, 0.1, False, 0.1),
        PenSample(10.19, 0.4, 0.1, True, 0.7),
        PenSample(10.4, 0.5, 0.1, False),
    ]
    imu = [ImuSample(t, (t, 0, 1)) for t in (9.9, 10.05, 10.15, 10.3)]
    pen = from_pen_samples(reports, imu)
    assert pen.t == pytest.approx([0, 0.1, 0.2, 0.2])
    assert pen.stroke.tolist() == [0, 0, -1, 1]
    assert pen.pressure.tolist() == [0.5, 0.5, 0, 0.7]
    assert pen.tilt.tolist() == [[10, 20]] * 4
    assert pen.motion.t == pytest.approx([0.05, 0.15])
    assert pen.motion.values[:, 0].tolist() == [10.05, 10.15]


def test_a_constant_pressure_is_no_pressure():
    pen = from_pen_samples([PenSample(t, t, t, True, 0.5) for t in range(3)])
    assert (pen.pressure, pen.tilt, pen.motion) == (None, None, None)


def test_hover_alone_leaves_no_ink():
    assert from_pen_samples([PenSample(0, 0, 0, False)]).strokes == []
