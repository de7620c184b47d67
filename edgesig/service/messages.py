"""What callers ask of the service, and what they are told."""

import unicodedata
import uuid
from enum import StrEnum
from typing import Literal, TypeAlias

from msgspec import Struct, field

from edgesig.errors import InputError
from firmware_bridge.pad_meter import PadReading

MAX_TEXT = 128
MAX_DEADLINE = 600.0
DEFAULT_DEADLINE = 60.0

Source: TypeAlias = Literal["socket", "http", "serial", "gpio", "file"]
Action: TypeAlias = Literal["done", "clear", "redo", "cancel"]


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    LOCKED = "locked"
    UNKNOWN_SIGNER = "unknown_signer"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"
    BUSY = "busy"
    FAULT = "fault"
    SHADOW = "shadow"  # Told in place of `accepted` and `rejected` in shadow mode.


def checked_text(what: str, text: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"the {what} is longer than {MAX_TEXT} characters")
    if any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in text):
        raise InputError(f"the {what} holds a control character or is not valid text")
    return text


def signer_name(text: str) -> str:
    """The one spelling of a name, however a keyboard composed its accents."""
    name = unicodedata.normalize("NFC", checked_text("signer's name", text)).strip()
    if not name:
        raise InputError("the signer's name is empty")
    return name


def new_id() -> str:
    return uuid.uuid4().hex


class Request(Struct, kw_only=True, forbid_unknown_fields=True):
    """A request for a verdict. Ids are unique within one device and source."""

    source: Source
    signer: str  # With a short list, the list's name: failures count against that.
    id: str = field(default_factory=new_id)
    reference: str = ""
    amount: str = ""
    deadline: float = DEFAULT_DEADLINE  # Seconds from arrival.
    shortlist: tuple[str, ...] = ()  # Any one of these signers may sign.

    def __post_init__(self) -> None:
        self.signer = signer_name(self.signer)
        self.shortlist = tuple(map(signer_name, self.shortlist))
        for what in ("id", "reference", "amount"):
            checked_text(what, getattr(self, what))
        if not self.id:
            raise InputError("the id is empty")
        if not 0 < self.deadline <= MAX_DEADLINE:
            raise InputError(f"the deadline must be over 0 and at most {MAX_DEADLINE:.0f} seconds")


class Verdict(Struct, frozen=True, omit_defaults=True):
    """How a request ended. It never holds a score, or the reason for a mismatch."""

    id: str
    outcome: Outcome
    repeated: bool = False  # An earlier result, told again: it drives no line.
    retry_after: float | None = None  # When locked; None if only an operator can unlock.
    detail: str = ""  # What failed, for a fault.


class EnrolRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    """A request to enrol a signer at the pad."""

    signer: str
    id: str = field(default_factory=new_id)
    replace: bool = False
    actor: str = ""  # Which operator asked, for the audit.

    def __post_init__(self) -> None:
        self.signer = signer_name(self.signer)


class Enrolled(Struct, frozen=True, omit_defaults=True):
    """How an enrolment ended. Only `enrolled` stored anything."""

    signer: str
    outcome: Literal["enrolled", "timeout", "cancelled", "busy", "fault"]
    references: int = 0
    dropped: tuple[str, ...] = ()  # A sentence for each file that was left out.
    detail: str = ""


class Prompt(Struct, frozen=True, tag="prompt", tag_field="event"):
    """What the signer should be shown now. A new `turn` wipes the ink."""

    state: Literal["idle", "signing", "checking", "result", "out_of_service"]
    turn: int = 0
    purpose: Literal["verify", "enrol"] = "verify"
    source: Source | None = None
    id: str = ""
    signer: str = ""
    reference: str = ""
    amount: str = ""
    notice: str = ""  # Why the signer is asked again: the `reason` of an UnusableInkError.
    notice_text: str = ""  # The same as an English sentence.
    collected: int = 0  # Enrolment's progress.
    needed: int = 0
    outcome: str = ""  # In the state "result".
    retry_after: float | None = None


class Ink(Struct, frozen=True, tag="ink", tag_field="event"):
    """New points of the signature being written, as (x, y, contact) in the pad's unit."""

    turn: int
    points: list[tuple[float, float, bool]]


class Health(Struct, frozen=True):
    version: str
    models: str
    state: Literal["idle", "busy", "fault"]
    shadow: bool
    uptime: float
    devices: dict[str, str]  # "pad", "imu", "store"...: "ok", or what is wrong.
    pad_aspect: float | None
    pad_reading: PadReading | None = None
