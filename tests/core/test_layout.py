import json
import os

import pytest

from tests.support.needs import REPOSITORY
from tray_sentry.core.disk import Disk
from tray_sentry.core.layout import Layout, slug

RECORDED = json.loads((REPOSITORY / "tests/data/folder-names.json").read_text())["cases"]


@pytest.mark.parametrize("case", RECORDED, ids=range(len(RECORDED)))
def test_the_slug_is_the_one_that_claude_code_gave(case):
    assert slug(case["cwd"]) == case["folder"]


def test_a_folder_that_no_system_would_take_is_left_as_it_is(world):
    assert Layout(Disk()).real_folder(f"{world.home}{os.sep}a\0b") == f"{world.home}{os.sep}a\0b"


def memory_of(world, folder):
    return world.json("check", folder)["memory_dir"]


@pytest.mark.parametrize("make", [lambda path: path.mkdir(), lambda path: path.write_text("junk")])
def test_any_git_entry_above_decides_the_memory(world, make):
    make(world.root / "w/.git")
    assert memory_of(world, world.elsewhere) == str(world.bucket(world.root / "w") / "memory")


def test_a_gitdir_that_does_not_point_back_is_no_worktree(world):
    world.write(world.home / ".git/worktrees/x/commondir", "../..")
    world.write(world.home / ".git/worktrees/x/gitdir", str(world.root / "third/.git"))
    world.write(world.elsewhere / ".git", f"gitdir: {world.home}/.git/worktrees/x")
    assert world.json("check", world.elsewhere)["status"] == "homeless"
    world.write(world.home / ".git/worktrees/x/gitdir", str(world.elsewhere / ".git"))
    assert world.json("check", world.elsewhere)["status"] == "worktree"


def test_local_settings_beat_the_projects_which_beat_the_users(world):
    for name, path in (
        ("user", world.settings),
        ("project", world.home / ".claude/settings.json"),
        ("local", world.home / ".claude/settings.local.json"),
    ):
        world.write(path, json.dumps({"autoMemoryDirectory": f"~/{name}"}))
        assert memory_of(world, world.home) == str(world.user / name)


def test_memory_that_is_shared_by_a_setting_or_turned_off_is_not_lost(world):
    for settings in ({"autoMemoryDirectory": "~/all"}, {"autoMemoryEnabled": False}):
        world.write(world.settings, json.dumps(settings))
        assert world.json("check", world.elsewhere)["loses"] == ["history"]


def test_another_profile_has_its_own_store_and_may_have_its_own_config(world, monkeypatch):
    profile = world.folder("profile")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(profile))
    verdict = world.json("check", world.home)
    assert verdict["status"] == "home"
    assert verdict["history_dir"] == str(profile / "projects" / slug(str(world.home)))
    world.write(profile / "workdir_homes.json", json.dumps({"nodes": {"BOX": str(world.elsewhere)}}))
    assert world.json("check", world.home)["status"] == "homeless"
