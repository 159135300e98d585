"""Moved projects, second clones, and homes whose own notes stop loading."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.needs import posix_only
from tests.support.world import snapshot

pytestmark = posix_only
URL = "https://al:PASSWORD@example.invalid/shop.git"


@pytest.fixture(autouse=True)
def automatic(world):
    world.automatic()


def warning(world, folder, **fields):
    return (world.hook(folder, **fields) or {}).get("systemMessage", "")


def kinds(world):
    return [finding["kind"] for finding in world.json("audit")["findings"]]


def moved_from(world, folder):
    return world.json("check", folder)["moved_from"]


def plain_project(world, name, text="text"):
    folder = world.write(world.user / name / "draft.txt", text).parent
    world.session(folder, age=3600)
    world.notes(folder, a="")
    return folder


def rename(old, new):
    old.rename(new)


def rename_and_edit(old, new):
    for path in old.rename(new).glob("[!.]*"):
        path.unlink()
    (new / "more").write_text("")


def rename_and_link(old, new):
    old.symlink_to(old.rename(new))


def to_another_disk_and_link(old, new):
    shutil.copytree(old, new)
    shutil.rmtree(old)
    old.symlink_to(new)


@pytest.mark.parametrize("move", [rename, rename_and_edit, rename_and_link, to_another_disk_and_link])
@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("is_listed", [True, False])
def test_a_move_is_noticed_and_the_offered_command_cures_it(world, move, has_git, is_listed):
    old = world.project("shop", a="") if has_git else plain_project(world, "shop")
    if is_listed:
        world.configure(old)
    world.cli("audit")
    move(old, new := world.user / "store")
    text = warning(world, new)
    assert "WARNING: store was moved to ~/store from ~" in text
    assert "`tray-sentry relink ~/store`" in text
    assert "cd " not in text
    assert moved_from(world, new) == str(old)
    assert "memory" in world.json("check", new)["loses"]
    world.session(new)
    assert kinds(world) == ["moved-project"]
    assert "FAIL  Memory" in world.cli("doctor", code=1).stdout
    world.cli("relink", "~/store", "--yes")
    assert (world.bucket(new) / "memory/a.md").exists()
    assert warning(world, new) == ""
    assert kinds(world) == []


def test_two_clones_that_vanish_together_are_told_apart(world):
    olds = [world.project(name) for name in ("one", "two")]
    for old in olds:
        world.git(old, "remote", "add", "origin", URL)
    world.cli("audit")
    news = [old.rename(world.user / name) for old, name in zip(olds, ("two", "one"), strict=True)]
    assert [moved_from(world, new) for new in news] == list(map(str, olds))
    assert not [path for path in world.state.rglob("*") if path.is_file() and b"PASSWORD" in path.read_bytes()]


@pytest.mark.parametrize("has_git", [True, False])
def test_a_new_project_in_a_deleted_ones_inode_is_not_taken_for_it(world, has_git):
    old = world.project("shop") if has_git else plain_project(world, "code/shop")
    world.cli("audit")
    shutil.rmtree(old)
    new = world.write(world.user / "code/blog/draft.txt", "text").parent
    if has_git:
        world.repository(new)
    assert moved_from(world, new) is None
    assert warning(world, new) == ""
    assert "not known to have moved" in world.cli("relink", new, "--yes", code=1).stderr


def test_the_daemon_knows_a_project_from_its_first_session_and_tells_of_its_move_at_once(world):
    daemon = world.daemon()
    daemon.settle()
    old = world.project("shop", age=0)
    daemon.expect(id=world.session(world.root).stem)
    daemon.expect(id=world.session(world.root).stem)
    world.launch(new := old.rename(world.user / "store"))
    assert daemon.expect(event="finding", kind="moved-project")["paths"] == [str(old), str(new)]


def test_a_move_before_we_ever_saw_the_project_is_only_a_guess(world):
    new = world.project("shop", a="").rename(world.folder("user/clients") / "shop")
    for configure in (world.automatic, world.configure):
        configure()
        report = world.json("audit")
        for text in (report["findings"][0]["message"], report["folders"][0]["advice"]):
            assert "It may now be ~/clients/shop, but that is only a guess." in text
            assert "a home" not in text
        assert moved_from(world, new) is None


def test_dismissing_a_move_silences_the_hook_too(world):
    old = world.project("shop")
    world.cli("audit")
    world.session(new := old.rename(world.user / "store"))
    world.cli("dismiss", "--finding", world.json("audit")["findings"][0]["id"])
    assert warning(world, new) == ""


@pytest.fixture
def clones(world):
    first = world.project("shop", a="first", clash="first")
    world.git(first.parent, "clone", "shop", "shop2")
    world.session(second := first.parent / "shop2", age=60)
    world.notes(second, b="second", clash="second")
    world.cli("audit")
    return first, second


def test_a_second_clone_is_told_once_and_the_first_never(world, clones):
    first, second = clones
    assert warning(world, second, env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}) == ""
    assert "`tray-sentry share-memory ~/code/shop2`" in warning(world, second)
    assert warning(world, second) == warning(world, first) == ""
    assert [world.json("check", folder)["clone_of"] for folder in clones] == [None, str(first)]
    assert kinds(world) == ["second-clone"]


def test_clones_that_are_listed_and_have_notes_are_kept_apart(world, clones):
    world.configure(*clones)
    assert kinds(world) == []


@pytest.mark.parametrize("settings", [None, '{\n\t"env": {"TOKEN": "SECRET"}\n}', '{"autoMemoryDirectory": ""}'])
def test_sharing_merges_the_notes_shows_nothing_in_git_and_is_undone_exactly(world, clones, settings):
    first, second = clones
    if settings:
        world.write(second / ".claude/settings.local.json", settings)
    before = snapshot(world.claude_dir), snapshot(second / ".claude"), snapshot(second / ".git/info")
    world.cli("share-memory", second, "--dry-run")
    world.cli("share-memory", second, "--yes")
    memory = world.bucket(first) / "memory"
    assert world.json("check", second)["memory_dir"] == str(memory)
    assert sorted(os.listdir(memory)) == ["MEMORY.md", "a.md", "b.md", "clash-2.md", "clash.md"]
    assert "(b.md)" in (memory / "MEMORY.md").read_text()
    assert subprocess.run(["git", "status", "--porcelain"], cwd=second, capture_output=True).stdout == b""
    assert kinds(world) == []
    assert b"SECRET" not in next(world.state.glob("journals/*/done.json")).read_bytes()
    world.cli("undo", "--yes")
    assert (snapshot(world.claude_dir), snapshot(second / ".claude"), snapshot(second / ".git/info")) == before


def test_sharing_refuses_what_would_show_in_git_or_be_ignored(world, clones):
    first, second = clones
    assert "not a second clone" in world.cli("share-memory", first, "--yes", code=1).stderr
    (second / ".claude").symlink_to(world.folder("dotfiles"))
    assert "linked" in world.cli("share-memory", second, "--yes", code=1).stderr
    (second / ".claude").unlink()
    world.write(second / ".claude/settings.local.json", '{"a": 1,}')
    assert "has a mistake" in world.cli("share-memory", second, "--yes", code=1).stderr
    world.git(second, "add", "-f", ".claude")
    assert "committed" in world.cli("share-memory", second, "--yes", code=1).stderr


def test_a_shared_memory_follows_the_first_clones_relink(world, clones):
    first, second = clones
    world.cli("share-memory", second, "--yes")
    world.cli("relink", new := first.rename(world.user / "store"), "--yes")
    assert world.json("check", second)["memory_dir"] == str(world.bucket(new) / "memory")


@pytest.mark.parametrize("is_listed", [True, False])
@pytest.mark.parametrize("cause", ["~/work/.git", "autoMemoryDirectory"])
def test_a_home_whose_notes_stop_loading(world, is_listed, cause):
    home = plain_project(world, "work/novel")
    if is_listed:
        world.configure(home)
    assert warning(world, home) == ""
    if cause == "autoMemoryDirectory":
        world.write(world.settings, json.dumps({cause: "~/mind"}))
    else:
        world.git(home.parent, "init")
    for text in (warning(world, home), world.cli("check", home, code=None).stdout, world.cli("doctor", code=1).stdout):
        assert f"novel's own memory (1 note) is no longer loaded, because {cause}" in text
    assert "memory" in world.json("check", home)["loses"]
    assert kinds(world) == ["unloaded-memory"]
    world.cli("share-memory", home, "--yes")
    assert os.path.exists(os.path.join(world.json("check", home)["memory_dir"], "a.md"))
    assert kinds(world) == []


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_monorepo_and_its_packages_share_on_purpose(world, is_listed):
    root = world.project("mono", a="")
    packages = [world.write(root / "packages" / name / "CLAUDE.md").parent for name in ("web", "api")]
    for package in packages:
        world.session(package)
    if is_listed:
        world.configure(root, *packages)
    assert kinds(world) == []
    world.notes(packages[0], old="")
    assert kinds(world) == ["unloaded-memory"]
