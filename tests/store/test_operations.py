import inspect
from contextlib import suppress

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edgesig.errors import InputError
from edgesig.service.operations import GROUPS, Operations
from edgesig.store import key_file

text = st.text(st.characters(), max_size=12) | st.sampled_from(
    ["ada", "x" * 200, "0" * 32, "0" * 16 + "-1", "0" * 16 + "-" + "9" * 30, "QQ==", "\0", "\ud800"]
)
files = st.fixed_dictionaries({"name": text, "data": text})
values = text | st.integers() | st.booleans() | st.none() | files | st.lists(files, max_size=4)


@st.composite
def calls(draw):
    op = draw(st.sampled_from(sorted(GROUPS.keys() - {"rotate_keys", "erase"})))
    _, *parameters = inspect.signature(getattr(GROUPS[op], op)).parameters.values()
    required = {p.name: text | values for p in parameters if p.default is p.empty}
    optional = {p.name: text | values for p in parameters if p.name not in required}
    return op, draw(st.fixed_dictionaries(required, optional=optional))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(call=calls())
def test_any_arguments_give_a_result_or_an_input_error(till, cheap_passphrase, call):
    with suppress(InputError):
        assert msgspec.json.encode(Operations(till.store, till.policy).call(*call, "o\0\ud800"))


@given(st.binary(), st.binary(min_size=32, max_size=32))
def test_a_key_is_found_among_any_bytes(noise, key):
    line = key_file.format_key(key).encode()
    assert key in key_file.parse_keys(b"\n".join((noise, line, noise)))


def test_a_wrong_name_or_argument_is_named_and_no_model_is_needed(till):
    operations = Operations(till.store, lambda: pytest.fail("loaded the models"))
    assert operations.call("signers", {}, "olga").total == 1
    for op, args, message in (
        ("_scrub", {}, "no operation '_scrub'"),
        ("unlock", {}, "missing required field `signer`"),
        ("unlock", {"signer": "ada", "force": True}, "unknown field `force`"),
        ("receipt", {"entry": "7"}, "not an audit entry's id"),
    ):
        with pytest.raises(InputError, match=message):
            operations.call(op, args, "olga")
