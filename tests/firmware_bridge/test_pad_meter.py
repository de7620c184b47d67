import pytest

from firmware_bridge.devices import PenSample
from firmware_bridge.pad_meter import PadMeter


def stroke(start, count, pressure):
    return [PenSample(start + n / 125, 0, 0, n < count, pressure(n)) for n in range(count + 1)]


@pytest.mark.parametrize(
    ("pressure", "felt"),
    [(lambda n: None, False), (lambda n: 1.0, False), (lambda n: n / 99, True)],
)
def test_lifts_do_not_lower_the_rate_and_constant_pressure_is_none(pressure, felt):
    meter = PadMeter()
    meter.feed(stroke(0, 20, pressure))
    assert meter.reading is None
    meter.feed(stroke(5, 20, pressure))
    assert meter.reading == (pytest.approx(125), felt)
