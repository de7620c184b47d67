"""The one table of the API, from which both the router and the OpenAPI file are made."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

import msgspec
from aiohttp import web

from edgesig.errors import InputError
from edgesig.service.web.access import Handler, reply
from edgesig.service.web.api import Api
from edgesig.service.web.tokens import Role


@dataclass(frozen=True)
class Route:
    role: Role
    method: str
    path: str
    work: Callable[..., Awaitable[Any]]  # A method of Api. Its `given` is the query or the body.

    @property
    def takes(self) -> Any:
        return get_type_hints(self.work).get("given")

    @property
    def gives(self) -> Any:
        return get_type_hints(self.work)["return"]

    def bind(self, api: Api) -> Handler:
        takes = self.takes

        async def handle(request: web.Request) -> web.StreamResponse:
            given = [await _read(request, takes)] if takes else []
            answer = await self.work(api, request, *given)
            return answer if isinstance(answer, web.StreamResponse) else reply(answer)

        return handle


async def _read(request: web.Request, kind: Any) -> Any:
    try:
        if request.method == "GET":
            return msgspec.convert(dict(request.query), kind)
        if (request.content_length or 0) > request.client_max_size:
            raise web.HTTPRequestEntityTooLarge(
                request.client_max_size, request.content_length or 0
            )
        return msgspec.json.decode((await request.read()).decode("utf-8-sig"), type=kind)
    except UnicodeError:
        raise InputError("the request is not UTF-8") from None
    except (msgspec.MsgspecError, web.RequestPayloadError) as error:
        raise InputError(str(error)) from None


# Backups, exports and keys are left out on purpose: they need the Unix socket.
ROUTES = (
    Route(Role.TILL, "POST", "/v1/verify", Api.verify),
    Route(Role.TILL, "POST", "/v1/cancel", Api.cancel),
    Route(Role.TILL, "GET", "/v1/result", Api.result),
    Route(Role.TILL, "GET", "/v1/status", Api.status),
    Route(Role.OPERATOR, "POST", "/v1/enrol", Api.enrol),
    Route(Role.OPERATOR, "POST", "/v1/enrol/control", Api.control),
    Route(Role.OPERATOR, "GET", "/v1/health", Api.health),
    Route(Role.OPERATOR, "POST", "/v1/operations/signers", Api.signers),
    Route(Role.OPERATOR, "POST", "/v1/operations/unlock", Api.unlock),
    Route(Role.OPERATOR, "POST", "/v1/operations/erase", Api.erase),
    Route(Role.OPERATOR, "POST", "/v1/operations/attempts", Api.attempts),
    Route(Role.OPERATOR, "POST", "/v1/operations/receipt", Api.receipt),
    Route(Role.OPERATOR, "POST", "/v1/operations/compare", Api.compare),
    Route(Role.OPERATOR, "GET", "/v1/operator/events", Api.operator_events),
    Route(Role.KIOSK, "GET", "/v1/kiosk", Api.layout),
    Route(Role.KIOSK, "GET", "/v1/kiosk/events", Api.kiosk_events),
    Route(Role.METRICS, "GET", "/metrics", Api.metrics),
)
