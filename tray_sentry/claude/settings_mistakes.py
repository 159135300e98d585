"""What makes Claude Code ignore a whole settings file, and our hook with it."""

import contextlib
import json
import re
from typing import NamedTuple

from tray_sentry.core import claude_settings, jsonc
from tray_sentry.core.text import quoted
from tray_sentry.storage import jsonedit, text_file

_TEXT = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(rf"{_TEXT}|[ \t]*(?://[^\r\n]*|#[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_TEXT}|,(?=\s*[\]}}])")


class Mistake(NamedTuple):
    cause: str
    """With its line, where it has one."""
    corrected: bytes | None = None
    """The same settings as strict JSON, if only the syntax is wrong."""


def find(data: bytes | None) -> Mistake | None:
    if data is None or not data.strip():
        return None
    try:
        file = text_file.decode(data)
        document = jsonc.Document(file.text)
    except ValueError as problem:
        return Mistake(str(problem))
    settings = document.root.value
    if not isinstance(settings, dict):
        return Mistake("it does not hold an object")
    if wrong := claude_settings.wrong_value(settings):
        route, expected = wrong
        node = jsonedit.find(document, route)
        assert node is not None
        key = [step for step in route if isinstance(step, str)][-1]
        what = quoted(key) if route[-1] == key else f"each item of {quoted(key)}"
        return Mistake(f"line {document.line_of(node.key_start)}: {what} must be {expected}")
    try:
        _load_strictly(file.text)
    except json.JSONDecodeError as error:
        return Mistake(_cause_of(error), corrected=file.holding(_as_strict_json(document)))
    return None


def _load_strictly(text: str) -> object:
    return json.loads(text.removeprefix("\ufeff"))


def _cause_of(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if rest.startswith(("/", "#")):
        return f"line {error.lineno}: JSON allows no comments"
    if rest.startswith((",", "]", "}")):
        comma = error.doc.rfind(",", 0, error.pos + 1)
        line = error.doc.count("\n", 0, comma) + 1
        return f"line {line}: JSON allows no comma after the last item"
    return f"line {error.lineno}: it is not strict JSON"


def _as_strict_json(document: jsonc.Document) -> str:
    """In the user's own layout, if dropping comments and trailing commas is enough."""
    text = _COMMENT.sub(_keep_only_strings, document.text)
    text = _TRAILING_COMMA.sub(_keep_only_strings, text)
    with contextlib.suppress(ValueError):
        if _load_strictly(text) == document.root.value:
            return text
    return json.dumps(document.root.value, indent=2) + "\n"


def _keep_only_strings(match: re.Match[str]) -> str:
    return match[1] or ""
