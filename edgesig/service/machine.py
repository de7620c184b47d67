"""The life of one request at the pad, without I/O.

The shell feeds in events with the time, carries out the effects that come back, and calls `tick`
at `wake_at`. One piece of `Work` counts at a time; a reply to any other is ignored.

    OPENING -> SIGNING -> COMMITTING -> FINISHED
       |          |            | (accepted too late)
       +----------+------------+-> CLOSING -> FINISHED
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeAlias

from msgspec.structs import replace

from edgesig.errors import UnusableInkError
from edgesig.service.capture import Capture
from edgesig.service.messages import Action, Enrolled, Ink, Outcome, Prompt, Verdict
from firmware_bridge.devices import Dropped, ImuSample, PenSample
from firmware_bridge.pads.decoder import Palm


class Phase(Enum):
    OPENING = auto()
    SIGNING = auto()
    COMMITTING = auto()
    CLOSING = auto()
    FINISHED = auto()


@dataclass(frozen=True, eq=False)
class Open:
    """Find out whether the request may go to the pad."""


@dataclass(frozen=True, eq=False)
class Judge:
    """Score this ink, or offer it to the enrolment."""

    pen: list[PenSample]
    imu: list[ImuSample]
    revision: int


@dataclass(frozen=True, eq=False)
class Redo:
    """Take back the enrolment's last signature."""


@dataclass(frozen=True, eq=False)
class Commit:
    """Store the attempt, or the enrolment."""

    judgement: Any = None


@dataclass(frozen=True, eq=False)
class Close:
    """Record that the request ended without a verdict."""

    outcome: Outcome
    detail: str = ""
    committed: bool = False  # A stored `accepted` must be withdrawn.


@dataclass(frozen=True)
class Opened:
    quiet: Callable[[float], float]  # The quiet time, given the seconds written so far.
    needed: int = 0


@dataclass(frozen=True)
class Judged:
    judgement: Any


@dataclass(frozen=True)
class Progress:
    collected: int
    complete: bool = False
    refusal: UnusableInkError | None = None


@dataclass(frozen=True)
class Failed:
    detail: str


Result: TypeAlias = Verdict | Enrolled
Work: TypeAlias = Open | Judge | Redo | Commit | Close
Reply: TypeAlias = Opened | Judged | UnusableInkError | Progress | Failed | Result
Effect: TypeAlias = Work | Prompt | Ink | Result


