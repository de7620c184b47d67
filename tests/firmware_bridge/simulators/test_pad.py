import math
import time

import numpy as np
import pytest

from firmware_bridge.devices import Dropped, ImuSample, Offline, Online, PenSample
from firmware_bridge.simulators.encoder import fitted
from firmware_bridge.simulators.imu import SimulatedImu
from firmware_bridge.simulators.pad import SimulatedPad
from firmware_bridge.simulators.writers import SyntheticWriter
from tests.firmware_bridge.bench import running

SIGNATURE = SyntheticWriter(0).sign(0)


def table(samples):
    return np.array([(s.t - samples[0].t, *s[1:5], *np.divide(s.tilt, 100)) for s in samples])


async def test_ink_comes_through_the_decoder_with_its_timing_and_motion():
    imu = SimulatedImu()
    pad = SimulatedPad(math.inf, imu=imu)
    async with running(imu) as motion, running(pad) as events:
        await pad.play(SIGNATURE)
        await pad.play(SIGNATURE)
    samples, felt = events.of(PenSample), motion.of(ImuSample)
    first, second = samples[: len(SIGNATURE)], samples[len(SIGNATURE) :]
    assert table(first)[:-1] == pytest.approx(table(SIGNATURE)[:-1], abs=2e-4)
    assert first[-1].t <= second[0].t
    assert felt[0].t < first[0].t < second[-1].t < felt[-1].t
    assert np.median([math.hypot(*sample.values[:3]) for sample in felt]) == pytest.approx(1, 0.1)


async def test_in_real_time_no_sample_comes_before_its_time():
    pad = SimulatedPad()
    async with running(pad) as events:
        await pad.play(SIGNATURE[:20])
    assert len(events.of(PenSample)) == 20
    assert events[-1].t <= time.monotonic() + 0.001


async def test_an_unplugged_pad_sends_nothing():
    pad = SimulatedPad(math.inf)
    async with running(pad) as events:
        await events.reach(Online)
        pad.unplug()
        await pad.play(SIGNATURE)
        pad.plug()
        pad.drop_events()
    assert [type(event) for event in events] == [Online, Offline, Online, Dropped]


def test_ink_in_any_units_is_fitted_without_distortion():
    tall = fitted([PenSample(0, -500, 1000, True, 800), PenSample(1, 500, 5000, False, 0)])
    assert [s[1:5] for s in tall] == [
        pytest.approx((0.1, 0.05, True, 1)),
        pytest.approx((0.2, 0.45, False, 0)),
    ]
