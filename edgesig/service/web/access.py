"""Who may ask what: the Host, Origin and token checks that every request passes."""

import hmac
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeAlias

import msgspec
from aiohttp import hdrs, web

from edgesig.errors import FaultError, InputError
from edgesig.service.web.settings import LOOPBACK
from edgesig.service.web.tokens import Role, Tokens

log = logging.getLogger(__name__)

Handler: TypeAlias = Callable[[web.Request], Awaitable[web.StreamResponse]]

# Browsers cannot put a header on a WebSocket, so the token is offered as a second subprotocol.
SUBPROTOCOL = "edgesig"
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; frame-src 'self'; frame-ancestors 'self'; base-uri 'none'; "
        "form-action 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Problem(msgspec.Struct):
    """Why a request was not carried out."""

    error: str


def reply(body: object, status: int = 200) -> web.Response:
    return web.Response(
        body=msgspec.json.encode(body) + b"\n", status=status, content_type="application/json"
    )


def is_local(request: web.Request) -> bool:
    """The plain listener is bound to loopback, and the other one always speaks TLS."""
    return not request.secure


def token_of(request: web.Request) -> str:
    scheme, _, token = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    if scheme.lower() != "bearer":
        token = request.headers.get(hdrs.SEC_WEBSOCKET_PROTOCOL, "").partition(",")[2]
    return token.strip()


def _host_matches(host: str, name: str) -> bool:
    return host == name or (name.startswith("*.") and host.partition(".")[2] == name[2:])


class Access:
    """There are no cookies: a browser would send them to any local user's port."""

    def __init__(self, tokens: Tokens, tls_names: Sequence[str], *, tablet: bool) -> None:
        self.tokens = tokens
        self._tls_names = tls_names
        self._tablet = tablet

    def only(self, role: Role, handler: Handler) -> Handler:
        async def guarded(request: web.Request) -> web.StreamResponse:
            self._check_listener(request, role)
            shown = self.tokens.role_of(token_of(request))
            if shown is None:
                raise web.HTTPUnauthorized(
                    text=f"this needs the {role} token: `edgesig token {role}` shows it",
                    headers={hdrs.WWW_AUTHENTICATE: "Bearer"},
                )
            if shown is not role:
                raise web.HTTPForbidden(text=f"this needs the {role} token, not the {shown} token")
            return await handler(request)

        return guarded

    async def prove(self, request: web.Request) -> web.Response:
        """Show a page that this is the daemon, and not another user who has taken its port."""
        role = Role(request.match_info["role"])
        self._check_listener(request, role)
        key, challenge = self.tokens.read(role), request.match_info["challenge"]
        return web.Response(text=hmac.digest(key.encode(), challenge.encode(), "sha256").hex())

    def _check_listener(self, request: web.Request, role: Role) -> None:
        if role is Role.KIOSK and not (is_local(request) or self._tablet):
            raise web.HTTPForbidden(
                text="the kiosk runs on the device itself, unless web.tls.tablet is set"
            )

    @web.middleware
    async def check_site(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Turn away other sites' pages, also those whose name now resolves to this machine."""
        names = (LOOPBACK, "localhost") if is_local(request) else self._tls_names
        authority = request.headers.get(hdrs.HOST, "").lower()
        host, _, port = authority.rpartition(":")
        host = (host if port.isdigit() else authority).strip("[]")
        if not any(_host_matches(host, name) for name in names):
            raise web.HTTPForbidden(text=f"the Host header must be one of: {', '.join(names)}")
        own = f"{request.scheme}://{authority}"
        if request.headers.get(hdrs.ORIGIN, own).lower() != own:
            raise web.HTTPForbidden(text="pages from another origin may not use this API")
        return await handler(request)


@web.middleware
async def explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Answer every failure with one JSON object."""
    try:
        return await handler(request)
    except web.HTTPError as error:
        response = reply(Problem(error.text or error.reason), error.status)
        for name in (hdrs.WWW_AUTHENTICATE, hdrs.ALLOW):
            if name in error.headers:
                response.headers[name] = error.headers[name]
        return response
    except InputError as error:
        return reply(Problem(str(error)), 400)
    except FaultError as error:
        return reply(Problem(str(error)), 503)
    except Exception:
        log.exception("an HTTP request failed")
        return reply(Problem("internal error: see the daemon's log"), 500)


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
