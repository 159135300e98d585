"""The part of a relink that changes Claude Code's own records of the old path."""

import json
import os
import zlib
from collections.abc import Callable

from tray_sentry.claude import client_files as client
from tray_sentry.core.quickjson import load_strict_object, string_at, text_of
from tray_sentry.core.text import counted, short_path
from tray_sentry.rescue.folder_move import FolderMove
from tray_sentry.rescue.path_steps import Fields
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.planner import Planner
from tray_sentry.rescue.project_entries import ProjectEntries

SESSIONS_INDEX = "sessions-index.json"


def _fields(
    source: str, step: Fields, follow: Callable[[str], str], is_wanted: Callable[[bytes], bool] = bool
) -> int | None:
    """Fills `step` from the file's lines. Returns by how much it grows, or None if nothing in it changes."""
    pattern = Fields.pattern(step.names)
    hints = [name.encode() for name in step.names]
    growth = 0
    unchanged = {}
    with open(source, "rb") as file:
        for number, line in enumerate(file):
            if not (any(hint in line for hint in hints) and is_wanted(line)):
                continue
            for _, literal in pattern.findall(line):
                if moved := follow(string_at(literal.decode("utf-8", "surrogateescape"), 0)[0] or ""):
                    encoded = json.dumps(moved, ensure_ascii=False).encode("utf-8", "backslashreplace")
                    step.paths[literal.decode("latin-1")] = encoded.decode("latin-1")
            if (after := Fields.changed(line, pattern, step.paths)) != line:
                step.before.append(zlib.crc32(line.rstrip()))
                step.after.append(zlib.crc32(after.rstrip()))
                growth += len(after) - len(line)
            else:
                unchanged[number] = zlib.crc32(line.rstrip())
    ours = set(step.after)
    step.lookalikes = [number for number, checksum in unchanged.items() if checksum in ours]
    return growth if step.before else None


def rewind(plan: Plan, move: FolderMove, source: str, target: str) -> int:
    """`/rewind` skips a file whose recorded folder is not where it now lies."""
    step = Fields(target, ["realParentDir"], {}, [], [], is_shared=False)
    growth = _fields(
        source, step, move.to, lambda line: text_of(load_strict_object(line), "type")[:12] == "file-history"
    )
    if growth is not None:
        plan.steps.append(step)
    return growth or 0


def sessions_index(plan: Plan, move: FolderMove, source: str, target: str) -> None:
    """Older releases list their sessions from it."""
    old_bucket = os.path.basename(os.path.dirname(source))

    def follow(path: str) -> str:
        *_, bucket, name = ["", *path.replace("\\", "/").split("/")]
        return os.path.join(os.path.dirname(target), name) if bucket == old_bucket else move.to(path)

    step = Fields(target, ["fullPath", "projectPath", "originalPath"], {}, [], [], is_shared=False)
    if os.path.isfile(source) and _fields(source, step, follow) is not None:
        plan.steps.append(step)


def client_files(planner: Planner, move: FolderMove) -> None:
    """Only with consent."""
    plan = planner.plan
    layout = planner.profile.layout
    planned = {os.path.realpath(step.path) for step in plan.steps if isinstance(step, ProjectEntries)}
    planned |= {os.path.realpath(step.path) for step in plan.steps if isinstance(step, Fields) and step.is_shared}
    for path in client.config_files(layout):
        if os.path.realpath(path) not in planned and (entries := ProjectEntries.plan(path, move)):
            plan.steps.append(entries)
            plan.show(f"{short_path(path)}: trust, local MCP servers and the project's other choices follow")
    history = client.history_file(layout)
    step = Fields(history, ["project"], {}, [], [], is_shared=True)
    if os.path.isfile(history) and os.path.realpath(history) not in planned:
        _fields(history, step, move.spelt, lambda line: bool(load_strict_object(line)))
    if step.before:
        plan.steps.append(step)
        plan.show(f"{short_path(history)}: the history of {counted(len(step.before), 'prompt')} follows")
