import json
import os
import sqlite3
import time

import pytest

from tests.support.fake_disk import FakeDisk
from tests.support.needs import linux_only, posix_only
from tests.support.world import line, shown
from tray_sentry import system
from tray_sentry.claude.profile import guest_layout
from tray_sentry.claude.projects import Store
from tray_sentry.core.folder_finder import FolderFinder
from tray_sentry.core.layout import Layout
from tray_sentry.core.paths import WINDOWS
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.storage import timeout_disk
from tray_sentry.system.macos.host import SYSTEM as MACOS


def only(world):
    (session,) = world.json("sessions", "--all")
    return session


def test_sessions_are_listed_newest_first_with_their_facts(world):
    old, new = world.session(world.elsewhere, age=500, entrypoint="sdk-ts"), world.session(world.user, age=100)
    world.session(world.home)
    world.session(world.elsewhere, age=40 * 86400)
    found = world.json("sessions")
    assert [(s["id"], s["start_dir"], s["headless"], s["live"]) for s in found] == [
        (new.stem, str(world.user), False, False),
        (old.stem, str(world.elsewhere), True, False),
    ]
    assert found[0]["started"].endswith("+00:00")
    assert len(world.json("sessions", "--all")) == 4


def test_subagents_are_not_sessions_and_a_copy_counts_once(world):
    session = world.session(world.elsewhere)
    world.session(world.elsewhere, session_id="agent-1")
    world.session(world.elsewhere, sidechain=True)
    world.session(world.elsewhere, session.with_suffix("") / "subagents")
    world.session(world.elsewhere, world.bucket(world.user), session_id=session.stem)
    assert only(world)["id"] == session.stem
    assert world.json("audit")["subagent_transcripts"] == 3


def test_each_of_many_transcripts_keeps_its_own_facts_while_some_vanish(world, monkeypatch):
    paths = [
        world.session(world.elsewhere, session_id=f"s{n:03}", entrypoint=f"e{n}", prompt="x" * (n % 7 * 500))
        for n in range(250)
    ]
    listed = Store.transcripts

    def list_and_delete(store, bucket):
        names = listed(store, bucket)
        for path in paths[::50]:
            path.unlink()
        return names

    monkeypatch.setattr(Store, "transcripts", list_and_delete)
    with Catalog() as catalog:
        found = {session.id: (session.entrypoint, session.size) for session in catalog.refresh().sessions()}
        assert catalog.problems() == []
    assert found == {path.stem: (f"e{n}", path.stat().st_size) for n, path in enumerate(paths) if n % 50}


def test_without_a_cwd_a_sibling_gives_the_folder(world):
    gone = world.root / "w/gone_app"
    world.session(gone)
    world.session(None, world.bucket(gone))
    assert [session["start_dir"] for session in world.json("sessions")] == [str(gone)] * 2


@pytest.mark.parametrize("name", ["w/my_app.v2", "w/项目/" + "long name/" * 21 + "end"], ids=["short", "hashed"])
def test_without_a_sibling_the_disk_is_walked_along_the_slug(world, name):
    if os.name == "nt" and len(name) > 100:
        pytest.skip("too long for Windows")
    folder = world.folder(name)
    world.folder("w/my/other")
    world.session(None, world.bucket(folder))
    assert only(world)["start_dir"] == str(folder)


def test_several_or_no_fitting_folders_are_unknown(world):
    world.session(None, world.bucket(world.root / "w/a/b"))
    assert only(world)["status"] == "unknown"
    assert only(world)["start_dir"] is None
    candidates = [str(world.folder("w/a/b")), str(world.folder("w/a_b"))]
    assert only(world)["status"] == "unknown"
    assert only(world)["candidates"] == candidates


def test_a_windows_slug_is_walked_from_its_drive_in_any_case():
    layout = Layout(FakeDisk(WINDOWS, r"C:\Users\al", [r"c:\My_App\v2"]), "store")
    assert FolderFinder(layout).named("c--my-app-v2") == [r"c:\My_App\v2"]


def test_a_moved_session_is_judged_where_it_now_lives(world):
    path = world.session(world.elsewhere, world.bucket(world.home))
    with path.open("a") as file:
        file.write(line(type="relocated", relocatedCwd=str(world.home)))
    assert only(world)["status"] == "home"
    assert only(world)["start_dir"] == str(world.home)
    assert world.json("audit")["findings"] == []


@linux_only
def test_other_machines_sessions_are_foreign_but_a_deleted_folder_is_not(world):
    world.write(world.config, json.dumps({"nodes": {"BOX": str(world.home), "SERVER": "/nonexistent/app"}}))
    foreign = [
        world.session(cwd) for cwd in (r"C:\Users\al", "/Users/al/p", "/home/nobody-here/p", "/nonexistent/app/x")
    ]
    foreign += [world.session(None, world.projects / name) for name in ("C--Users-bo", "-Users-bo-p")]
    deleted = world.session(world.root / "w/deleted")
    assert world.statuses() == {path.stem: "foreign" for path in foreign} | {deleted.stem: "homeless"}


def test_a_launch_is_listed_while_it_lives(world):
    process = world.launch(world.elsewhere)
    assert only(world)["id"] == process.entry["sessionId"]
    assert only(world)["live"]
    process.kill()
    process.wait()
    assert world.json("sessions") == []


def test_a_reused_pid_is_not_live(world):
    session = world.session(world.elsewhere)
    world.launch(world.elsewhere, session.stem, startedAt=(time.time() - 3600) * 1000)
    assert only(world)["live"] is False


