"""Strict JSON without the cost of importing `json`, which imports `re`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    strict = False
    object_hook = None
    object_pairs_hook = None
    array_hook = None  # Since Python 3.15.
    parse_int = int
    parse_float = float
    parse_constant = float


class _StrictOptions(_Options):
    strict = True


try:
    from _json import encode_basestring_ascii as quote
    from _json import make_scanner

    _scan = make_scanner(_Options)  # type: ignore[arg-type]
    _scan_strictly = make_scanner(_StrictOptions)  # type: ignore[arg-type]
except (ImportError, AttributeError, TypeError):  # `_json` is private to CPython.
    import json

    quote = json.dumps
    _scan = json.JSONDecoder(strict=False).raw_decode  # type: ignore[assignment]
    _scan_strictly = json.JSONDecoder().raw_decode  # type: ignore[assignment]

__all__ = ["load_object", "load_strict_object", "quote", "string_at", "text_of"]


def load_object(data: bytes) -> "dict[str, Any]":
    """The object that `data` starts with, or an empty one."""
    text = data.decode("utf-8", "surrogateescape").lstrip("\ufeff \t\r\n")
    try:
        value, _ = _scan(text, 0)
    except (ValueError, StopIteration, RecursionError, SystemError):  # SystemError: see CPython's raise_errmsg
        return {}
    return value if isinstance(value, dict) else {}


def load_strict_object(data: bytes) -> "dict[str, Any]":
    """The object that `data` is, with nothing after it, or an empty one."""
    text = data.decode("utf-8", "surrogateescape").lstrip("\ufeff").strip(" \t\r\n")
    try:
        value, end = _scan_strictly(text, 0)
    except (ValueError, StopIteration, RecursionError, SystemError):
        return {}
    return value if isinstance(value, dict) and end == len(text) else {}


def string_at(text: str, start: int) -> tuple[str | None, int]:
    """The string whose quote is at `start`, and where it ends. None if it is not valid JSON on one line."""
    try:
        value, end = _scan(text, start)
    except (ValueError, SystemError):
        return None, start
    written = text[start:end]
    if "\n" in written or "\r" in written:
        return None, start
    return value, end


def object_of(record: "dict[str, Any]", key: str) -> "dict[str, Any]":
    value = record.get(key)
    return value if isinstance(value, dict) else {}


def text_of(record: "dict[str, Any]", key: str) -> str:
    value = record.get(key)
    return value if isinstance(value, str) else ""
