"""What is particular to a shared server: it can be elsewhere, down, frozen or killed."""

import asyncio
import shutil
import signal
import subprocess
from contextlib import AsyncExitStack, contextmanager

import psycopg
import pytest

from edgesig.errors import FaultError
from edgesig.service.messages import Prompt, Request
from edgesig.service.shop import simulated_shop
from edgesig.store import postgres
from edgesig.store.postgres import connection_parameters
from edgesig.store.settings import StoreSettings
from firmware_bridge.simulators.writers import SyntheticWriter
from tests.store.tills import Till, request


@pytest.fixture
def engine():
    return "postgres"


@contextmanager
def frozen(server):
    server.send(signal.SIGSTOP)
    try:
        yield
    finally:
        server.send(signal.SIGCONT)


@contextmanager
def killed(server):
    server.kill()
    try:
        yield
    finally:
        server.start()


@pytest.mark.parametrize(
    ("url", "mode"),
    [
        ("postgresql://db.example/shop", "verify-full"),
        ("postgresql://localhost,192.0.2.1/shop", "verify-full"),
        ("postgresql://localhost/shop?hostaddr=192.0.2.1", "verify-full"),
        ("postgresql:///shop?host=db.example", "verify-full"),
        ("postgresql:///shop?service=shop", "verify-full"),
        ("postgresql://db.example/shop?sslmode=require", "require"),
        ("postgresql://localhost/shop", None),
        ("postgresql://[::1]:5433/shop", None),
        ("postgresql:///shop?host=/run/postgresql", None),
    ],
)
def test_tls_is_verified_on_other_hosts_unless_the_url_says_otherwise(url, mode, monkeypatch):
    monkeypatch.setenv("PGSSLMODE", "disable")
    parameters = connection_parameters(url)
    assert parameters.get("sslmode") == mode
    assert ("sslrootcert" in parameters) == (mode == "verify-full")


def test_another_host_needs_a_certificate_that_is_trusted(device, url, server, monkeypatch):
    monkeypatch.setattr(postgres, "_is_this_machine", lambda _: False)
    assert "does not support SSL" in device(url).store.health()
    key, certificate = server.folder / "tls.key", server.folder / "tls.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *options.split(), "-keyout", key, "-out", certificate], check=True)
    shutil.chown(key, server.folder.owner())
    server.stop()
    server.start("ssl=on", f"ssl_key_file={key}", f"ssl_cert_file={certificate}")
    try:
        assert "certificate verify failed" in device(url).store.health()
        assert device(f"{url}&sslrootcert={certificate}").store.health() == "ok"
    finally:
        server.stop()
        server.start()


def test_a_wrong_password_is_named_and_not_shown(device, url):
    health = device(url.replace("edgesig:", "edgesig:hunter2")).store.health()
    assert "password authentication failed" in health and "hunter2" not in health


def test_a_frozen_server_gives_a_fault_and_then_serves_again(till, server, monkeypatch):
    ready = till.judged("ada", id="7")
    with monkeypatch.context() as quick, frozen(server):
        quick.setattr(postgres, "PATIENCE", 0.2)
        quick.setattr(postgres, "REST", 0)
        with pytest.raises(FaultError, match="does not answer in time"):
            till.policy.commit(*ready)  # On a connection that was open.
        assert "does not answer in time" in till.store.health()  # On a new one.
    assert [till.sign("ada", id="7"), till.sign("ada")] == ["fault", "accepted"]


def test_a_device_may_start_before_the_server_and_outlives_its_restart(device, till, server):
    with killed(server):
        early = device(till.url, "two", key_from=till)
        assert "Connection refused" in early.store.health()
        with pytest.raises(FaultError):
            early.policy.admit(request("ada"))
    assert [early.sign("ada"), till.sign("ada")] == ["accepted"] * 2


def test_a_cloned_state_folder_is_another_device(till, tmp_path):
    till.sign("ada", id="7")
    clone = Till(shutil.copytree(till.folder, tmp_path / "clone"), till.url, device="one")
    assert clone.forge("ada", id="7") == ["rejected"]
    assert till.sign("ada") == "accepted"
    for each in (till, clone):
        chains = each.call("audit_verify").chains
        assert sorted((chain.entries, chain.problems) for chain in chains) == [(1, []), (3, [])]
    clone.store.close()


def test_an_erasure_waits_for_transactions_that_still_see_the_key(till, monkeypatch):
    with psycopg.connect(till.url) as reader, monkeypatch.context() as quick:
        quick.setattr(postgres, "SCRUB_SECONDS", 0)
        reader.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        reader.execute("SELECT 1")
        with pytest.raises(FaultError, match="not wiped yet"):
            till.call("erase", signer="ada")
    assert till.call("erase", signer="ada").done == "Finished an earlier erasure."


async def test_two_daemons_race_on_one_signer_and_the_server_dies_in_mid_request(
    url, server, tmp_path
):
    writer, stranger = SyntheticWriter(0, seconds=2), SyntheticWriter(4, seconds=2)
    store = StoreSettings(url=url, key_file=tmp_path / "master.key")

    def sign(shop, ink, **fields):
        asked = Request(source="socket", signer="ada", deadline=200, **fields)
        return shop.sign(shop.station.verify(asked), [ink], done=True)

    async def at_both(ink):
        return sorted(each.outcome for each in await asyncio.gather(sign(one, ink), sign(two, ink)))

    async with AsyncExitStack() as stack:
        one, two = [await stack.enter_async_context(simulated_shop(store=store)) for _ in range(2)]
        assert (await one.enrol("ada", map(writer.sign, range(20)))).outcome == "enrolled"
        assert await at_both(writer.sign(20)) == ["accepted", "rejected"]

        def cut_power(event):
            if isinstance(event, Prompt) and event.state == "signing":
                server.kill()

        try:
            with one.station.watch(cut_power):
                assert (await sign(one, writer.sign(21), id="cut")).outcome == "fault"
            assert (await two.station.health()).state == "fault"
        finally:
            server.kill()
            await asyncio.to_thread(server.start)
        assert (await sign(one, writer.sign(21), id="cut")).outcome == "fault"
        assert (await sign(two, writer.sign(22))).outcome == "accepted"

        outcomes = [outcome for n in range(3) for outcome in await at_both(stranger.sign(n))]
        assert sorted(outcomes) == ["locked"] + ["rejected"] * 5
        assert (await two.station.operate("audit_verify", {}, "olga")).ok
