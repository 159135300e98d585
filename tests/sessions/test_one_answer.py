"""Every command gives the same answer to where a session goes, whether it runs, and what a name means."""

import json
import shutil
import time

import pytest

from tests.support.needs import linux_only, posix_only
from tests.support.world import line, snapshot


def projects(world):
    return {session["id"]: session["project"] for session in world.json("sessions", "--all")}


def folder_of(world, session):
    return next(each["start_dir"] for each in world.json("sessions", "--all") if each["id"] == session.stem)


# Where it goes


@pytest.mark.parametrize("parent_is_a_project", [False, True])
@pytest.mark.parametrize("way", ["--auto", "id"])
def test_a_folder_that_becomes_a_project_after_the_session_was_listed(world, parent_is_a_project, way):
    world.automatic()
    new = world.folder("user/code/new")
    if parent_is_a_project:
        world.write(new.parent / "CLAUDE.md")
    session = world.did(world.session(world.user), "Write", new / "src/a.py")
    assert projects(world)[session.stem] != str(new)
    world.repository(new)
    assert projects(world)[session.stem] == str(new)
    world.cli("rescue", session.stem if way == "id" else way, "--yes")
    assert folder_of(world, session) == str(new)


def test_work_in_a_project_that_has_gone_does_not_count_for_the_folder_around_it(world):
    world.automatic()
    shop = world.project("shop")
    world.write(shop.parent / "CLAUDE.md")
    session = world.did(world.session(world.user), "Edit", shop / "a.py")
    world.cli("audit")
    shop.rename(world.user / "elsewhere")
    assert projects(world)[session.stem] is None


def test_the_daemon_tells_of_a_project_that_was_made_after_the_edits(world):
    world.automatic()
    daemon = world.daemon()
    process = world.launch(world.user)
    session = world.session(world.user, session_id=process.entry["sessionId"])
    world.did(session, "Write", world.folder("user/code/new") / "a.py")
    daemon.expect(event="session", id=session.stem)
    time.sleep(5)  # It has read the edit by then, and found no project.
    world.repository(world.user / "code/new")
    with session.open("a") as file:
        file.write(line(type="assistant", message={"role": "assistant", "content": []}))
    assert daemon.expect(event="project")["project"] == str(world.user / "code/new")


@pytest.mark.parametrize("automatic", [False, True])
@pytest.mark.parametrize("loses_index", [False, True])
def test_a_session_of_a_removed_worktree_goes_to_its_project(world, automatic, loses_index):
    shop = world.project("shop")
    world.automatic() if automatic else world.configure(world.home, shop)
    world.git(shop, "worktree", "add", feature := world.user / "code/feature")
    session = world.session(feature)
    assert projects(world)[session.stem] == str(shop)
    world.git(shop, "worktree", "remove", feature)
    if loses_index:
        (world.state / "index.sqlite").unlink()
    assert projects(world)[session.stem] == str(shop)
    world.cli("rescue", session.stem, "--yes")
    assert folder_of(world, session) == str(shop)


@pytest.mark.parametrize(
    "command", ["rescue --from {stray} --yes", "rescue {id} --yes", "open", "open {id}", "terminal"]
)
def test_a_star_names_no_main_home(world, command):
    for name in ("alpha", "beta"):
        world.folder(f"sessions/{name}")
    world.configure(world.root / "sessions/*")
    session = world.session(world.elsewhere)
    words = [word.format(stray=world.elsewhere, id=session.stem) for word in command.split()]
    assert "alpha" not in world.cli(*words, code=1).output
    assert session.exists()


def test_a_preview_that_is_confirmed_after_midnight_is_carried_out(world, monkeypatch):
    session = world.session(world.elsewhere)
    now = time.time

    def confirm_tomorrow(*arguments):
        monkeypatch.setattr(time, "time", lambda: now() + 86400)
        return True

    monkeypatch.setattr("tray_sentry.cli.common.has_terminal", lambda: True)
    monkeypatch.setattr("click.confirm", confirm_tomorrow)
    world.cli("rescue", session.stem)
    assert folder_of(world, session) == str(world.home)


