"""The table of automatic homes, and what a message may name."""

import json
import re
import shutil

import pytest

from tests.support.fake_disk import FakeDisk, checker_on
from tests.support.needs import linux_only, posix_only
from tray_sentry.core.paths import MACOS, WINDOWS


@pytest.fixture(autouse=True)
def automatic(world):
    world.automatic()


def status(world, folder):
    return world.json("check", world.folder(folder))["status"]


def warning(world, folder, **fields):
    output = world.hook(folder, **fields)
    return output["hookSpecificOutput"]["additionalContext"] if output else ""


@pytest.mark.parametrize(
    ("files", "start", "expected"),
    [
        ([], "user", "homeless"),
        (["user/CLAUDE.md", "user/.git/HEAD"], "user", "homeless"),
        (["user/Downloads/CLAUDE.md"], "user/Downloads", "homeless"),
        (["user/Downloads/CLAUDE.md"], "user/Downloads/x", "home"),
        ([], "t", "homeless"),
        ([".git/HEAD"], ".", "homeless"),
        ([], "System32", "homeless"),
        ([], "user/Claude/scratch-workspaces/1", "homeless"),
        ([], "user/new", "home"),
        (["user/.git/HEAD"], "user/new", "home"),
        (["a/.git/HEAD"], "a/src/deep", "subdir"),
        (["a/.git/HEAD", "a/web/CLAUDE.md"], "a/web", "home"),
        (["a/.git/HEAD", "a/web/AGENTS.md"], "a/web/src", "subdir"),
        (["a/.git/HEAD", "a/web/.claude/settings.json"], "a/web", "home"),
        (["a/.git/HEAD", "a/web/.claude/settings.local.json"], "a/web", "subdir"),
        (["a/.git/HEAD", "a/lib/.git"], "a/lib", "subdir"),
        (["a/.git/HEAD", "a/p/x/CLAUDE.md", "a/p/y/CLAUDE.md"], "a/p", "subdir"),
        (["c/x/.git/HEAD"], "c", "home"),
        (["c/x/.git/HEAD", "c/y/CLAUDE.md"], "c", "homeless"),
        (["c/x/.git/HEAD", "c/y/CLAUDE.md"], "c/new", "home"),
        (["c/x/.git/HEAD", "c/y/CLAUDE.md", "c/CLAUDE.md"], "c", "home"),
        (["user/.git/HEAD", "user/c/x/.git/HEAD", "user/c/y/.git/HEAD"], "user/c", "homeless"),
    ],
)
def test_the_table(world, files, start, expected):
    for name in files:
        world.write(world.root / name)
    assert status(world, start) == expected
    assert bool(world.hook(world.root / start)) == (expected != "home")


@pytest.mark.parametrize("recorded", [False, True])
def test_used_projects_count_at_any_depth_and_notes_make_a_home_unless_it_holds_projects(world, recorded):
    for name in ("c/org/x", "c/org/y"):
        world.folder(f"{name}/.git")
    world.notes(world.root / "c", stray="")
    assert [status(world, "c"), status(world, "c/docs")] == ["home", "subdir"]
    for name in ("c/org/x", "c/org/y"):
        world.session(world.root / name)
    if recorded:
        world.cli("audit")
    assert [status(world, "c"), status(world, "c/docs")] == ["homeless", "home"]


@posix_only
def test_a_worktree_belongs_to_its_main_checkout_even_after_it_is_removed(world):
    shop = world.project("shop")
    world.git(shop, "worktree", "add", feature := world.user / "feat")
    sessions = [world.session(folder).stem for folder in (feature, world.folder(feature / "src"))]
    for _ in range(2):
        found = {s["id"]: (s["status"], s["project"]) for s in world.json("sessions", "--all")}
        assert [found[session] for session in sessions] == [("worktree", str(shop)), ("subdir", str(shop))]
        shutil.rmtree(feature, ignore_errors=True)


def test_listed_homes_and_allowed_folders_are_judged_as_without(world):
    world.automatic(world.user / "Documents", always_ok_dirs=["~"])
    assert [status(world, name) for name in ("user/Documents", "user/Documents/x", "user")] == [
        "home",
        "subdir",
        "allowed",
    ]
    assert world.json("check", world.root)["home"] == str(world.user / "Documents")
    assert world.json("check", world.root)["project"] is None


@linux_only
def test_translated_and_linked_everyday_folders_are_quiet(world):
    world.write(world.user / ".config/user-dirs.dirs", 'XDG_DOWNLOAD_DIR="$HOME/Téléchargements"\n')
    (world.user / "Desktop").symlink_to(world.folder("big/desk"))
    daemon = world.daemon()
    quiet = [world.session(world.folder(name)).stem for name in ("user/Téléchargements", "big/desk", "user")]
    daemon.expect(id=quiet[-1])
    daemon.expect(id=world.session(world.root).stem)
    daemon.settle()
    assert len(world.json("sessions")) == 4
    assert world.json("status")["unseen"] == 1


