"""What the HTTP API takes, does and answers. Docstrings here are published in the OpenAPI file."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from aiohttp import web
from msgspec import Meta, Struct, field, structs
from prometheus_client import generate_latest

from edgesig.service.messages import (
    DEFAULT_DEADLINE,
    MAX_DEADLINE,
    MAX_TEXT,
    Action,
    Enrolled,
    EnrolRequest,
    Health,
    Request,
    Verdict,
    checked_text,
    new_id,
)
from edgesig.service.records import Attempts, Comparison, Done, Picture, SignerList
from edgesig.service.web.screens import Screens

if TYPE_CHECKING:
    from edgesig.service.station import Station

MIN_ID = 16

Area: TypeAlias = tuple[float, float, float, float]  # Left, top, width and height, from 0 to 1.
Text: TypeAlias = Annotated[str, Meta(max_length=MAX_TEXT)]
Name: TypeAlias = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT)]
Limit: TypeAlias = Annotated[int, Meta(ge=1, le=1000)]


class Sale(Struct, forbid_unknown_fields=True):
    """Who must sign, and what for. `id` must never be used for another sale: take a UUID."""

    signer: Name
    id: Annotated[Text, Meta(extra_json_schema={"minLength": MIN_ID})] = field(
        default_factory=new_id
    )
    reference: Text = ""
    amount: Text = ""
    deadline: Annotated[float, Meta(gt=0, le=MAX_DEADLINE)] = DEFAULT_DEADLINE

    def __post_init__(self) -> None:
        if len(self.id) < MIN_ID:
            raise ValueError(
                f"`id` needs at least {MIN_ID} characters: use a UUID. A counter that restarts "
                "would be given an earlier sale's outcome"
            )


class SaleId(Struct, forbid_unknown_fields=True):
    id: Name

    def __post_init__(self) -> None:
        checked_text("id", self.id)


class Newcomer(Struct, forbid_unknown_fields=True):
    signer: Name
    replace: bool = False


class Control(Struct, forbid_unknown_fields=True):
    """`redo` takes back the last signature."""

    action: Action


class Search(Struct, forbid_unknown_fields=True):
    search: Text = ""
    limit: Limit = 100


class Named(Struct, forbid_unknown_fields=True):
    signer: Name


class Recent(Struct, forbid_unknown_fields=True):
    signer: Text = ""
    reference: Text = ""
    limit: Limit = 50


class Attempt(Struct, forbid_unknown_fields=True):
    entry: Name


class ReceiptOf(Attempt):
    kind: Literal["png", "svg"] = "png"


class Applied(Struct):
    """False if there was nothing to apply it to, or it came too late."""

    applied: bool


class Status(Struct):
    state: Literal["idle", "busy", "fault"]
    shadow: bool


class Layout(Struct):
    """How the kiosk page must draw its signing box."""

    version: str
    is_pad: bool
    area: Area | None
    aspect: float | None


def actor(request: web.Request) -> str:
    return f"web operator at {request.remote}"


class Api:
    def __init__(
        self, station: "Station", screens: Screens, *, is_pad: bool, area: Area | None
    ) -> None:
        self.station = station
        self._screens = screens
        self._is_pad = is_pad
        self._area = area

    async def verify(self, request: web.Request, given: Sale) -> Verdict:
        """Ask for a signature, and wait for the outcome. Closing the connection cancels it."""
        return await self.station.verify(Request(source="http", **structs.asdict(given)))

    async def cancel(self, request: web.Request, given: SaleId) -> Applied:
        """Cancel the request with this id, if it is still waiting for the signer."""
        return Applied(self.station.control("cancel", source="http", id=given.id))

    async def result(self, request: web.Request, given: SaleId) -> Verdict:
        """Look up how an earlier request ended. The status is 404 until it has."""
        if verdict := await self.station.earlier("http", given.id):
            return verdict
        raise web.HTTPNotFound(text="no request with this id has ended")

    async def status(self, request: web.Request) -> Status:
        """Say whether the pad can take a request."""
        health = await self.station.health()
        return Status(health.state, health.shadow)

    async def enrol(self, request: web.Request, given: Newcomer) -> Enrolled:
        """Enrol a signer at the pad, and wait for the end. Closing the connection cancels it."""
        return await self.station.enrol(EnrolRequest(actor=actor(request), **structs.asdict(given)))

    async def control(self, request: web.Request, given: Control) -> Applied:
        """Steer the enrolment in progress."""
        enrolling = self.station.prompt.purpose == "enrol"
        return Applied(enrolling and self.station.control(given.action))

    async def health(self, request: web.Request) -> Health:
        """Report on every device and on the store."""
        return await self.station.health()

    async def signers(self, request: web.Request, given: Search) -> SignerList:
        """List the signers whose names hold `search`."""
        return await self._operate("signers", request, given)

    async def unlock(self, request: web.Request, given: Named) -> Done:
        """Lift a lock-out, and forget the failures."""
        return await self._operate("unlock", request, given)

    async def erase(self, request: web.Request, given: Named) -> Done:
        """Destroy a signer's signatures and receipts."""
        return await self._operate("erase", request, given)

    async def attempts(self, request: web.Request, given: Recent) -> Attempts:
        """List attempts, newest first."""
        return await self._operate("attempts", request, given)

    async def receipt(self, request: web.Request, given: ReceiptOf) -> Picture:
        """Draw the signature of an accepted attempt."""
        return await self._operate("receipt", request, given)

    async def compare(self, request: web.Request, given: Attempt) -> Comparison:
        """Draw an accepted signature and its references as SVG, coloured by speed."""
        return await self._operate("compare", request, given)

    async def operator_events(self, request: web.Request) -> web.StreamResponse:
        """The operator's WebSocket: prompts, and on loopback the ink of an enrolment."""
        return await self._screens.operator(request)

    async def layout(self, request: web.Request) -> Layout:
        """Tell the kiosk page where its signing box goes."""
        health = await self.station.health()
        return Layout(health.version, self._is_pad, self._area, health.pad_aspect)

    async def kiosk_events(self, request: web.Request) -> web.StreamResponse:
        """The kiosk's WebSocket: prompts, ink and buttons."""
        return await self._screens.kiosk(request)

    async def metrics(self, request: web.Request) -> web.Response:
        """Give counters and timings in Prometheus's text format."""
        text = generate_latest(self.station.metrics)
        return web.Response(body=text, headers={"Content-Type": "text/plain; version=0.0.4"})

    async def _operate(self, name: str, request: web.Request, given: Struct) -> Any:
        return await self.station.operate(name, structs.asdict(given), actor(request))
