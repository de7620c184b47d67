import asyncio

from aiohttp import WSCloseCode

from edgesig.service.web.screens import REPLACED
from edgesig.service.web.tokens import Role
from tests.service.web.harness import ADA, BROWSER, daemon_in
from tests.waiting import until


async def heard(socket, state):
    """Every event up to the prompt with this state."""
    events = [await socket.receive_json()]
    while events[-1].get("state") != state:
        events.append(await socket.receive_json())
    return events


async def closed(socket):
    async for _ in socket:
        pass
    return socket.close_code


def ink(turn, samples):
    points = [[sample.t, sample.x, sample.y, sample.contact] for sample in samples]
    return {"event": "ink", "turn": turn, "sent": 0, "points": points}


async def test_only_the_kiosk_sees_a_sales_ink_and_nobody_sees_a_score(daemon):
    async with daemon.events("kiosk") as kiosk, daemon.events("operator") as operator:
        await daemon.sell(ADA.sign(7), signer="ada")
        at_kiosk, at_desk = await heard(kiosk, "result"), await heard(operator, "result")
    assert "ink" in {event["event"] for event in at_kiosk}
    assert "ink" not in {event["event"] for event in at_desk}
    assert "score" not in str(at_kiosk)


async def test_a_page_cannot_write_when_a_real_pad_is_configured(daemon):
    async with daemon.events("kiosk") as kiosk:
        sale = await daemon.request(signer="ada")
        turn = daemon.station.prompt.turn
        await kiosk.send_json(ink(turn, ADA.sign(7)))
        for action in ("done", "cancel"):
            await kiosk.send_json({"event": "button", "turn": turn, "action": action})
        assert (await sale)[1]["outcome"] == "cancelled"


async def test_late_ink_and_buttons_never_reach_the_next_request(state_dir):
    async with daemon_in(state_dir, pad=BROWSER) as daemon, daemon.events("kiosk") as kiosk:
        await daemon.enrol("ada")
        first = await daemon.request(signer="ada")
        old = daemon.station.prompt.turn
        daemon.station.control("cancel")
        await first

        async def sell(ink_turn=None):
            sale = await daemon.request(signer="ada")
            turn = daemon.station.prompt.turn
            await kiosk.send_json({"event": "button", "turn": old, "action": "cancel"})
            await kiosk.send_json(ink(ink_turn or turn, ADA.sign(7)))
            for action in ("done", "cancel") if ink_turn else ("done",):
                await kiosk.send_json({"event": "button", "turn": turn, "action": action})
            return (await sale)[1]["outcome"]

        assert await sell(old) == "cancelled"
        assert await sell() == "accepted"


async def test_a_page_that_leaves_in_mid_stroke_is_a_fault_and_counts_against_nobody(state_dir):
    async with daemon_in(state_dir, pad=BROWSER) as daemon:
        await daemon.enrol("ada")
        async with daemon.events("kiosk") as kiosk:
            sale = await daemon.request(signer="ada")
            touching = [sample for sample in ADA.sign(7) if sample.contact]
            await kiosk.send_json(ink(daemon.station.prompt.turn, touching[:80]))
        assert (await sale)[1]["outcome"] == "fault"
        _, found = await daemon.ask("operator", "/v1/operations/signers", {})
        assert found["signers"][0]["failures"] == 0


async def test_the_newest_page_is_the_pad(state_dir):
    async with daemon_in(state_dir, pad=BROWSER) as daemon, daemon.events("kiosk") as first:
        async with daemon.events("kiosk") as second:
            assert await closed(first) == REPLACED
            await heard(second, "idle")
            assert daemon.station.devices["pad"] is None
        await until(lambda: daemon.station.devices["pad"])


async def test_a_message_that_makes_no_sense_closes_the_connection(daemon):
    for text in ("{", "[" * 100_000, '{"event": "button", "turn": 1, "action": "redo"}'):
        async with daemon.events("kiosk") as kiosk:
            await kiosk.send_str(text)
            assert await closed(kiosk) == WSCloseCode.POLICY_VIOLATION


async def test_a_replaced_token_ends_its_connection_before_the_next_prompt(daemon):
    async with daemon.events("kiosk") as kiosk:
        await heard(kiosk, "idle")
        daemon.tokens.renew(Role.KIOSK)
        sale = asyncio.create_task(daemon.ask("till", "/v1/verify", {"signer": "nobody"}))
        assert [frame async for frame in kiosk] == []
        await sale
