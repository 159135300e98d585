"""Windows refuses a read while another process replaces the file. That must not pass for an empty file."""

import pytest

from tray_sentry import state
from tray_sentry.claude.profile import layout_for
from tray_sentry.core import disk
from tray_sentry.core.known_projects import KnownProjects
from tray_sentry.state import prefs


@pytest.fixture
def refuse_one_read(monkeypatch):
    def refuse():
        real = disk.long_path

        def refusing(path):
            monkeypatch.setattr(disk, "long_path", real)
            raise PermissionError

        monkeypatch.setattr(disk, "_REFUSES_BUSY_FILES", True)
        monkeypatch.setattr(disk, "long_path", refusing)

    return refuse


def test_the_preferences_are_still_read(world, refuse_one_read):
    prefs.update(notifications=False)
    refuse_one_read()
    assert not prefs.load().notifications


def test_the_list_of_projects_is_still_read(world, refuse_one_read):
    world.session(world.home)
    world.json("audit")
    layout, own = layout_for(), state.own_files()
    lines = KnownProjects(layout, own).lines()
    refuse_one_read()
    assert KnownProjects(layout, own).lines() == lines != []
