"""What the till and the daemon say: a kind, then `name=value` fields, separated by FS."""

import re
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

VERSION = 1
SEPARATOR = "\x1c"
CONTROL = re.compile(r"[\x00-\x1f\x7f]")

Fields: TypeAlias = dict[str, str]
Token: TypeAlias = Annotated[str, Meta(pattern=r"\A[0-9A-Za-z]{1,32}\Z")]
Id: TypeAlias = Annotated[str, Meta(min_length=1, max_length=64)]


class Message(Struct, frozen=True, omit_defaults=True, tag_field="", tag=str.lower):
    """The kind is the field without a name."""


class Hello(Message, frozen=True):
    nonce: Token


class Welcome(Message, frozen=True):
    nonce: Token
    session: Token
    version: int


class Expired(Message, frozen=True):
    """The daemon does not know this session, usually because it has restarted."""

    session: Token


class Header(Struct, frozen=True, omit_defaults=True):
    """The first fields of every message after the greeting."""

    session: Token
    seq: Annotated[int, Meta(ge=1, lt=2**31)]
    re: int = 0  # In an answer: the `seq` of the till's message.


class Status(Message, frozen=True, forbid_unknown_fields=True):
    pass


class AboutSale(Message, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: Id
    origin: Token | None = None  # The session in which the sale began, if not this one.

    def __post_init__(self) -> None:
        if CONTROL.search(self.id):  # The answer must be able to carry it.
            raise ValueError("the id holds a control character")


class Verify(AboutSale, frozen=True, kw_only=True):
    signer: str
    reference: str = ""
    amount: str = ""
    deadline: int = 60


class Cancel(AboutSale, frozen=True):
    pass


class Query(AboutSale, frozen=True):
    pass


class State(Message, frozen=True):
    state: Literal["idle", "busy", "fault"]
    shadow: bool = False


class Pending(Message, frozen=True):
    id: str
    again: str = ""  # Why the signer has just been asked to sign again, such as "tap".


class Result(Message, frozen=True):
    id: str
    outcome: str
    repeated: bool = False
    retry_after: int | None = None


class Unknown(Message, frozen=True):
    id: str


class Error(Message, frozen=True):
    text: str


Command: TypeAlias = Status | Verify | Cancel | Query
Answer: TypeAlias = State | Pending | Result | Unknown | Error


def encode(message: Message, header: Header | None = None) -> bytes:
    fields = msgspec.to_builtins(message)
    parts = [fields.pop("")]
    for name, value in {**msgspec.to_builtins(header or {}), **fields}.items():
        text = str(int(value) if isinstance(value, bool) else value)
        if CONTROL.search(text):
            raise ValueError(f"the {name} holds a control character")
        parts.append(f"{name}={text}")
    return SEPARATOR.join(parts).encode()


def split(body: bytes) -> Fields:
    """A body's fields. What is wrong with them is left for `msgspec.convert` to refuse by name."""
    kind, *parts = body.decode(errors="replace").split(SEPARATOR)
    fields = {"": kind}
    for part in parts:
        name, _, value = part.partition("=")
        # A till that lets FS into a reference must not thereby change the signer.
        fields[f"a second {name}" if name in fields else name] = value
    if "\ufffd" in "".join(parts):
        fields["text that is not UTF-8"] = ""
    return fields


def take_header(fields: Fields) -> Header:
    names = fields.keys() & Header.__struct_fields__
    return msgspec.convert({name: fields.pop(name) for name in names}, Header, strict=False)