class Machine:
    def __init__(self, prompt: Prompt, now: float, seconds: float, capture: Capture) -> None:
        self.phase = Phase.OPENING
        self.prompt = prompt
        self._enrolling = prompt.purpose == "enrol"
        self._seconds = seconds
        self._deadline = now + seconds
        self._capture = capture
        self._opened: Opened | None = None
        self._judged: tuple[int, Judged | UnusableInkError] | None = None  # With its revision.
        self._work: Work | None = Open()
        self._effects: list[Effect] = [self._work]

    @property
    def wake_at(self) -> float:
        return min(self._deadline, self._quiet_at) if self._live else math.inf

    def pen(self, events: Sequence[PenSample | Dropped], now: float) -> list[Effect]:
        self._expire(now)
        if self._live:
            points = []
            for event in events:
                if isinstance(event, Palm):
                    self._capture.discard_stroke()
                elif isinstance(event, Dropped):
                    self._capture.lose_input(now)
                elif self._capture.add(event, now):
                    points.append((event.x, event.y, event.contact))
            if points and self.phase is Phase.SIGNING:
                self._effects.append(Ink(self.prompt.turn, points))
        return self.tick(now)

    def imu(self, samples: Sequence[ImuSample], now: float) -> list[Effect]:
        self._capture.add_motion(samples)
        return self.tick(now)

    def allows(self, action: Action) -> bool:
        if action == "cancel":
            return self._live
        if self.phase is not Phase.SIGNING or self._capture.ended:
            return False
        if action == "redo":
            return self._work is None and self.prompt.collected > 0
        return action == "clear" or self._capture.last_active is not None

    def control(self, action: Action, now: float) -> list[Effect]:
        match action if self.allows(action) else None:
            case "cancel":
                self._close(Outcome.CANCELLED)
            case "done":
                self._capture.ended = True
            case "clear":
                self._new_turn(now)
            case "redo":
                self._new_turn(now, state="checking")
                self._start(Redo())
        return self.tick(now)

    def fail(self, detail: str, now: float) -> list[Effect]:
        """A device that the request needs has gone."""
        if self._live:
            self._close(Outcome.FAULT, detail)
        return self.tick(now)

    def reply(self, work: Work, reply: Reply, now: float) -> list[Effect]:
        if work is self._work:
            self._work = None
            self._take(work, reply, now)
        return self.tick(now)

    def tick(self, now: float) -> list[Effect]:
        self._expire(now)
        if self.phase is Phase.SIGNING:
            self._advance(now)
        effects, self._effects = self._effects, []
        return effects

    @property
    def _live(self) -> bool:
        return self.phase in (Phase.OPENING, Phase.SIGNING)

    @property
    def _quiet_at(self) -> float:
        if not self._opened:
            return math.inf
        return self._capture.quiet_at(self._opened.quiet(self._capture.duration))

    def _take(self, work: Work, reply: Reply, now: float) -> None:
        match reply:
            case Opened():
                self.phase, self._opened = Phase.SIGNING, reply
                self._show(state="signing", needed=reply.needed)
            case Judged() | UnusableInkError():
                assert isinstance(work, Judge)
                self._judged = work.revision, reply
            case Progress(complete=True):
                self._show(collected=reply.collected)
                self._commit(None)
            case Progress():
                self._deadline = now + self._seconds
                self._show(state="signing", collected=reply.collected, **_notice(reply.refusal))
            case Failed():
                self._close(Outcome.FAULT, reply.detail)
            case Verdict(outcome=Outcome.ACCEPTED, repeated=False) if now >= self._deadline:
                self._close(Outcome.TIMEOUT, committed=True)
            case _:
                self.phase = Phase.FINISHED
                self._effects.append(reply)

    def _expire(self, now: float) -> None:
        if self._live and now >= self._deadline:
            self._close(Outcome.TIMEOUT)

    def _advance(self, now: float) -> None:
        capture = self._capture
        capture.ended |= now >= self._quiet_at
        judged = self._judged[1] if self._judged and self._judged[0] == capture.revision else None
        refusal = capture.spoiled or (judged if isinstance(judged, UnusableInkError) else None)
        if capture.ended and refusal:
            self._new_turn(now, refusal)
        elif capture.ended and isinstance(judged, Judged):
            self._commit(judged.judgement)
        elif self._work or judged or not capture.ready:
            pass
        elif not self._enrolling:
            # Score at every lift, so that the verdict is there when the quiet time ends.
            self._start(Judge(*capture.samples(), capture.revision))
        elif capture.ended:
            self._new_turn(now, state="checking")  # The next signature may begin at once.
            self._start(Judge(*capture.samples(), capture.revision))
        if self._capture.ended:
            self._show(state="checking")

    def _new_turn(
        self, now: float, refusal: UnusableInkError | None = None, state: str = "signing"
    ) -> None:
        self._capture = self._capture.next(now)
        if not self._enrolling:
            self._work = self._judged = None  # Scores of the old ink must not meet the new.
        self._show(state=state, turn=self.prompt.turn + 1, **_notice(refusal))

    def _commit(self, judgement: Any) -> None:
        self.phase = Phase.COMMITTING
        self._start(Commit(judgement))
        self._show(state="checking")

    def _close(self, outcome: Outcome, detail: str = "", committed: bool = False) -> None:
        self.phase = Phase.CLOSING
        self._start(Close(outcome, detail, committed))

    def _start(self, work: Work) -> None:
        self._work = work
        self._effects.append(work)

    def _show(self, **changes: object) -> None:
        if (prompt := replace(self.prompt, **changes)) != self.prompt:
            self.prompt = prompt
            self._effects.append(prompt)


def _notice(refusal: UnusableInkError | None) -> dict[str, str]:
    return {"notice": refusal.reason if refusal else "", "notice_text": str(refusal or "")}
