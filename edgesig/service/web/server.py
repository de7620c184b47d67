"""Puts the API and the pages together, and listens."""

import asyncio
import errno
import mimetypes
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web

from edgesig.errors import FaultError, InputError
from edgesig.service.web.access import Access, Handler, add_headers, explain_errors
from edgesig.service.web.api import Api, Area
from edgesig.service.web.browser_pad import BrowserPad
from edgesig.service.web.routes import ROUTES
from edgesig.service.web.screens import Screens
from edgesig.service.web.settings import LOOPBACK, TlsSettings, WebSettings
from edgesig.service.web.tokens import Role, Tokens

if TYPE_CHECKING:
    from edgesig.service.station import Station

PAGES = Path(__file__).with_name("pages")
MAX_BODY = 16 * 1024
ACCESS = web.AppKey("access", Access)

# The system's table of types differs between machines, and browsers refuse a mislabelled module.
_TYPES = mimetypes.MimeTypes()


async def serve_web(
    station: "Station",
    settings: WebSettings,
    state_dir: Path,
    pad: BrowserPad | None,
    area: Area | None = None,
) -> None:
    """Serve until cancelled. `area` is the signing area of a touchscreen that shows the kiosk."""
    async with listening(build_app(station, settings, state_dir, pad, area), settings):
        station.report("web", None)
        await asyncio.Future()


def build_app(
    station: "Station",
    settings: WebSettings,
    state_dir: Path,
    pad: BrowserPad | None,
    area: Area | None = None,
) -> web.Application:
    try:
        tokens = Tokens(state_dir)
        tokens.write_launcher(Role.KIOSK, f"{settings.url}/")
    except OSError as error:
        raise FaultError(f"cannot keep the web tokens in {state_dir}: {error.strerror}") from None
    tls = settings.tls
    access = Access(tokens, _names(tls) if tls else (), tablet=bool(tls and tls.tablet))
    screens = Screens(station, tokens, pad)
    api = Api(station, screens, is_pad=pad is not None, area=area)
    app = web.Application(middlewares=[explain_errors, access.check_site], client_max_size=MAX_BODY)
    app[ACCESS] = access
    app.on_response_prepare.append(add_headers)
    app.on_shutdown.append(screens.close)
    for route in ROUTES:
        app.router.add_route(route.method, route.path, access.only(route.role, route.bind(api)))
    app.router.add_get("/pages/proof/{role:kiosk|operator}/{challenge:[0-9a-f]{32}}", access.prove)
    files = {f"/pages/{path.name}": path for path in PAGES.glob("*.*") if path.suffix != ".html"}
    files["/"] = PAGES / "kiosk.html"
    files["/operator"] = PAGES / "operator.html"
    files["/pages/texts.json"] = PAGES / "languages" / f"{settings.language}.json"
    app.add_routes(web.get(address, page(path)) for address, path in files.items())
    return app


def page(path: Path) -> Handler:
    """Serve one file, which holds no secret."""

    async def send(request: web.Request) -> web.Response:
        kind, _ = _TYPES.guess_type(path.name)
        return web.Response(body=path.read_bytes(), content_type=kind, charset="utf-8")

    return send


@asynccontextmanager
async def listening(app: web.Application, settings: WebSettings) -> AsyncIterator[None]:
    sites: list[tuple[str, int, ssl.SSLContext | None]] = [(LOOPBACK, settings.port, None)]
    if tls := settings.tls:
        sites.append((tls.host, tls.port, _tls_context(tls)))
    # Cancelling the handler of a client that has gone is what frees the pad.
    runner = web.AppRunner(
        app,
        handler_cancellation=True,
        access_log=None,
        auto_decompress=False,
        keepalive_timeout=75,
        shutdown_timeout=0.5,
    )
    await runner.setup()
    try:
        for host, port, context in sites:
            try:
                await web.TCPSite(runner, host, port, ssl_context=context).start()
            except OSError as error:
                in_use = error.errno == errno.EADDRINUSE
                cause = "it is in use, so choose another" if in_use else error.strerror
                raise FaultError(f"cannot listen on {host}, port {port}: {cause}") from None
        yield
    finally:
        await runner.cleanup()


def _tls_context(tls: TlsSettings) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(tls.certificate, tls.key, password=b"")  # Never ask for one.
    except ssl.SSLError:
        raise InputError(
            f"web.tls.key: {tls.key} must be the PEM key of {tls.certificate}, with no passphrase"
        ) from None
    except OSError as error:
        raise InputError(f"web.tls.key: cannot read {tls.key}: {error.strerror}") from None
    return context


def _names(tls: TlsSettings) -> list[str]:
    """The names and addresses that the certificate is for."""
    from cryptography import x509

    try:
        certificate = x509.load_pem_x509_certificate(tls.certificate.read_bytes())
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except OSError as error:
        raise InputError(
            f"web.tls.certificate: cannot read {tls.certificate}: {error.strerror}"
        ) from None
    except (ValueError, x509.ExtensionNotFound):
        raise InputError(
            f"web.tls.certificate: {tls.certificate} must be a PEM certificate whose "
            "subjectAltName holds this machine's name or address"
        ) from None
    return [
        str(name.value).lower() for name in names if isinstance(name, x509.DNSName | x509.IPAddress)
    ]