@posix_only
def test_a_wsl_profile_is_judged_by_linux_rules_against_its_own_config(world):
    mount = world.folder("wsl")
    world.write(mount / "etc/hostname", "guest\n")
    world.write(mount / "home/al/.claude/workdir_homes.json", '{"nodes": {"guest": "~/app"}}')
    ids = {}
    for cwd in ("/home/al/app", "/home/al/APP"):
        world.folder(f"wsl{cwd}")
        ids[cwd] = world.session(cwd, mount / "home/al/.claude/projects" / cwd.replace("/", "-")).stem
    with Catalog([guest_layout(str(mount), "/home/al/.claude")]) as catalog:
        found = {session.id: session.assessment.status for session in catalog.refresh().sessions()}
    assert found == {ids["/home/al/app"]: "home", ids["/home/al/APP"]: "homeless"}


@posix_only
def test_on_macos_the_daemon_keeps_out_of_private_folders_yet_knows_a_worktree_there(world, monkeypatch):
    feature, stray = world.user / "Desktop/feat", world.folder("user/Documents/x")
    world.git(world.repository(world.home), "worktree", "add", feature)
    monkeypatch.setattr("tray_sentry.system.current", lambda: MACOS)
    monkeypatch.setattr(timeout_disk.Disk, "native", lambda self, path: touched.append(path) or path)
    touched = []
    with Catalog() as catalog:
        catalog.main.avoid_private_areas()
        touched.clear()
        assert catalog.main.layout.disk.presence(str(stray)) == "unknown"
        assert [catalog.main.verdicts.assess(str(folder)).status for folder in (feature, stray)] == [
            "worktree",
            "homeless",
        ]
    assert not [path for path in touched if path.startswith((str(feature.parent), str(stray.parent)))]


@posix_only
def test_on_macos_a_home_behind_a_link_into_a_private_folder_is_looked_at(world, monkeypatch):
    home = world.repository(world.user / "Library/CloudStorage/Dropbox/app")
    (world.user / "Dropbox").symlink_to(home.parent)
    world.configure(world.user / "Dropbox/app")
    monkeypatch.setattr("tray_sentry.system.current", lambda: MACOS)
    with Catalog() as catalog:
        catalog.main.avoid_private_areas()
        assert catalog.main.verdicts.assess(str(home)).status == "home"
        assert not catalog.main.verdicts.assess(str(world.folder(home / "src"))).alarming


def test_a_home_that_may_not_be_read_is_a_problem(world, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path) == str(world.home):
            raise PermissionError(path)
        return real(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        assert "may not read" in world.json("status")["problems"][0]


@posix_only
def test_another_system_that_is_not_running_is_not_looked_at(world, monkeypatch):
    from tray_sentry import system
    from tray_sentry.claude.profile import guest_layout

    mount = world.folder("wsl")
    world.session("/home/pat", mount / "home/pat/.claude/projects/-home-pat")
    touched, running = [], []
    monkeypatch.setattr(system.current(), "is_guest_running", lambda mount: bool(running))
    with monkeypatch.context() as patch:
        for name in ("stat", "lstat", "open", "scandir", "listdir", "readlink"):
            real = getattr(os, name)
            patch.setattr(os, name, lambda path, *a, real=real, **k: touched.append(str(path)) or real(path, *a, **k))
        catalog = Catalog([guest_layout(str(mount), "/home/pat/.claude")])
        assert not list(catalog.refresh().sessions())
        assert catalog.problems() == []
    assert not [path for path in touched if path.startswith(str(mount))]
    running.append(True)
    with catalog:
        assert len(list(catalog.refresh().sessions())) == 1


@posix_only
@pytest.mark.parametrize("statement", ["INSERT INTO work (id) VALUES ('a')", "BEGIN EXCLUSIVE"])
def test_the_listing_goes_on_while_another_process_writes_the_index(world, statement):
    world.git(world.repository(world.home), "worktree", "add", feature := world.root / "w/feat")
    folders = [world.elsewhere, feature, world.user, world.user]
    expected = [world.session(folder, age=100 * age).stem for age, folder in enumerate(folders, 1)]
    with Catalog() as catalog:
        listing = catalog.refresh().sessions()
        first = next(listing)
        other = sqlite3.connect(world.state / "index.sqlite", isolation_level=None)
        other.execute(statement)
        catalog.index.prune_work()  # A write of our own.
        assert [session.id for session in (first, *listing)] == expected
        assert bool(catalog.problems()) == (statement == "BEGIN EXCLUSIVE")
        other.close()


@pytest.mark.parametrize("command", ["check {home}", "status", "sessions", "audit", "home list", "rescue {id} --yes"])
def test_a_broken_config_in_another_profile_costs_only_that_profile(world, command):
    world.cli("profile", "add", second := world.folder("user/second"))
    world.write(second / "workdir_homes.json", "{")
    words = [word.format(home=world.home, id=world.session(world.elsewhere).stem) for word in command.split()]
    assert shown(second / "workdir_homes.json") in world.cli(*words).stderr
    theirs = world.session(world.elsewhere, second / "projects" / world.bucket(world.elsewhere).name)
    world.cli("rescue", theirs.stem, "--yes", code=2)


@linux_only
def test_a_session_in_another_pid_namespace_counts_as_running_for_a_day_after_its_last_sign(world):
    if not system.current().is_foreign_pid_domain("linux:other:pid:[1]"):
        pytest.skip("this machine has no id")
    session = world.session(world.elsewhere, age=2 * 86400)
    process = world.launch(world.elsewhere, session.stem, pidDomain="linux:other:pid:[1]")
    process.kill()
    process.wait()
    assert only(world)["live"]
    os.utime(world.claude_dir / f"sessions/{process.pid}.json", (1e9, 1e9))
    assert not only(world)["live"]
