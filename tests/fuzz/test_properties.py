import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz import targets
from tray_sentry.core import jsonc
from tray_sentry.storage import jsonedit

PIECES = [b"", b'"', b"\\", b"\\u", b"{", b"}", b"[", b",", b"\n", b"\0", b"\xff", b"1e999", b"null", b"\\ud800", b"/*"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize("target", targets.SEEDS, ids=lambda target: target.__name__)
@given(edits=st.lists(st.tuples(st.integers(0, 120), st.integers(0, 6), st.sampled_from(PIECES)), max_size=4))
def test_a_damaged_input_is_read_or_refused(target, edits):
    data = targets.SEEDS[target]
    for start, length, piece in edits:
        data = data[:start] + piece + data[start + length :]
    target(data)


@given(JSON, st.booleans())
def test_plain_json_reads_as_json(value, escaped):
    assert jsonc.Document(json.dumps(value, ensure_ascii=escaped)).root.value == value


@given(st.dictionaries(st.text(), JSON, max_size=3), JSON, st.sampled_from([None, 2, 4, "\t"]))
def test_removing_what_was_put_gives_back_the_same_text(document, value, indent):
    text = json.dumps({"outer": document}, indent=indent)
    edited = jsonedit.put(text, ["outer", "our key"], value)
    assert json.loads(edited) == {"outer": document | {"our key": value}}
    assert jsonedit.remove(edited, ["outer", "our key"]) == text
