"""Windows' ways with paths and arguments, which can be tried on any system."""

import pytest

from tests.support.fake_disk import FakeDisk
from tray_sentry import state
from tray_sentry.core.layout import Layout
from tray_sentry.core.paths import WINDOWS
from tray_sentry.errors import BadPath
from tray_sentry.hook import whereabouts
from tray_sentry.hook.event import SESSION_START, Event
from tray_sentry.system.windows import arguments

LINKS = {
    r"C:\old": r"D:\new",
    r"C:\CASE": r"C:\case",
    "S:\\": r"C:\substituted",
    r"S:\app": r"C:\substituted\app",
    r"M:\app": r"\\server\share\app",
}


def layout():
    return Layout(FakeDisk(WINDOWS, r"C:\Users\al", links=LINKS), "store")


def test_a_start_goes_through_a_junction_but_keeps_its_case_and_its_mapped_drive():
    assert layout().start_dir(r"C:\old") == r"D:\new"
    for folder in (r"C:\CASE", r"S:\app", r"M:\app"):
        assert layout().start_dir(folder) == folder


@pytest.mark.parametrize("source", ["startup", "clear"])
def test_git_bashs_spelling_of_the_launch_folder_is_the_same_folder(source):
    event = Event(SESSION_START, {"source": source, "cwd": r"C:\code\app"}, {"CLAUDE_PROJECT_DIR": "C:/code/app"})
    where = whereabouts.find(event, layout(), state.own_files())
    assert where.folder == where.memory_of == r"C:\code\app"


def test_a_quote_from_a_final_backslash_goes_and_any_other_stays():
    assert arguments.repaired([r'C:\My Project"', 'say "hi"', "~", "*"]) == [r"C:\My Project", 'say "hi"', "~", "*"]
    with pytest.raises(BadPath, match="Leave it out"):
        arguments.repaired([r'C:\My Project" --yes'])


def test_patterns_of_files_are_still_filled_in(world):
    for name in ("a.json", "b.json"):
        world.write(world.root / name)
    assert arguments.repaired(["audit", "--merge", "*.json"]) == ["audit", "--merge", "a.json", "b.json"]