@pytest.mark.parametrize(
    ("flavour", "user", "start", "quiet"),
    [
        (WINDOWS, r"C:\Users\al", r"c:\users\AL\OneDrive\Documents", True),
        (WINDOWS, r"C:\Users\al", r"C:\Users\al\AppData\Local\Temp", True),
        (WINDOWS, r"C:\Users\al", r"C:\Windows\Temp\x", False),
        (WINDOWS, r"C:\Users\al", "D:\\", False),
        (MACOS, "/Users/al", "/private/var/folders/ab/cd/T", True),
        (MACOS, "/Users/al", "/Applications", False),
    ],
)
def test_other_systems(flavour, user, start, quiet):
    disk = FakeDisk(flavour, user, [start], OneDrive=r"C:\Users\al\OneDrive")
    verdict = checker_on(disk, '{"auto_homes": true}').verdict(start)
    assert verdict.status == "homeless"
    assert verdict.is_quiet == quiet


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (True, "home"),
        (["box.lan"], "home"),
        ("BOX", "home"),
        (["PC"], "unlisted"),
        (False, "unlisted"),
        ("true", "unlisted"),
    ],
)
def test_which_machines_the_key_covers(world, value, expected):
    world.write(world.config, json.dumps({"auto_homes": value}))
    result = world.cli("check", world.elsewhere, "--json")
    assert json.loads(result.stdout)["status"] == expected
    assert ("without quotes" in result.stderr) == (value == "true")


def test_the_switch_and_a_rename_change_only_this_machine(world):
    world.write(world.config, json.dumps({"auto_homes": True, "nodes": {"BOX": str(world.home), "PC": "/a"}}))
    names = lambda: json.loads(world.config.read_text()).get("auto_homes")  # noqa: E731
    for words, expected in (
        ("home auto off", ["PC"]),
        ("home auto on", ["PC", "BOX"]),
        ("machine rename PC TOWER", ["BOX", "TOWER"]),
        ("machine remove TOWER", ["BOX"]),
    ):
        world.cli(*words.split())
        assert names() == expected


@posix_only
def test_home_list_marks_the_automatic_ones(world):
    shop, blog = world.project("shop"), world.folder("user/code/blog")
    world.notes(blog, a="")
    world.automatic(world.home)
    assert world.json("home", "list") == [str(world.home)]
    assert world.json("home", "list", "--all") == list(map(str, (world.home, shop, blog)))
    assert "~/code/shop  (automatic)" in world.cli("home", "list").stdout


@posix_only
@pytest.mark.parametrize("mode", ["automatic", "recorded", "listed"])
def test_without_evidence_the_likeliest_are_choices_and_none_is_said_to_be_missing(world, mode):
    projects = [world.project(name, age, note="") for name, age in (("a", 400), ("b", 100), ("c", 300), ("../x", 50))]
    if mode == "listed":
        world.configure(*projects)
    if mode == "recorded":
        world.cli("audit")
    offered = lambda folder: re.findall(r"`cd (\S+) && claude`", warning(world, folder))  # noqa: E731
    assert offered(world.user) == ["~/x", "~/code/b", "~/code/c"]
    assert offered(world.user / "code") == ["~/code/b", "~/code/c", "~/code/a"]
    assert "No project's memory is loaded." in warning(world, world.user)
    assert "note" not in warning(world, world.user) + world.cli("check", world.user, code=1).stdout
    world.session(projects[0])
    assert offered(world.user)[0] == "~/code/a"


@posix_only
@pytest.mark.parametrize("line", [b"\0\tjunk", b"\xff\t\xff\t1\t1", b"-a\t", b"\t", b""])
def test_a_damaged_line_among_the_known_projects_is_passed_over(world, line):
    for name, age in (("a", 200), ("b", 100)):
        world.project(name, age, note="")
    world.cli("audit")
    (known,) = world.state.glob("projects/*")
    known.write_bytes(known.read_bytes().replace(b"\n", b"\n" + line + b"\n", 1))
    assert "run `cd ~/code/b && claude` or `cd ~/code/a && claude`." in warning(world, world.folder("t"))


@posix_only
def test_with_no_history_at_all_the_projects_in_the_folder_are_offered(world):
    for name in ("a", "b"):
        world.folder(f"user/code/{name}/.git")
    assert "`cd ~/code/a && claude` or `cd ~/code/b && claude`" in warning(world, world.user / "code")


@posix_only
def test_among_several_listed_homes_a_fresh_clone_is_not_sent_to_another(world):
    world.configure(world.project("a"), world.project("b"))
    text = warning(world, world.repository(world.user / "code/fresh"))
    assert "`tray-sentry home add ~/code/fresh`" in text
    assert "cd " not in text


@posix_only
def test_checkpoints_follow_automatic_homes(world):
    world.cli("checkpoints", "on")
    shop = world.project("shop")
    for folder in (shop, world.user):
        world.hook(folder, "Stop")
    assert [path.parents[1] for path in world.projects.glob("*/memory/*autosnap.md")] == [world.bucket(shop)]
