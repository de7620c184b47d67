"""The frames in the protocol's page are the ones that the code sends and accepts."""

import re
import secrets
from pathlib import Path

from firmware_bridge.till.frames import frame
from firmware_bridge.till.messages import Pending, Result, State
from firmware_bridge.till.seal import seal, unseal
from firmware_bridge.till.sessions import Sessions

PAGE = (Path(__file__).parents[3] / "docs/till-protocol.md").read_text()
FRAME = re.compile(r"^([TD])  (\S+)  (\w\w)$", re.MULTILINE)
CONVERSATIONS = [found for block in PAGE.split("```") if (found := FRAME.findall(block))]
ANSWERS = [
    [[State("idle")], [Pending("1042", again="tap"), Result("1042", "accepted")]],
    [[Result("1042", "accepted", repeated=True)]],
    [],
]


def test_a_daemon_answers_as_the_page_says(monkeypatch):
    tokens = iter(re.findall(r"^D  welcome.*session=(\w+)", PAGE, re.MULTILINE))
    monkeypatch.setattr(secrets, "token_hex", lambda size: next(tokens))
    keys = [None, None, bytes(range(16))]
    for conversation, answers, key in zip(CONVERSATIONS, map(iter, ANSWERS), keys, strict=True):
        sent = []
        daemon = Sessions(sent.append)
        for sender, text, lrc in conversation:
            payload = text.replace("|", "\x1c").encode()
            assert frame(payload)[-1] == int(lrc, 16), text
            if sender == "D":
                assert seal(sent.pop(0), "D", key) == payload
            elif asked := daemon.receive(unseal(payload, "T", key)):
                for answer in next(answers):
                    daemon.answer(asked.header, answer)
        assert sent == []


def test_the_frame_that_is_spelt_out():
    assert frame(seal(b"hello\x1cnonce=41", "T", None)).hex(" ") in PAGE
