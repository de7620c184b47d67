"""The blocking work behind a request at the pad. The station runs it on worker threads."""

import logging
from contextlib import suppress

from edgesig.errors import EdgesigError, FaultError, UnusableInkError
from edgesig.formats.pen_samples import from_pen_samples
from edgesig.service.config import CaptureSettings
from edgesig.service.enrolment import Enrolment
from edgesig.service.machine import (
    Close,
    Commit,
    Failed,
    Judge,
    Judged,
    Open,
    Opened,
    Progress,
    Redo,
    Reply,
    Work,
)
from edgesig.service.messages import Enrolled, EnrolRequest, Outcome, Prompt, Request, Verdict
from edgesig.service.policy import Policy, Ticket
from edgesig.service.quiet import quiet_time

ENROLMENT_SECONDS = 120.0  # For each signature.
ENROLMENT_PATIENCE = 1.5  # The signer's pauses are not known yet, and must not be cut short.

log = logging.getLogger(__name__)


def describe(error: Exception) -> str:
    """What to tell a caller. The text of an unforeseen error is for the log alone."""
    if isinstance(error, EdgesigError):
        return str(error)
    log.error("internal error", exc_info=error)
    return f"internal error ({type(error).__name__}); see the log"


class VerifyJob:
    def __init__(self, request: Request, policy: Policy, settings: CaptureSettings) -> None:
        self.request = request
        self.seconds = request.deadline
        self.prompt = Prompt(
            "idle",
            source=request.source,
            id=request.id,
            signer=request.signer,
            reference=request.reference,
            amount=request.amount,
        )
        self._policy = policy
        self._settings = settings
        self._ticket: Ticket

    def do(self, work: Work) -> Reply:
        try:
            return self._do(work)
        except UnusableInkError as refusal:
            return refusal
        except Exception as error:
            detail = describe(error)
        if isinstance(work, Judge):
            return Failed(detail)
        # The store is the likely cause. Voiding does not wait for it, and holds once it is back.
        if isinstance(work, Commit):
            self._policy.void(self.request, Outcome.FAULT)
        elif isinstance(work, Open):
            with suppress(FaultError):
                self._policy.record(self.request, Outcome.FAULT, detail)
        return Verdict(self.request.id, Outcome.FAULT, detail=detail)

    def _do(self, work: Work) -> Reply:
        match work:
            case Open():
                admitted = self._policy.admit(self.request)
                if isinstance(admitted, Verdict):
                    return admitted
                self._ticket = admitted
                fit = self._settings.fit_to_signer and not self.request.shortlist
                references = admitted.references if fit else []
                return Opened(quiet_time(self._settings.quiet_seconds, references))
            case Judge(pen, imu):
                return Judged(self._policy.judge(self._ticket, from_pen_samples(pen, imu)))
            case Commit(judgement):
                return self._policy.commit(self._ticket, judgement)
            case Close(outcome, committed=True):
                return self._policy.void(self.request, outcome)
            case Close(outcome, detail):
                return self._policy.record(self.request, outcome, detail)
        raise AssertionError(work)


class EnrolJob:
    seconds = ENROLMENT_SECONDS

    def __init__(self, request: EnrolRequest, enrolment: Enrolment, quiet: float) -> None:
        self.request = request
        self.prompt = Prompt("idle", purpose="enrol", id=request.id, signer=request.signer)
        self._enrolment = enrolment
        self._quiet = quiet * ENROLMENT_PATIENCE

    def do(self, work: Work) -> Reply:
        enrolment, refusal = self._enrolment, None
        try:
            match work:
                case Open():
                    return Opened(lambda _: self._quiet, enrolment.needed)
                case Judge(pen, imu):
                    enrolment.offer(from_pen_samples(pen, imu))
                case Redo():
                    enrolment.redo()
                case Commit():
                    return enrolment.save()
                case Close(outcome, detail):
                    return Enrolled(self.request.signer, outcome.value, detail=detail)  # type: ignore[arg-type]
        except UnusableInkError as error:
            refusal = error
        except Exception as error:
            return Failed(describe(error))
        return Progress(enrolment.collected, enrolment.complete and not refusal, refusal)
