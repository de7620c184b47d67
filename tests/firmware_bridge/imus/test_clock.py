"""Run with -s to see the worst errors."""

import numpy as np
import pytest

from firmware_bridge.imus.clock import SampleClock
from firmware_bridge.imus.open import BATCH_SECONDS, parser_for
from firmware_bridge.imus.settings import ImuSettings
from tests.firmware_bridge.imus.sensors import SENSORS, csv, number

BAUD = 115200
SETTLING = 5  # Seconds.


def errors(sensor, rate, *, adapter=0.016, damaged=0.0, pause=0.0, seconds=40, seed=0):
    """Each sample's true time and dating error, through a USB adapter and a busy host."""
    rng = np.random.default_rng(seed)
    count = int(seconds * rate)
    warming = 1 + 0.002 * np.linspace(0, 1, count)
    taken = np.cumsum(warming / rate) + pause * (np.arange(count) > count / 2)
    samples = [sensor(n) for n in range(count)]
    sent = np.concatenate(
        [t + np.arange(1, len(s) + 1) * 10 / BAUD for t, s in zip(taken, samples, strict=True)]
    )
    arrived = np.ceil(sent / adapter) * adapter
    stream = b"".join(b"\xff\xff" + s[2:] if rng.random() < damaged else s for s in samples)

    parser = parser_for(ImuSettings(kind=SENSORS[sensor], port=""))
    clock, now, done, index, found = SampleClock(100, BAUD), 0.0, 0, 0, []
    while now < taken[-1] - 1:
        now += BATCH_SECONDS + rng.exponential(0.001) + 0.3 * (rng.random() < 0.01)
        start, done = done, np.searchsorted(arrived, now)
        if readings := parser.feed(stream[start:done]):
            for sample in clock.date(readings, done - start, now):
                index += (number(sample) - index) % 1000
                found.append((taken[index], sample.t))
    true, dated = np.transpose(found)
    assert (np.diff(dated) >= 0).all()
    return true, np.abs(dated - true)


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("rate", [97, 100, 103])
@pytest.mark.parametrize(("adapter", "damaged"), [(0.001, 0), (0.016, 0), (0.016, 0.01)])
def test_samples_are_dated_within_10_ms(sensor, rate, adapter, damaged):
    true, error = errors(sensor, rate, adapter=adapter, damaged=damaged)
    settled = error[true > SETTLING] * 1000
    print(f" {sensor.__name__}: median {np.median(settled):.1f} ms, worst {settled.max():.1f} ms")
    assert settled.max() < 10


@pytest.mark.parametrize("rate", [50, 119, 200])
def test_a_rate_far_from_the_configured_one_is_learnt(rate):
    true, error = errors(csv, rate, adapter=0.001)
    assert error[true > SETTLING].max() < 0.01


def test_a_sensor_that_pauses_is_soon_aligned_again():
    true, error = errors(csv, 100, pause=0.3)
    assert error[true > 21.5].max() < 0.01
