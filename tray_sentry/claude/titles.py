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
PROMPT = 1
SUMMARY = 2
GENERATED = 3
RENAMED = 4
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
_TAG = re.compile(r"<[a-z]+[-_][a-z_-]+>")
"""Claude Code wraps what it adds itself, such as a slash command or an editor's selection, in a tag."""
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
        return PROMPT, _prompt_in(message.get("content"))
    return NO_TITLE, ""


def _prompt_in(content: Any) -> str:
    blocks = content if isinstance(content, list) else [{"text": content}]
    for block in blocks:
        if not isinstance(block, dict):
            continue
        text = text_of(block, "text").lstrip()
        if text and not _TAG.match(text):
            return text
    return ""


def rank_of(record: dict[str, Any]) -> int:
    rank, text = _title_in(record)
    return rank if text.strip() else NO_TITLE


def is_cut_prompt(opening: bytes) -> bool:
    return bool(_CUT_PROMPT.search(opening))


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
    if not line.endswith(b"\n") and (cut := _CUT_PROMPT.search(line)):
        closed_string = cut[1].decode("utf-8", "ignore") + '"'
        prompt, _ = string_at(closed_string, 0)
        return _one_line(prompt or "")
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
