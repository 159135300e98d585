"""Sessions' titles and notes' descriptions: the only words of a user's that we ever show, and only with consent.

They are read when they are shown. What is kept of a title is where in its transcript it stands. See docs/privacy.md.
"""

import os
import re
from typing import Any

from tray_sentry.core.disk import READ_FLAGS, read_file
from tray_sentry.core.quickjson import load_object, string_at, text_of
from tray_sentry.core.text import plain

NO_TITLE = 0
COMMAND = 1
"""One that the model does not answer, such as /model or a line for the shell."""
PROMPT = 2
SUMMARY = 3
GENERATED = 4
RENAMED = 5
"""A title of a higher rank replaces one of a lower."""
OPENING = re.compile(rb'"(?:custom-title|ai-title|summary)"')
_RANK_AND_KEY_BY_TYPE = {
    "custom-title": (RENAMED, "customTitle"),
    "ai-title": (GENERATED, "aiTitle"),
    "summary": (SUMMARY, "summary"),
}
_CUT_PROMPT = re.compile(
    rb'"role": ?"user", ?"content": ?(?:\[\{"type": ?"text", ?"text": ?)?("(?:[^"\\]|\\u....|\\[^u]){1,400})'
)
_DESCRIPTION = re.compile(r"---\s*\n(?:(?!---).*\n)*?description:[ \t]*(?:[>|]-?\s*)?(.*)")
_TAGGED = re.compile(r"<([a-z]+[-_][a-z_-]+)(?: [^<>]*)?>(.*?)(?:</\1>|\Z)", re.DOTALL)
"""Claude Code wraps what it adds itself, such as a slash command or an editor's selection, in a tag."""
_MARKER = re.compile(r"\[(?:Request interrupted|Image|Pasted text|\.\.\.Truncated text)[^\]\n]*\]")
_OPENINGS_OF_THE_CLIENT = ("Caveat: The messages below", "This session is being continued from")
_LENGTH = 120
_LONGEST_RECORD = 64 * 1024
_LONGEST_FRONT_MATTER = 4096


def _title_in(record: dict[str, Any]) -> tuple[int, str]:
    """Its rank and its text."""
    kind = text_of(record, "type")
    if kind in _RANK_AND_KEY_BY_TYPE:
        rank, key = _RANK_AND_KEY_BY_TYPE[kind]
        return rank, text_of(record, key)
    is_typed = kind == "user" and not record.get("isMeta") and not record.get("isCompactSummary")
    message = record.get("message")
    if is_typed and isinstance(message, dict):
        return _title_of_message(message.get("content"))
    if text_of(record, "subtype") == "local_command":
        return _command_in(text_of(record, "content"))
    return NO_TITLE, ""


def _title_of_message(content: Any) -> tuple[int, str]:
    blocks = content if isinstance(content, list) else [{"text": content}]
    texts = [text_of(block, "text")[:_LONGEST_RECORD] for block in blocks if isinstance(block, dict)]
    for text in texts:
        if words := _own_words(text):
            return PROMPT, words
    return _command_in("".join(texts))


def _unless_typed(tagged: re.Match[str]) -> str:
    """A tag in the middle of a line that is never closed is the person's own, such as the name of an element."""
    is_closed = tagged[0].endswith(f"</{tagged[1]}>")
    before = tagged.string[: tagged.start()]
    begins_a_line = not before.strip() or before.endswith(("\n", ">"))
    if is_closed or begins_a_line:
        return ""
    first_line, _, _ = tagged[0].partition("\n")
    return first_line


def _own_words(text: str) -> str:
    words = _MARKER.sub("", _TAGGED.sub(_unless_typed, text)).strip()
    return "" if words.startswith(_OPENINGS_OF_THE_CLIENT) else words


def _command_in(text: str) -> tuple[int, str]:
    """As it was typed. One that the model answers begins with its message, and counts as a prompt."""
    parts = dict(_TAGGED.findall(text))
    if "bash-input" in parts:
        return COMMAND, f"!{parts['bash-input']}"
    if "command-name" not in parts:
        return NO_TITLE, ""
    rank = PROMPT if text.startswith("<command-message>") else COMMAND
    return rank, f"{parts['command-name']} {parts.get('command-args', '')}"


def rank_of(record: dict[str, Any], transcript: str) -> int:
    rank, text = _title_in(record)
    if not text.strip() or (rank > PROMPT and _is_another_sessions(record, transcript)):
        return NO_TITLE
    return rank


def _is_another_sessions(record: dict[str, Any], transcript: str) -> bool:
    """Old releases write the summaries of earlier conversations into a new one's file, each with its last message."""
    session_id = text_of(record, "sessionId")
    if session_id:
        return session_id != os.path.splitext(os.path.basename(transcript))[0]
    last_message = text_of(record, "leafUuid").encode("ascii", "replace")
    if not last_message:
        return False
    with open(os.open(transcript, READ_FLAGS), "rb") as file:
        return not any(b'"uuid":"' + last_message + b'"' in line for line in file)


def is_cut_prompt(opening: bytes) -> bool:
    return bool(_cut_prompt(opening))


def _cut_prompt(opening: bytes) -> str:
    cut = _CUT_PROMPT.search(opening)
    if not cut:
        return ""
    closed_string = cut[1].decode("utf-8", "ignore") + '"'
    prompt, _ = string_at(closed_string, 0)
    return _own_words(prompt or "")


def _one_line(text: str) -> str:
    words = " ".join(text[: 4 * _LENGTH].split())
    if len(words) > _LENGTH:
        words = words[: _LENGTH - 1] + "…"
    return plain(words)


def title_at(path: str, offset: int) -> str:
    """Empty if the file has changed so that no title stands there."""
    try:
        with open(os.open(path, READ_FLAGS), "rb", buffering=2048) as file:
            file.seek(offset)
            line = file.readline(_LONGEST_RECORD)
    except OSError:
        return ""
    if not line.endswith(b"\n") and (prompt := _cut_prompt(line)):
        return _one_line(prompt)
    _, title = _title_in(load_object(line))
    return _one_line(title)


def description_of(note: str) -> str:
    """From its front matter."""
    try:
        opening = read_file(note, _LONGEST_FRONT_MATTER, cut=True)
    except OSError:
        return ""
    found = _DESCRIPTION.match(opening.decode("utf-8-sig", "replace"))
    if not found:
        return ""
    return _one_line(found[1].strip().strip("\"'"))
