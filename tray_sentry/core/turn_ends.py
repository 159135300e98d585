"""Turns that end without a Stop hook: at Esc or a refused tool, at an error of the API, and at a run's limits."""

import os

from tray_sentry.core.quickjson import load_object, object_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TAIL_BYTES = 1024 * 1024
_INTERRUPTION = "[Request interrupted by user"
_OF_LOCAL_COMMANDS = ("<command-name>", "<local-command-", "<bash-")
"""How the records begin that a person leaves between turns."""


def _last_lines(transcript: str) -> list[bytes]:
    try:
        with open(transcript, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _TAIL_BYTES))
            return file.read(_TAIL_BYTES).splitlines()
    except (OSError, ValueError):
        return []


def _first_text(record: "dict[str, Any]") -> str:
    message = object_of(record, "message")
    content = message.get("content")
    if isinstance(content, list) and content and isinstance(content[0], dict):
        return text_of(content[0], "text")
    return text_of(message, "content")


def _since_the_last_input(transcript: str) -> "list[dict[str, Any]]":
    """The records back to the last prompt, tool result or interruption, the latest first."""
    records = []
    for line in reversed(_last_lines(transcript)):
        record = load_object(line)
        records.append(record)
        if record.get("type") == "user" and not _first_text(record).startswith(_OF_LOCAL_COMMANDS):
            break
    return records


def _has_reached_a_limit(records: "list[dict[str, Any]]") -> bool:
    """That of `--max-turns` or `--max-budget-usd`."""
    spent = next((record.get("totalCostUSD") for record in records if record.get("type") == "cost-state"), None)
    for record in records:
        attachment = object_of(record, "attachment")
        if attachment.get("type") == "max_turns_reached":
            return True
        budget = attachment.get("total") if attachment.get("type") == "budget_usd" else None
        if isinstance(budget, int | float) and isinstance(spent, int | float):
            return spent >= budget
    return False


def was_stopped(transcript: str) -> bool:
    """Whether its last turn ended in one of those ways."""
    records = _since_the_last_input(transcript)
    if _has_reached_a_limit(records):
        return True
    for record in records:
        if record.get("type") == "assistant":
            return record.get("isApiErrorMessage") is True
        if record.get("type") == "user" and _first_text(record).startswith(_INTERRUPTION):
            return True
    return False
