"""MEMORY.md files that are longer than Claude Code loads."""

import os
from collections.abc import Iterator

from tray_sentry.audit.advice import Advice
from tray_sentry.audit.checks.facts import Facts
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Kind
from tray_sentry.claude import memory_index
from tray_sentry.core import notes
from tray_sentry.core.text import short_path


def find(facts: Facts) -> Iterator[Finding]:
    layout = facts.layout
    of_homes = {home.memory_id: home.memory_dir for home in facts.homes if home.memory_dir}
    others = set(facts.memory_dirs.values()) - set(of_homes.values())
    by_id = {layout.flavour.fold(layout.real_folder(folder)): folder for folder in sorted(others)}
    by_id.update(of_homes)
    for memory_id, folder in by_id.items():
        line = memory_index.first_lost_line(layout.read_index(folder))
        if not line:
            continue
        path = os.path.join(folder, notes.INDEX)
        yield Finding(
            kind=Kind.INDEX_OVERFLOW,
            paths=[path],
            cause=f"Claude Code ignores {short_path(path)} from line {line} on. It loads {memory_index.LIMITS}.",
            advice=Advice("Move the details out of it into separate notes."),
            concerns_home=memory_id in of_homes,
            project=facts.home_with(memory_id),
        )
