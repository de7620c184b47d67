import asyncio
import json
import os
import re
import sys
from pathlib import Path

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edgesig.service.messages import Request
from edgesig.service.web.openapi import document
from edgesig.service.web.routes import ROUTES
from tests.service.web.harness import ADA, STRANGER, daemon_in
from tests.waiting import until

DOCS = Path(__file__).parents[3] / "docs"
FIRST, SECOND = "the-first-sale-1", "the-second-sale-2"


async def outcomes(daemon):
    _, found = await daemon.ask("operator", "/v1/operations/attempts", {})
    return [attempt["outcome"] for attempt in found["attempts"]]


async def test_a_till_hears_the_outcome_and_nothing_else(daemon):
    assert await daemon.sell(ADA.sign(7), signer="ada", id=FIRST) == {
        "id": FIRST,
        "outcome": "accepted",
    }
    refused = await daemon.sell(STRANGER.sign(7), signer="ada", id=SECOND)
    assert refused == {"id": SECOND, "outcome": "rejected"}
    _, again = await daemon.ask("till", "/v1/verify", {"signer": "ada", "id": FIRST})
    assert again == {"id": FIRST, "outcome": "accepted", "repeated": True}
    _, changed = await daemon.ask(
        "till", "/v1/verify", {"signer": "ada", "id": FIRST, "amount": "9"}
    )
    assert changed["outcome"] == "fault"


async def test_a_till_cancels_its_own_request_while_others_are_busy(daemon):
    sale = await daemon.request(signer="ada", id=FIRST)
    assert (await daemon.ask("till", "/v1/status"))[1]["state"] == "busy"
    assert (await daemon.ask("till", "/v1/verify", {"signer": "ada"}))[1]["outcome"] == "busy"
    assert (await daemon.ask("till", f"/v1/result?id={FIRST}"))[0] == 404
    assert await daemon.ask("till", "/v1/cancel", {"id": SECOND}) == (200, {"applied": False})
    steered = await daemon.ask("operator", "/v1/enrol/control", {"action": "cancel"})
    assert steered == (200, {"applied": False})
    assert await daemon.ask("till", "/v1/cancel", {"id": FIRST}) == (200, {"applied": True})
    assert (await sale)[1]["outcome"] == "cancelled"


async def test_a_till_cannot_cancel_another_sources_request(daemon):
    serial = asyncio.create_task(
        daemon.station.verify(Request(source="serial", signer="ada", id=FIRST))
    )
    await daemon.asked()
    assert await daemon.ask("till", "/v1/cancel", {"id": FIRST}) == (200, {"applied": False})
    serial.cancel()


@pytest.mark.parametrize(
    ("role", "path", "signer"), [("till", "/v1/verify", "ada"), ("operator", "/v1/enrol", "ben")]
)
async def test_a_client_that_goes_away_frees_the_pad(daemon, role, path, signer):
    client = asyncio.create_task(daemon.ask(role, path, {"signer": signer}))
    await daemon.asked()
    client.cancel()
    await until(lambda: daemon.station.prompt.outcome == "cancelled")
    assert (await daemon.sell(ADA.sign(7), signer="ada"))["outcome"] == "accepted"


async def test_a_till_is_told_fault_when_the_daemon_stops(state_dir):
    async with daemon_in(state_dir) as daemon:
        await daemon.enrol("ada")
        reader, writer = await asyncio.open_connection("127.0.0.1", daemon.config.web.port)
        writer.write(
            "POST /v1/verify HTTP/1.1\r\nHost: localhost\r\nContent-Length: 16\r\n"
            f"Authorization: {daemon.headers('till')['Authorization']}\r\n\r\n"
            '{"signer":"ada"}'.encode()
        )
        await daemon.asked()
    assert b'"outcome":"fault"' in await reader.read()
    writer.close()


async def test_a_shadow_verdict_never_reaches_a_till_even_after_the_trial(state_dir):
    async with daemon_in(state_dir, shadow=True) as daemon:
        await daemon.enrol("ada")
        assert (await daemon.sell(ADA.sign(7), signer="ada", id=FIRST))["outcome"] == "shadow"
        assert daemon.station.prompt.outcome == "shadow"
        assert (await daemon.ask("till", "/v1/status"))[1]["shadow"] is True
        assert await outcomes(daemon) == ["accepted"]
    async with daemon_in(state_dir) as daemon:
        _, again = await daemon.ask("till", "/v1/verify", {"signer": "ada", "id": FIRST})
        _, looked_up = await daemon.ask("till", f"/v1/result?id={FIRST}")
        assert again["outcome"] == looked_up["outcome"] == "shadow"


BAD_BODIES = {
    b"": "truncated",
    b'{"signer": "ada", "id": "1"}': "use a UUID",
    b"[]": "Expected `object`",
    b'{"signer": "ada", "source": "gpio"}': "unknown field `source`",
    b'{"signer": "ada", "shortlist": ["ben"]}': "unknown field `shortlist`",
    b'{"signer": " "}': "empty",
    b'{"signer": "a\\nb"}': "control character",
    b'{"signer": "\\ud800"}': "",
    b'{"signer": "\xe9"}': "UTF-8",
    b'{"signer": "ada", "deadline": 1e999}': "deadline",
    b'{"signer": "ada", "deadline": 0}': "deadline",
    b'{"signer": "' + b"a" * 129 + b'"}': "128",
    b"[" * 16000: "Expected `object`",
}


