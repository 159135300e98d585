"""Backslashes in the config's strings, where people type Windows paths as they are."""

_ESCAPES = {'"': '"', "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_ESCAPES_IN_A_PATH = {'"': '"', "\\": "\\", "/": "/"}
_LETTER_ESCAPES = ("\\b", "\\f", "\\n", "\\r", "\\t")
_HEX_DIGITS = "0123456789abcdefABCDEF"
_DOUBLE_BACKSLASH = "\\\\"


def is_escaped(text: str, at: int) -> bool:
    """Whether an odd number of backslashes stands before that position."""
    first = at
    while text[first - 1] == "\\":
        first -= 1
    return (at - first) % 2 == 1


def has_letter_escape(raw: str) -> bool:
    """Whether JSON would read a control character into it, as into `D:\\new`."""
    without_doubled = raw.replace(_DOUBLE_BACKSLASH, "")
    return any(escape in without_doubled for escape in _LETTER_ESCAPES)


def starts_windows_path(raw: str) -> bool:
    text, _, _ = raw.partition('"')
    text = text.lstrip(" '\u202a“")
    if text.startswith("%"):
        variable, _, _ = text.removeprefix("%").partition("%")
        return variable.isidentifier()
    if text.startswith(("~", "$")):
        first_name, backslash, rest = text.partition("\\")
        return bool(backslash) and "/" not in first_name and " " not in first_name and not rest.startswith("/")
    if text.startswith((":\\", ":/"), 1) and text[0].isalpha():
        return True
    return text.startswith(_DOUBLE_BACKSLASH)


def unescape(raw: str, is_path: bool) -> str:
    """The text that `raw` stands for. A backslash that begins no escape stays."""
    escapes = _ESCAPES_IN_A_PATH if is_path else _ESCAPES
    # In a path, \u is an escape only if the separators were written as JSON wants them.
    reads_unicode = not is_path or _DOUBLE_BACKSLASH in raw[2:] or "/" in raw
    pieces = []
    if is_path and _is_typed_share(raw):
        pieces.append("\\")  # Its two backslashes are about to be read as one.
    at = 0
    while (backslash := raw.find("\\", at)) >= 0:
        pieces.append(raw[at:backslash])
        letter = raw[backslash + 1 : backslash + 2]
        digits = raw[backslash + 2 : backslash + 6]
        if letter == "u" and reads_unicode and _is_code(digits):
            pieces.append(chr(int(digits, 16)))
            at = backslash + 6
        elif letter in escapes:
            pieces.append(escapes[letter])
            at = backslash + 2
        else:
            pieces.append("\\")
            at = backslash + 1
    pieces.append(raw[at:])
    return _with_surrogates_paired("".join(pieces))


def _is_typed_share(raw: str) -> bool:
    return raw.startswith(_DOUBLE_BACKSLASH) and not raw.startswith(_DOUBLE_BACKSLASH + "\\")


def _is_code(digits: str) -> bool:
    return len(digits) == 4 and all(digit in _HEX_DIGITS for digit in digits)


def _with_surrogates_paired(text: str) -> str:
    """JSON escapes an emoji as two halves."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