# What a name means


@pytest.fixture
def code(world):
    """Two used projects and a fresh clone beside them, seen from a folder with a file of each name."""
    world.automatic()
    world.git(world.project("shop", cart="").parent, "clone", world.project("blog"), "newlib")
    for name in ("shop", "newlib", "store"):
        world.write(world.root / name)
    return world.user / "code"


@pytest.mark.parametrize(("typed", "name"), [("shop", "shop"), ("SHOP", "shop"), ("newlib", "newlib")])
def test_a_name_means_the_same_in_each_command(world, code, typed, name):
    assert world.json("check", typed)["start_dir"] == str(code / name)
    assert str(code / name).replace(str(world.user), "~") in world.cli("open", "--home", typed, code=1).stderr
    session = world.session(world.user)
    world.cli("rescue", session.stem, "--to", typed, "--yes")
    assert folder_of(world, session) == str(code / name)
    world.cli("rescue", "--from", typed, "--to", "blog", "--yes")
    assert folder_of(world, session) == str(code / "blog")


@pytest.mark.parametrize("old", ["path", "name", None])
def test_relink_takes_names(world, code, old):
    world.cli("audit")
    (code / "shop").rename(code / "store")
    world.cli("relink", *{"path": [code / "shop"], "name": ["shop"], None: []}[old], "store", "--yes")
    assert (world.bucket(code / "store") / "memory/cart.md").exists()


@pytest.mark.parametrize("typed", ["sho", "hop", "shpo"])
@pytest.mark.parametrize("command", ["rescue {id} --yes --to", "open --home", "share-memory", "relink /old"])
def test_part_of_a_name_gets_a_suggestion(world, code, command, typed):
    words = command.format(id=world.session(world.user).stem).split()
    assert "Did you mean shop?" in world.cli(*words, typed, code=1).stderr


def test_with_listed_homes_a_project_beside_them_is_found_and_the_way_to_list_it_works(world, code):
    world.configure(code / "shop")
    session = world.session(world.user)
    assert "tray-sentry home add ~" in world.cli("rescue", session.stem, "--to", "newlib", "--yes", code=1).stderr
    world.cli("home", "add", code / "newlib")
    world.cli("rescue", session.stem, "--to", "newlib", "--yes")


# Whether it runs


def end(process):
    process.kill()
    process.wait()


def test_a_session_that_is_open_twice_waits_for_both(world):
    world.cli("plugin", "on")
    session = world.session(world.elsewhere)
    first, second = (world.launch(world.elsewhere, session.stem) for _ in range(2))
    assert "open in 2 places" in world.cli("rescue", session.stem, "--live").stdout
    for process in (second, first):
        world.cli("snooze", "off")
        assert session.exists()
        end(process)
    world.cli("snooze", "off")
    assert folder_of(world, session) == str(world.home)


@posix_only
@pytest.mark.parametrize("link_is_in", ["second", "main"])
def test_profiles_that_share_a_store_list_a_session_once_and_never_move_a_running_one(world, link_is_in):
    second = world.folder("second")
    link, real = second / "projects", world.projects
    if link_is_in == "main":
        link, real = real, link
    link.symlink_to(world.folder(real))
    world.cli("profile", "add", second)
    session = world.did(world.session(world.elsewhere), "Edit", world.home / "a.py")
    process = world.launch(world.elsewhere, session.stem)
    entry = world.claude_dir / f"sessions/{process.pid}.json"
    entry.rename(world.folder("second/sessions") / entry.name)

    assert [(each["id"], each["live"]) for each in world.json("sessions")] == [(session.stem, True)]
    assert world.json("audit")["sessions"] == 1
    assert "still running" in world.cli("rescue", session.stem, "--yes", code=1).stderr
    assert "still running" in world.cli("relink", world.elsewhere, world.folder("w/new"), "--yes", code=1).stderr
    world.cli("rescue", "--auto", "--yes")
    assert session.exists()
    end(process)
    world.cli("rescue", "--auto", "--yes")
    assert folder_of(world, session) == str(world.home)


