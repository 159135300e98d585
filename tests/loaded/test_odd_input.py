"""Records and instructions that are damaged or odd."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.world import line
from tray_sentry.claude import load_record
from tray_sentry.claude.load_record import LoadedFile, LoadRecord
from tray_sentry.claude.profile import layout_for
from tray_sentry.loaded import mentions
from tray_sentry.loaded.comparison import compare

SNAPSHOT = {"type": "prompt_snapshot", "systemPrompt": ["You have a file-based memory at `C:\\m\\memory\\`. Use it."]}
PIECES = ["@", "a.md", "../", "~/", "\\", " ", "\n", "\0", "(", "]", "<b>", "<!--", "`", "*", "%00", "---", "é", "{x}"]


def read(world, *attachments, tail=""):
    text = "".join(line(attachment=each, type="attachment", cwd=str(world.home)) for each in attachments)
    return load_record.read(str(world.write(world.root / "a.jsonl", text + tail)))


def test_a_snapshot_alone_says_that_nothing_loaded_and_names_the_memory(world):
    record = read(world, SNAPSHOT)
    assert record.files == {}
    assert record.memory_dir == "C:\\m\\memory"


@pytest.mark.parametrize("files", [None, "text", [{"file": "/a/CLAUDE.md"}], [{"path": "/a/CLAUDE.md", "text": "a"}]])
def test_a_format_that_is_not_known_tells_nothing(world, files):
    assert read(world, {"type": "instructions", "files": files}, SNAPSHOT) is None


def test_a_half_written_record_and_a_quoted_one_tell_nothing(world):
    whole = line(attachment=SNAPSHOT, type="attachment")
    assert read(world, tail=whole[:-1]) is None
    assert read(world, tail=line(type="user", message={"content": whole}, toolUseResult=SNAPSHOT)) is None


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gets_one_printable_sentence_for_each_loss(world, text):
    path = str(world.write(world.home / "CLAUDE.md", text))
    world.write(world.home / "a.md", "words")
    record = LoadRecord(str(world.home), time.time() + 1, {path: LoadedFile(path, "Project", text)})
    place = layout_for().place(str(world.home))
    for loss in compare(record, place, place).lost:
        assert loss.as_json()["cause"].isprintable()


LINES = [
    "",
    "",
    "text",
    "- item",
    "  @a.md",
    "    @b.md",
    "@c.md",
    "> @d.md",
    "```",
    "  ~~~",
    "<!--",
    "-->",
    "<pre>",
    "`",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(LINES), max_size=20).map("\n".join))
def test_the_sections_that_are_not_parsed_change_no_mention(text):
    assert mentions.find(text) == list(mentions._in_blocks(text, first_line=1, in_html=False))
