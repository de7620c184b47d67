import asyncio
import datetime
import ipaddress
import socket
import ssl

import aiohttp
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from msgspec.structs import replace

from edgesig.errors import FaultError, InputError
from edgesig.service.web.routes import ROUTES
from edgesig.service.web.settings import TlsSettings, WebSettings
from edgesig.service.web.tokens import Role
from tests.service.web.harness import ADA, BROWSER, daemon_in, free_port


async def status(daemon, path, headers, method="GET", base=None, **options):
    async with daemon.http.request(
        method, (base or daemon.url) + path, headers=headers, **options
    ) as response:
        return response.status


async def test_every_route_refuses_every_token_but_its_own(daemon):
    strangers = [{}, *({"Authorization": value} for value in ("Bearer ", "Bearer é", "Bearer x"))]
    for route in ROUTES:
        for headers in strangers:
            assert await status(daemon, route.path, headers, route.method) == 401
        for role in set(Role) - {route.role}:
            assert await status(daemon, route.path, daemon.headers(role), route.method) == 403


def test_a_till_can_only_verify_cancel_and_ask():
    paths = {route.path for route in ROUTES if route.role is Role.TILL}
    assert paths == {"/v1/verify", "/v1/cancel", "/v1/status", "/v1/result"}


async def test_other_sites_are_refused_even_with_a_token(daemon):
    port = daemon.config.web.port
    foreign = [
        {"Host": f"rebound.example:{port}"},
        {"Host": f"127.0.0.1.example:{port}"},
        {"Host": "localhost:1@example"},
        {"Origin": "http://shop.example"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
    ]
    for path in ("/", "/v1/kiosk", "/v1/kiosk/events"):
        for headers in foreign:
            assert await status(daemon, path, daemon.headers("kiosk") | headers) == 403, headers
    tunnelled = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert await status(daemon, "/v1/kiosk", daemon.headers("kiosk") | tunnelled) == 200


async def test_only_the_pages_are_public_and_they_carry_a_strict_policy(daemon):
    async with daemon.http.get(f"{daemon.url}/operator") as response:
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert response.headers["Cache-Control"] == "no-store"
    for path in ("/demo", "/demo/tokens", "/pages/", "/pages/..%2Ftokens.py"):
        assert await status(daemon, path, daemon.headers("operator")) == 404
    assert await status(daemon, "/v1/operations/backup", daemon.headers("operator"), "POST") == 404


@pytest.fixture
def secure(tmp_path):
    """Settings with a TLS listener, which the tests keep on loopback too."""
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=test"), datetime.datetime.now(datetime.UTC)
    names = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("*.shop.example")]
    day = datetime.timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    tls = TlsSettings(
        certificate=tmp_path / "crt", key=tmp_path / "key", host="127.0.0.1", port=free_port()
    )
    tls.certificate.write_bytes(certificate.public_bytes(pem))
    tls.key.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return WebSettings(port=free_port(), tls=tls)


def over_tls(settings):
    trust = ssl.create_default_context(cafile=settings.tls.certificate)
    return {"base": f"https://127.0.0.1:{settings.tls.port}", "ssl": trust}


async def test_the_network_gets_the_api_over_tls_but_no_kiosk_and_no_ink(state_dir, secure):
    remote = over_tls(secure)
    async with daemon_in(state_dir, web=secure) as daemon:
        till = daemon.headers("till")
        for host, expected in {"127.0.0.1": 200, "a.shop.example": 200, "localhost": 403}.items():
            headers, named = till | {"Host": host}, {"server_hostname": "127.0.0.1"}
            assert await status(daemon, "/v1/status", headers, **remote, **named) == expected
        for path in ("/v1/kiosk", "/v1/kiosk/events"):
            assert await status(daemon, path, daemon.headers("kiosk"), **remote) == 403
        with pytest.raises(aiohttp.ClientError):
            await status(daemon, "/v1/status", till, base=f"http://127.0.0.1:{secure.tls.port}")

        async with daemon.http.ws_connect(
            f"{remote['base']}/v1/operator/events",
            headers=daemon.headers("operator"),
            ssl=remote["ssl"],
        ) as events:
            enrolment = asyncio.create_task(daemon.ask("operator", "/v1/enrol", {"signer": "ada"}))
            await daemon.asked()
            await daemon.pad.play(ADA.sign(0))
            daemon.station.control("cancel")
            while (event := await events.receive_json()).get("state") != "result":
                assert event["event"] != "ink"
            await enrolment


async def test_a_tablet_may_be_the_pad_once_configured(state_dir, secure):
    secure.tls.tablet = True
    async with daemon_in(state_dir, web=secure, pad=BROWSER) as daemon:
        assert await status(daemon, "/v1/kiosk", daemon.headers("kiosk"), **over_tls(secure)) == 200
        assert await status(daemon, "/v1/kiosk", {}, **over_tls(secure)) == 401


async def test_a_listener_that_cannot_start_stops_the_daemon_and_says_why(state_dir, secure):
    tls = secure.tls
    for change, cause in [
        ({"key": tls.certificate}, "must be the PEM key"),
        ({"key": state_dir / "absent"}, "web.tls.key: cannot read"),
        ({"certificate": tls.key}, "must be a PEM certificate"),
        ({"certificate": state_dir / "absent"}, "web.tls.certificate: cannot read"),
    ]:
        with pytest.raises(InputError, match=cause):
            async with daemon_in(state_dir, web=replace(secure, tls=replace(tls, **change))):
                pass
    with socket.create_server(("127.0.0.1", secure.port)), pytest.raises(FaultError, match="port"):
        async with daemon_in(state_dir, web=secure):
            pass
