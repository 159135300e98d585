import json

import pytest

from tests.support.needs import linux_only, posix_only
from tests.support.terminal import Terminal
from tests.support.world import COMMAND, snapshot

QUIET = ("--no-start", "--no-autostart")


def history(world):
    world.config.unlink()
    for folder, count in ((world.user, 9), (world.home, 1), (world.folder("w/proj/docs"), 2), (world.elsewhere, 1)):
        for _ in range(count):
            world.session(folder)
    world.folder("w/proj/.git")
    world.notes(world.user, stray="")


def test_it_proposes_projects_and_not_the_most_used_folder(world):
    history(world)
    world.cli("setup", "--yes", *QUIET)
    assert json.loads(world.config.read_text()) == {"nodes": {"BOX": str(world.home)}}


def test_without_consent_or_a_home_nothing_changes(world):
    world.config.unlink()
    assert "--home" in world.cli("setup", "--yes", "--no-auto-homes", *QUIET, code=2).stderr
    assert "This will" in world.cli("setup", "--home", world.home, *QUIET, code=1).stdout
    assert snapshot(world.claude_dir) == {}


@linux_only
def test_the_first_run_without_a_desktop_asks_in_the_terminal(world):
    history(world)
    terminal = Terminal(world, COMMAND, env=world.env | {"SHELL": "/bin/bash"})
    for question, answer in (
        ("its own home?", "n"),
        ("Which are homes?", "1 4"),
        ("Should bash ask", "y"),
        ("Keep conversations", "n"),
        ("title or first words", ""),
        ("Go ahead?", ""),
    ):
        terminal.expect(question)
        terminal.enter(answer)
    terminal.expect("Watching")
    assert "cleanupPeriodDays" not in world.settings.read_text()
    assert world.json("home", "list") == [str(world.home), str(world.elsewhere)]
    assert all(path.exists() for path in (world.settings, world.user / ".bashrc", world.user / ".config/autostart"))


@linux_only
def test_a_login_entry_that_the_user_removed_or_disabled_stays_so(world):
    entry = world.user / ".config/autostart/tray-sentry.desktop"
    world.cli("setup", "--yes", "--no-start")
    disabled = entry.read_text() + "Hidden=true\n"
    entry.write_text(disabled)
    world.cli("setup", "--yes", "--no-start")
    assert entry.read_text() == disabled
    entry.unlink()
    assert "stays off" in world.cli("setup", "--yes", "--no-start").stdout
    world.daemon().stop()
    assert not entry.exists()
    world.cli("autostart", "on")
    assert entry.exists()


@posix_only
def test_only_the_shell_flag_touches_a_profile_and_uninstall_takes_it_back(world, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/zsh")
    profile = world.write(world.user / ".zshrc", b"# caf\xe9\nexport A=1")
    world.cli("setup", "--yes", *QUIET)
    assert profile.read_bytes() == b"# caf\xe9\nexport A=1"
    for later in (b"", b"export B=2\n"):
        for _ in range(2):
            world.cli("setup", "--yes", "--shell", *QUIET)
        assert profile.read_bytes().count(b">>> tray-sentry") == 1
        world.write(profile, profile.read_bytes() + later)
        world.cli("uninstall", "--yes")
        assert profile.read_bytes() == b"# caf\xe9\nexport A=1" + (later and b"\n" + later)


def saved(world):
    return json.loads(world.config.read_text())


@posix_only
def test_a_new_setup_takes_automatic_homes_unless_the_history_shows_one_project(world):
    world.config.unlink()
    world.cli("setup", "--yes", *QUIET)
    assert saved(world) == {"auto_homes": ["BOX"]}
    assert "Already set up" in world.cli("setup", "--yes", *QUIET).stdout
    assert {check["name"] for check in world.json("doctor")["checks"] if not check["ok"]} <= {"Daemon"}
    world.config.unlink()
    world.project("blog")
    world.session(shop := world.project("shop"))
    world.cli("setup", "--yes", *QUIET)
    assert saved(world) == {"nodes": {"BOX": str(shop)}, "auto_homes": ["BOX"]}
    world.cli("setup", "--yes", "--no-auto-homes", *QUIET)
    for flags in ([], ["--home", shop]):
        world.cli("setup", "--yes", *flags, *QUIET)
        assert saved(world) == {"nodes": {"BOX": str(shop)}}


@pytest.mark.parametrize("root_is_used", [False, True])
def test_many_siblings_are_one_entry_and_their_root_is_not_ticked(world, root_is_used):
    world.config.unlink()
    world.folder("vault/.git")
    for folder in [world.folder(f"vault/agents/a{number}") for number in range(21)] + [world.root / "vault"][
        :root_is_used
    ]:
        world.session(folder, entrypoint="sdk-cli")
    world.cli("setup", "--yes", "--no-auto-homes", *QUIET)
    assert saved(world)["nodes"]["BOX"] == str(world.root / "vault/agents/*")


def test_every_likely_folder_is_kept_and_only_those_where_sessions_start(world):
    world.config.unlink()
    for number in range(21):
        world.folder(f"c{number}/.git")
        world.session(world.folder(f"c{number}/app"))
    world.cli("setup", "--yes", "--no-auto-homes", *QUIET)
    assert sorted(saved(world)["nodes"]["BOX"]) == sorted(str(world.root / f"c{number}/app") for number in range(21))
