"""Notes that a synced store holds under another machine's home, while ours has none."""

from collections.abc import Iterator

from tray_sentry.audit.advice import Advice
from tray_sentry.audit.checks.facts import Facts
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Kind
from tray_sentry.claude import foreign
from tray_sentry.core.commands import path_word, word
from tray_sentry.core.disk import PRESENT
from tray_sentry.core.layout import Place
from tray_sentry.core.paths import flavour_of
from tray_sentry.core.text import counted, folder_name, plain


def find(facts: Facts) -> Iterator[Finding]:
    theirs = _folders_with_notes(facts)
    if not theirs:
        return
    for home in facts.homes:
        if home.presence != PRESENT or home.memory_dir is None or home.memory_is_chosen or home.count_notes():
            continue
        if facts.choice_of(home.path).is_apart:
            continue
        counterparts = [folder for folder in theirs if _is_counterpart(facts, home, folder)]
        if counterparts:
            yield _finding(facts, home, max(counterparts, key=lambda folder: theirs[folder]), theirs)


def _folders_with_notes(facts: Facts) -> dict[str, int]:
    """Of other machines, each with how many it has."""
    layout = facts.layout
    config = facts.profile.config
    recorded = {row.bucket: row.folder for row in facts.origins if row.folder}
    found = {}
    for bucket, memory_dir in facts.memory_dirs.items():
        folder = foreign.folder_elsewhere(bucket, recorded.get(bucket, ""), layout, config)
        if folder and (count := layout.count_notes(memory_dir)):
            found[folder] = count
    return found


def _is_counterpart(facts: Facts, home: Place, folder: str) -> bool:
    """It has the same name, or each is the only home of its machine."""
    flavour = facts.layout.flavour
    if flavour_of(folder, flavour).name_of(folder).casefold() == flavour.name_of(home.path).casefold():
        return True
    config = facts.profile.config
    written = foreign.homes_by_machine(config).get(foreign.machine_of(folder, facts.layout, config), [])
    is_their_only_one = len(written) == 1 and "*" not in written[0]
    return is_their_only_one and facts.profile.checker.only_home() is not None


def _finding(facts: Facts, home: Place, folder: str, counts: dict[str, int]) -> Finding:
    machine = foreign.machine_of(folder, facts.layout, facts.profile.config)
    where = f"the machine {plain(machine)}" if machine else "another machine"
    command = f"tray-sentry share-memory {path_word(home.path)} --with {word(folder)}"
    return Finding(
        kind=Kind.OTHER_MACHINE,
        paths=[home.path, folder],
        cause=(
            f"{folder_name(home.path)} has no notes here, but {plain(folder)} on {where} has "
            f"{counted(counts[folder], 'note')} in the same store."
        ),
        advice=Advice("If that is the same project, both can use one memory.", f"`{command}` does that."),
        concerns_home=True,
    )
