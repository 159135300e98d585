"""Fitting text into the notification area's fixed buffers."""

MAX_TOOLTIP = 127
MAX_BODY = 255
MAX_TITLE = 63
_BYTES_PER_UNIT = 2


def fit(text: str, units: int) -> str:
    """`text` in at most that many UTF-16 units, never cut inside a pair."""
    data = text.encode("utf-16-le", "replace")
    if len(data) <= units * _BYTES_PER_UNIT:
        return text
    kept = data[: (units - 1) * _BYTES_PER_UNIT]
    return kept.decode("utf-16-le", "ignore") + "…"
