"""The request machine, driven at random and held to the product's rules."""

import itertools
import math

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from edgesig.errors import UnusableInkError
from edgesig.service.capture import Capture
from edgesig.service.machine import (
    Close,
    Commit,
    Failed,
    Judge,
    Judged,
    Machine,
    Open,
    Opened,
    Phase,
    Progress,
    Redo,
    Work,
)
from edgesig.service.messages import Ink, Outcome, Prompt, Verdict
from firmware_bridge.devices import Dropped, ImuSample, PenSample
from firmware_bridge.pads.decoder import Palm

START, DEADLINE, QUIET = 100.0, 20.0, 1.0


class Driver:
    """Plays the shell: keeps the clock, and collects the effects."""

    def __init__(self, purpose="verify", pen_is_down=False, with_imu=False, seconds=DEADLINE):
        self.now = START
        capture = Capture(START, pen_is_down, with_imu)
        self.machine = Machine(Prompt("idle", 1, purpose), START, seconds, capture)
        self.effects = self.machine.tick(START)

    def __getattr__(self, event):
        return lambda *args: self.effects.extend(getattr(self.machine, event)(*args, self.now))

    def of(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    def answer(self, reply):
        self.reply(self.of(Work)[-1], reply)
        return self

    def opened(self):
        return self.answer(Opened(lambda _: QUIET, 3))

    def wait(self, seconds):
        self.now += seconds
        self.tick()

    def touch(self, x, contact=True):
        self.pen([PenSample(self.now, x, 0, contact)])

    def stroke(self, x):
        self.touch(x)
        self.touch(x, False)


def inked(judge):
    return [sample.x for sample in judge.pen if sample.contact]


def test_the_score_is_ready_when_the_quiet_time_ends():
    pad = Driver().opened()
    pad.stroke(1)
    pad.answer(Judged("first lift"))
    pad.wait(0.9)
    pad.stroke(2)
    pad.answer(Judged("second lift"))
    pad.wait(0.9)
    assert not pad.of(Commit)
    assert pad.machine.wake_at == pytest.approx(pad.now + 0.1)
    pad.wait(0.11)
    assert [commit.judgement for commit in pad.of(Commit)] == ["second lift"]


def test_a_resting_pen_and_a_hovering_one():
    pad = Driver().opened()
    pad.touch(1)
    pad.wait(5)
    assert not pad.of(Judge)
    pad.touch(1, False)
    pad.answer(Judged("whole"))
    for _ in range(3):
        pad.wait(0.4)
        pad.touch(2, False)
    assert pad.of(Commit)


def test_after_lost_input_the_rest_of_the_signature_is_not_judged():
    pad = Driver().opened()
    pad.touch(1)
    pad.pen([Dropped()])
    pad.wait(0.5)
    pad.stroke(2)
    pad.wait(0.9)
    assert pad.machine.prompt.notice == ""
    pad.wait(0.2)
    assert (pad.machine.prompt.notice, pad.of(Judge)) == ("dropped", [])
    pad.stroke(3)
    assert inked(pad.of(Judge)[0]) == [3]


def test_a_palm_is_taken_back_and_the_signature_goes_on():
    pad = Driver().opened()
    pad.stroke(1)
    pad.pen([Palm()])
    pad.answer(Judged("the palm"))
    pad.wait(5)
    assert (pad.machine.prompt.turn, pad.of(Commit)) == (1, [])
    pad.stroke(2)
    pad.answer(Judged("a stroke"))
    pad.stroke(3)
    pad.pen([Palm()])
    pad.answer(Judged("with the palm"))
    assert inked(pad.of(Judge)[-1]) == [2]
    pad.control("done")
    pad.answer(Judged("without it"))
    assert [commit.judgement for commit in pad.of(Commit)] == ["without it"]


def test_endless_ink_is_refused_and_not_kept():
    pad = Driver().opened()
    pad.pen([PenSample(START, n, 0, True) for n in range(100_000)])
    assert len(pad.of(Ink)[0].points) <= 30_001
    pad.control("done")
    assert (pad.machine.prompt.notice, pad.of(Judge)) == ("too_long", [])


def test_scoring_waits_for_the_imu_to_catch_up():
    pad = Driver(with_imu=True).opened()
    pad.wait(1)
    pad.stroke(1)
    pad.imu([ImuSample(START - 1, (9,)), ImuSample(pad.now - 0.05, (1,))])
    assert not pad.of(Judge)
    pad.imu([ImuSample(pad.now + 0.01, (2,))])
    assert [sample.values for sample in pad.of(Judge)[0].imu] == [(1,), (2,)]


def test_enrolment_offers_each_whole_signature_once_and_can_take_one_back():
    pad = Driver("enrol").opened()
    assert not pad.machine.allows("redo")
    pad.stroke(1)
    pad.stroke(2)
    pad.wait(QUIET)
    pad.stroke(3)  # Begun while the first is still being checked.
    pad.answer(Progress(1))
    pad.control("done")
    pad.answer(Progress(1, refusal=UnusableInkError("line", "a line")))
    assert [inked(judge) for judge in pad.of(Judge)] == [[1, 2], [3]]
    assert (pad.machine.prompt.state, pad.machine.prompt.notice) == ("signing", "line")
    pad.control("redo")
    assert pad.of(Redo)
    pad.answer(Progress(0))
    pad.stroke(4)
    pad.control("done")
    assert not pad.of(Commit)
    pad.answer(Progress(3, complete=True))
    assert pad.of(Commit)


class Rules(RuleBasedStateMachine):
    """Work is answered late and in any order, while the pad, clock and operator go on."""

    @initialize(pen_is_down=st.booleans())
    def begin(self, pen_is_down):
        self.pad = Driver(pen_is_down=pen_is_down)
        self.numbers = itertools.count()
        self.down = self.stale = pen_is_down
        self.turn, self.turn_began = 1, START
        self.ink = []  # What may count: contacts that began and were made in this turn.
        self.lost = self.stopped = False
        self.answered, self.checked, self.stored = [], 0, None

    @rule(contact=st.booleans(), age=st.sampled_from([0, 0, 0, 50]))
    def pen(self, contact, age):
        x, t = next(self.numbers), self.pad.now - age
        if self.stale or t < self.turn_began:
            self.stale = contact
        elif contact and self.pad.machine.prompt.state != "checking":
            self.ink.append(x)
        self.down = contact
        self.pad.pen([PenSample(t, x, 0, contact)])

    @rule()
    def stroke(self):
        for contact in (True, False):
            self.pen(contact, 0)
            self.rules_hold()

    @rule(seconds=st.sampled_from([0.1, QUIET, QUIET, 9]))
    def wait(self, seconds):
        self.pad.wait(seconds)

    @rule(event=st.sampled_from(["done"] * 6 + ["clear", "redo", "cancel", "unplug", "drop"]))
    def interfere(self, event):
        live = self.pad.machine.phase in (Phase.OPENING, Phase.SIGNING)
        self.stopped |= live and event in ("cancel", "unplug")
        if event == "unplug":
            self.pad.fail("unplugged")
        elif event == "drop":
            self.lost |= self.pad.machine.prompt.state != "checking"
            self.pad.pen([Dropped()])
        else:
            self.pad.control(event)

    def waiting(self):
        return [work for work in self.pad.of(Work) if work not in self.answered]

    @precondition(waiting)
    @rule(pick=st.integers(0, 3), luck=st.integers(0, 9))
    def answer(self, pick, luck):
        work = self.waiting()[pick % len(self.waiting())]
        self.answered.append(work)
        match work:
            case Open():
                locked = Verdict("id", Outcome.LOCKED)
                reply = locked if luck == 9 else Opened(lambda _: QUIET)
            case Judge():
                bad = {8: UnusableInkError("tap", "a tap"), 9: Failed("no model")}
                reply = bad.get(luck, Judged(inked(work)))
            case Commit():
                reply = Verdict("id", Outcome.REJECTED if luck > 7 else Outcome.ACCEPTED)
            case Close():
                reply = Verdict("id", work.outcome)
        if isinstance(reply, Verdict):
            self.stored = reply
        self.pad.reply(work, reply)

    @invariant()
    def rules_hold(self):
        for effect in self.pad.effects[self.checked :]:
            self.check(effect)
        self.checked = len(self.pad.effects)
        assert len(self.pad.of(Verdict)) <= 1
        assert len(self.pad.of(Commit)) <= 1
        # The request always has a way to end.
        machine = self.pad.machine
        assert self.pad.of(Verdict) or self.waiting() or self.pad.now < machine.wake_at < math.inf

    def check(self, effect):
        in_time = self.pad.now < START + DEADLINE
        match effect:
            case Prompt():
                assert effect.outcome == ""
                if effect.turn != self.turn:
                    self.turn, self.turn_began = effect.turn, self.pad.now
                    self.ink, self.lost, self.stale = [], False, self.down
            case Commit():
                assert effect.judgement == self.ink != []
                assert in_time and not self.lost and not self.stopped
            case Verdict():
                assert effect is self.stored
                if effect.outcome is Outcome.ACCEPTED:
                    assert in_time and self.pad.of(Commit) and not self.pad.of(Close)
            case Close():
                assert effect.committed == bool(self.pad.of(Commit))

    def teardown(self):
        if hasattr(self, "pad"):
            self.pad.wait(DEADLINE)
            while self.waiting():
                self.answer(0, 0)
                self.rules_hold()
            assert len(self.pad.of(Verdict)) == 1


TestRules = Rules.TestCase
TestRules.settings = settings(max_examples=max(200, settings().max_examples))


def test_an_acceptance_stored_after_the_deadline_is_withdrawn():
    pad = Driver().opened()
    pad.stroke(1)
    pad.answer(Judged("genuine"))
    pad.control("done")
    pad.wait(DEADLINE)
    pad.answer(Verdict("id", Outcome.ACCEPTED))
    assert not pad.of(Verdict)
    assert [(close.outcome, close.committed) for close in pad.of(Close)] == [("timeout", True)]