@pytest.fixture
def unregistered(world):
    """Starts a process that is called claude, and is in no registry."""
    program = world.folder("bin") / "claude"
    shutil.copy(shutil.which("sleep"), program)
    return lambda folder, **env: world.spawn([program, "600"], env, cwd=folder)


@linux_only
@pytest.mark.parametrize("command", ["rescue --auto", "rescue --from {stray}", "rescue {id}", "relink {stray} {new}"])
def test_a_session_of_a_release_that_registers_nothing_stays(world, unregistered, command):
    process = unregistered(world.elsewhere)
    session = world.did(world.session(world.elsewhere), "Edit", world.home / "a.py")
    words = command.format(stray=world.elsewhere, id=session.stem, new=world.folder("w/new")).split()
    assert [each["live"] for each in world.json("sessions")] == [True]
    world.cli(*words, "--yes", code=None)
    assert session.exists()
    end(process)
    world.cli(*words, "--yes")
    assert not session.exists()


@linux_only
def test_such_a_process_holds_back_no_session_that_it_cannot_have_open(world, unregistered):
    earlier = world.session(world.elsewhere, age=3600)
    unregistered(world.elsewhere)
    unregistered(world.user, CLAUDE_CONFIG_DIR=str(world.folder("other-profile")))
    of_a_later_release = world.session(world.elsewhere)
    with of_a_later_release.open("a") as file:
        file.write(line(type="assistant", version="2.1.358"))
    sessions = [earlier, of_a_later_release, world.session(world.user)]
    world.cli("rescue", *(session.stem for session in sessions), "--yes")
    assert not any(session.exists() for session in sessions)


@linux_only
def test_a_session_in_an_unwatched_profile_that_shares_the_store_stays(world, unregistered):
    session = world.session(world.elsewhere, age=3600)
    (world.folder("second") / "projects").symlink_to(world.projects)
    process = unregistered(world.user, CLAUDE_CONFIG_DIR=str(world.root / "second"))
    entry = {"pid": process.pid, "sessionId": session.stem, "cwd": str(world.user), "startedAt": time.time() * 1000}
    world.write(world.root / f"second/sessions/{process.pid}.json", json.dumps(entry))
    assert "still running" in world.cli("rescue", session.stem, "--yes", code=1).stderr


# Untidy commands


@pytest.mark.parametrize(
    "words",
    [["--from", "", "--to", "shop"], ["--from", "~", "--to", ""], ["--from", "~", "--to", "blog", "--since", ""]],
)
def test_an_empty_value_as_from_an_unset_variable_moves_nothing(world, code, words):
    world.did(world.session(world.user), "Edit", code / "shop/cart.py")
    before = snapshot(world.projects)
    assert "is empty" in world.cli("rescue", *words, "--yes", code=2).stderr
    assert snapshot(world.projects) == before


def test_a_dry_run_cancels_no_move(world):
    session = world.session(world.elsewhere)
    process = world.launch(world.elsewhere, session.stem)
    world.cli("rescue", session.stem, "--live")
    world.cli("rescue", session.stem, "--cancel", "--dry-run", code=2)
    end(process)
    world.cli("snooze", "off")
    assert folder_of(world, session) == str(world.home)


def test_a_fresh_clone_is_found_by_name_however_many_other_folders_were_used(world, code):
    for number in range(25):
        world.session(world.folder(f"tasks/{number}/work"))
    assert world.json("check", "newlib")["start_dir"] == str(code / "newlib")


def test_a_project_is_made_a_home_by_its_name(world, code):
    world.configure(code / "shop")
    world.cli("home", "add", "newlib")
    assert world.json("home", "list") == [str(code / "shop"), str(code / "newlib")]
    assert "Did you mean blog?" in world.cli("home", "add", "blo", code=2).stderr
