"""The copies that a sync leaves when two machines have changed one note."""

import os
import re
from collections.abc import Iterator

from tray_sentry.audit.advice import Advice
from tray_sentry.audit.checks.facts import Facts
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Kind
from tray_sentry.claude import foreign
from tray_sentry.core.text import listed, plain, short_path

_MARKED = re.compile(r"\.sync-conflict-\d|\(.*conflicted copy.*\)|_conflict-\d|\(case conflict|\.conflict\d", re.I)
"""As Syncthing, Dropbox, Nextcloud and rclone name them."""
_NUMBERED = re.compile(r"(.+) (?:\d{1,2}|\(\d{1,2}\))\.md")
"""As iCloud and Google Drive do. OneDrive adds the machine's name."""
_MAX_NAMED = 3


def find(facts: Facts) -> Iterator[Finding]:
    config = facts.profile.config
    machines = [config.machine, *foreign.homes_by_machine(config)]
    by_id = {home.memory_id: home.memory_dir for home in facts.homes if home.memory_dir}
    for home in facts.homes:
        if home.base_dir:
            by_id.setdefault(facts.layout.flavour.fold(home.base_dir), home.base_dir)
    for memory_id, memory_dir in by_id.items():
        copies = [path for path in facts.layout.notes_in(memory_dir) if _is_a_copy(facts, path, machines)]
        if copies:
            yield _finding(memory_dir, copies, facts.home_with(memory_id))


def _is_a_copy(facts: Facts, path: str, machines: list[str]) -> bool:
    folder, name = os.path.split(path)
    if _MARKED.search(name):
        return True
    stems = [name.removesuffix(f"-{machine}.md") for machine in machines if name.endswith(f"-{machine}.md")]
    if numbered := _NUMBERED.fullmatch(name):
        stems.append(numbered[1])
    originals = [os.path.join(folder, f"{stem}.md") for stem in stems]
    return any(facts.disk.look_natively(False, os.path.isfile, original) for original in originals)


def _finding(memory_dir: str, copies: list[str], project: str) -> Finding:
    names = [plain(os.path.basename(path)) for path in copies[:_MAX_NAMED]]
    if len(copies) > _MAX_NAMED:
        names.append(f"{len(copies) - _MAX_NAMED} more")
    what = "a conflict copy" if len(copies) == 1 else "conflict copies"
    return Finding(
        kind=Kind.CONFLICT_COPIES,
        paths=[memory_dir, *copies],
        cause=f"A sync has left {what} in {short_path(memory_dir)}: {listed(names)}.",
        advice=Advice("Claude does not load what only a copy has. Put that into the original, and delete the copy."),
        concerns_home=True,
        items=copies,
        project=project,
    )