async def test_bad_bodies_are_named_and_start_nothing(daemon):
    async def post(data):
        async with daemon.http.post(
            f"{daemon.url}/v1/verify", data=data, headers=daemon.headers("till")
        ) as response:
            return response.status, await response.json()

    async def unannounced():
        yield b" " * 20_000

    for body, cause in BAD_BODIES.items():
        status, answer = await post(body)
        assert (status, cause in answer["error"]) == (400, True), (body, answer)
    assert [(await post(body))[0] for body in (b" " * 20_000, unannounced())] == [413, 413]
    assert await outcomes(daemon) == []
    assert (await post(b'\xef\xbb\xbf{"signer": "dan"}\r\n'))[1]["outcome"] == "unknown_signer"


FIELDS = sorted({field for r in ROUTES if r.takes for field in r.takes.__struct_fields__})
values = st.text() | st.text(min_size=1, max_size=5) | st.integers() | st.none() | st.floats(0, 1e9)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from(FIELDS), values, max_size=2))
def _collect(bodies, body):
    bodies.append(body)


async def test_no_body_causes_an_internal_error(daemon):
    bodies = [{"signer": "\0"}, {"entry": "\0"}, {"entry": "9" * 30}, {"search": "%\0"}]
    await asyncio.to_thread(_collect, bodies)
    daemon.pad.unplug()  # So that no request waits for ink.
    await until(lambda: daemon.station.prompt.state == "out_of_service")
    for route in (route for route in ROUTES if route.method == "POST"):
        for body in bodies:
            status, answer = await daemon.ask(route.role, route.path, body)
            assert status in (200, 400), (route.path, body, answer)


def test_the_openapi_file_is_current():
    published = json.loads((DOCS / "openapi.json").read_bytes())
    hint = "run: python -m edgesig.service.web.openapi > docs/openapi.json"
    assert published == json.loads(json.dumps(document())), hint


async def test_every_real_answer_fits_the_openapi_file(daemon):
    spec, unchecked = document(), {route.path for route in ROUTES}

    async def check(role, address, body=None):
        status, answer = await daemon.ask(role, address, body)
        path = address.partition("?")[0]
        (operation,) = spec["paths"][path].values()
        assert (status, operation["security"]) == (200, [{role: []}])
        for part, value in (
            (operation["responses"]["200"], answer),
            (operation.get("requestBody"), body),
        ):
            if part:
                schema = part["content"]["application/json"]["schema"]
                jsonschema.validate(value, schema | {"components": spec["components"]})
        unchecked.discard(path)
        return answer

    await daemon.sell(ADA.sign(7), signer="ada", id=FIRST)
    await check("till", "/v1/verify", {"signer": "ada", "id": FIRST})
    await check("till", f"/v1/result?id={FIRST}")
    await check("till", "/v1/cancel", {"id": FIRST})
    await check("till", "/v1/status")
    await check("kiosk", "/v1/kiosk")
    await check("operator", "/v1/health")
    enrolment = asyncio.create_task(check("operator", "/v1/enrol", {"signer": "ben"}))
    await daemon.asked()
    await check("operator", "/v1/enrol/control", {"action": "cancel"})
    await enrolment
    await check("operator", "/v1/operations/signers", {})
    (attempt,) = (await check("operator", "/v1/operations/attempts", {}))["attempts"]
    for name in ("receipt", "compare"):
        await check("operator", f"/v1/operations/{name}", {"entry": attempt["entry"]})
    for name in ("unlock", "erase"):
        await check("operator", f"/v1/operations/{name}", {"signer": "ada"})
    assert unchecked == {"/metrics", "/v1/kiosk/events", "/v1/operator/events"}


async def test_the_manuals_curl_examples_print_what_it_shows(daemon, tmp_path):
    async def sign_when_asked():
        for attempt in range(7, 30):
            await daemon.asked()
            await daemon.pad.play(ADA.sign(attempt))
            daemon.station.control("done")

    blocks = re.findall(r"```console\n(.*?)```", (DOCS / "http-api.md").read_text("utf-8"), re.S)
    lines = "".join(blocks).replace("\\\n", "").replace("http://127.0.0.1:8470", daemon.url)
    commands = [line[2:] for line in lines.splitlines() if line.startswith("$ ")]
    shown = [line for line in lines.splitlines() if not line.startswith("$ ")]
    hand = asyncio.create_task(sign_when_asked())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = await asyncio.create_subprocess_exec(
        *("bash", "-ec", "\n".join(commands).replace("sudo ", "")),
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1"},
        stdout=asyncio.subprocess.PIPE,
    )
    printed, _ = await shell.communicate()
    hand.cancel()
    assert len(shown) > 5
    assert printed.decode().splitlines() == shown
