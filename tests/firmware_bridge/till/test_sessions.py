import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.till.frames import MAX_PAYLOAD
from firmware_bridge.till.messages import (
    Header,
    Hello,
    Result,
    Status,
    Unknown,
    Verify,
    encode,
    split,
)
from firmware_bridge.till.sessions import Sessions

SALE = Verify(id="1", signer="ada", amount="9.50")


class Daemon:
    def __init__(self):
        self.sent = []
        self.sessions = Sessions(self.sent.append)
        self.receive = self.sessions.receive

    def greet(self, nonce="n"):
        self.receive(encode(Hello(nonce)))
        return self.last["session"]

    def type(self, text):
        return self.receive(text.replace("|", "\x1c").encode(errors="surrogateescape"))

    @property
    def last(self):
        return split(self.sent[-1])


@pytest.fixture
def daemon():
    return Daemon()


def test_a_till_cannot_choose_its_session(daemon):
    assert daemon.receive(encode(SALE, Header("mine", 1))) is None
    assert daemon.last == {"": "expired", "session": "mine"}


def test_a_till_that_restarts_gets_a_new_session_even_with_the_same_nonce(daemon):
    first = daemon.greet()
    assert daemon.greet() == first  # A resend, after a lost ACK.
    daemon.receive(encode(Status(), Header(first, 1)))
    assert daemon.greet() != first


def test_a_message_counts_once(daemon):
    session = daemon.greet()
    first, second = (encode(SALE, Header(session, seq)) for seq in (1, 2))
    counted = [daemon.receive(body) is not None for body in (first, first, second, first, second)]
    assert counted == [True, False, True, False, False]


def test_a_recorded_conversation_does_nothing_later(daemon):
    hello, sale = encode(Hello("n")), encode(SALE, Header(daemon.greet(), 1))
    assert daemon.receive(sale)
    session = daemon.greet("next")
    assert daemon.receive(encode(Status(), Header(session, 1)))
    for listener in (daemon, Daemon()):
        assert [listener.receive(body) for body in (hello, sale)] == [None, None]
    assert daemon.receive(encode(Status(), Header(session, 2)))


def test_a_restarted_till_is_not_sent_the_answer_to_its_old_sale(daemon):
    old = daemon.receive(encode(SALE, Header(daemon.greet(), 1)))
    daemon.receive(encode(SALE, Header(daemon.greet("next"), 1)))
    daemon.sessions.answer(old.header, Result("1", "accepted"))
    assert daemon.last[""] == "welcome"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("enroll|{}|signer=eve", "only hello, verify"),
        ("erase|{}|signer=ada", "only hello, verify"),
        ("result|{}|id=1|outcome=accepted", "only hello, verify"),
        ("verify|{}|id=1", "signer"),
        ("verify|{}|id=1|signer=ada|ammount=5", "ammount"),
        ("verify|{}|id=1|signer=ada|reference=x|signer=eve", "a second signer"),
        ("verify|{}|id=1|signer=Jos\udce9", "not UTF-8"),
        ("verify|{}|id=1|signer=ada|deadline=soon", "deadline"),
        ("query|{}|id=a\nb", "control character"),
        ("query|{}|id=1|origin=a/b", "origin"),
        ("status|seq=1", "session"),
        ("hello", "nonce"),
    ],
)
def test_a_wrong_message_is_refused_by_name(daemon, text, named):
    assert daemon.type(text.format(f"session={daemon.greet()}|seq=1")) is None
    assert daemon.last[""] == "error"
    assert named in daemon.last["text"]


@given(st.text(), st.text())
def test_any_text_arrives_as_it_was_or_is_not_sent(signer, reference):
    daemon = Daemon()
    sale = Verify(id="1", signer=signer, reference=reference)
    if any(letter < " " or letter == "\x7f" for letter in signer + reference):
        with pytest.raises(ValueError, match="control character"):
            encode(sale)
    elif "\ufffd" not in signer + reference:
        assert daemon.receive(encode(sale, Header(daemon.greet(), 1))).command == sale


names = st.sampled_from([b"id", b"signer", b"origin", b"deadline", b"re", b"nonce", b"", b"\x01"])
values = st.binary(max_size=300) | st.sampled_from([b"1", b"null", b"1e999", b"\x1f", b"9" * 5000])


@given(
    st.sampled_from([b"verify", b"query", b"cancel", b"status", b"hello"]) | st.binary(),
    st.lists(st.tuples(names, values).map(b"=".join), max_size=4),
)
def test_any_message_can_be_answered_in_one_frame(kind, fields):
    daemon = Daemon()
    header = b"session=%b\x1cseq=1" % daemon.greet().encode()
    if asked := daemon.receive(b"\x1c".join([kind, header, *fields])):
        daemon.sessions.answer(asked.header, Unknown(getattr(asked.command, "id", "")))
    assert len(daemon.sent) == 2
    assert len(daemon.sent[-1]) < MAX_PAYLOAD - 33
    assert not set(daemon.sent[-1]) & (set(range(0x20)) - {0x1C})
