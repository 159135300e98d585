"""What makes Claude Code ignore a whole settings file, and our hook with it."""

import json
import re
from typing import NamedTuple

from tray_sentry.core import claude_settings, jsonc
from tray_sentry.storage import jsonedit

_TEXT = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(rf"{_TEXT}|[ \t]*(?://[^\r\n]*|#[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_TEXT}|,(?=\s*[\]}}])")


class Mistake(NamedTuple):
    cause: str
    """With its line, where it has one."""
    corrected: bytes | None = None
    """The same settings as strict JSON, if only the syntax is wrong."""


def find(data: bytes | None) -> Mistake | None:
    if not (data and data.strip()):
        return None
    try:
        text, encoding = jsonc.decode(data)
        document = jsonc.Document(text)
    except jsonc.SyntaxProblem as problem:
        return Mistake(str(problem))
    settings = document.root.value
    if not isinstance(settings, dict):
        return Mistake("it does not hold an object")
    if wrong := claude_settings.wrong_value(settings):
        node = jsonedit.find(document, wrong[0])
        assert node is not None
        return Mistake(f'line {document.line_of(node.key_start)}: "{node.key}" must be {wrong[1]}')
    try:
        json.loads(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        return _syntax_mistake(document, encoding, error)
    return None


def _syntax_mistake(document: jsonc.Document, encoding: str, error: json.JSONDecodeError) -> Mistake:
    rest = error.doc[error.pos :]
    if rest[:1] in ("/", "#"):
        cause = f"line {error.lineno}: JSON allows no comments"
    elif rest[:1] in (",", "]", "}"):
        line = error.doc.count("\n", 0, error.doc.rfind(",", 0, error.pos + 1)) + 1
        cause = f"line {line}: JSON allows no comma after the last item"
    else:
        cause = f"line {error.lineno}: it is not strict JSON"
    text = document.text
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda match: match[1] or "", text)
    try:
        is_same = json.loads(text.removeprefix("\ufeff")) == document.root.value
    except ValueError:
        is_same = False
    return Mistake(cause, (text if is_same else json.dumps(document.root.value, indent=2) + "\n").encode(encoding))
