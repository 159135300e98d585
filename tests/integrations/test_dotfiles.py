"""Files that are shared, linked, read-only or broken, and installations that move."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.support.needs import linux_only, program
from tests.support.terminal import Terminal
from tests.support.world import COMMAND, World, snapshot
from tray_sentry import system
from tray_sentry.claude import settings_mistakes
from tray_sentry.integrations import launcher

pytestmark = linux_only
SETUP = ("setup", "--yes", "--no-start", "--shell")
LOGIN = ".config/autostart/tray-sentry.desktop"


def commands(path):
    groups = json.loads(path.read_text()).get("hooks", {}).get("SessionStart", [])
    return [entry["command"] for group in groups for entry in group["hooks"]]


def test_two_machines_that_share_dotfiles_each_keep_their_own_part(world):
    shared = {".claude/settings.json": world.write(world.root / "dotfiles/settings.json", "{}\n")}
    shared[".bashrc"] = world.write(world.root / "dotfiles/bashrc", "export A=1\n")
    shared[".claude/skills"] = world.folder("dotfiles/skills")
    original = snapshot(world.root / "dotfiles")
    with World.apart() as other:
        for machine in (world, other):
            for name, target in shared.items():
                (machine.user / name).symlink_to(target)
        for machine in (world, other, world):
            assert machine.run(*SETUP).returncode == 0
        assert len(commands(world.settings)) == 2
        assert shared[".bashrc"].read_text().count(">>> tray-sentry") == 2
        assert world.run("uninstall", "--yes").returncode == 0
        assert "Nothing is installed" in world.run("uninstall", "--yes").stdout
        assert other.run("doctor").returncode == 0
        assert "Already set up" in other.run(*SETUP).stdout
        assert other.run("uninstall", "--yes").returncode == 0
    assert snapshot(world.root / "dotfiles") == original


def test_another_machine_with_the_same_user_folder_keeps_its_hook(world):
    world.cli("hook", "on")
    theirs = world.settings.read_text().replace(sys.executable, "/opt/their/python")
    world.cli("uninstall", "--yes")
    world.write(world.settings, theirs)
    world.cli("hook", "on")
    assert len(commands(world.settings)) == 2
    world.write(world.settings, world.settings.read_text() + "\n")
    world.cli("uninstall", "--yes")
    assert world.settings.read_text() == theirs + "\n"


@pytest.mark.parametrize("name", [".claude/settings.json", ".bashrc", ".claude/workdir_homes.json", LOGIN])
def test_a_read_only_file_is_left_alone_and_the_other_steps_are_done(world, name):
    fixed = world.write(world.root / "nix/file", "{}\n")
    fixed.chmod(0o444)
    world.config.unlink()
    (world.user / name).parent.mkdir(parents=True, exist_ok=True)
    (world.user / name).symlink_to(fixed)
    result = world.cli(*SETUP, "--home", world.home, code=1)
    assert result.stderr.count("is read-only") == 1
    assert "Set up." not in result.stdout
    assert fixed.read_text() == "{}\n"
    assert all(path.exists() for path in (world.settings, world.config, world.user / ".bashrc", world.user / LOGIN))


def test_the_text_to_paste_is_all_that_a_read_only_file_needs(world):
    world.write(world.settings, "{}").chmod(0o444)
    pasted = re.search(r'"hooks": .*', world.cli(*SETUP, code=1).stderr)[0]
    world.settings.unlink()
    world.write(world.settings, f"{{{pasted}}}").chmod(0o444)
    world.cli(*SETUP)
    world.cli("doctor")
    assert "Remove the hooks" in world.cli("uninstall", "--yes", code=1).stderr
    assert not (world.user / LOGIN).exists()


def test_broken_settings_hold_back_no_other_step_of_uninstall(world):
    world.cli(*SETUP)
    broken = world.write(world.settings, world.settings.read_text()[:-5]).read_text()
    assert "yourself" in world.cli("uninstall", "--yes", code=1).stderr
    assert world.settings.read_text() == broken
    assert not [path for path in (world.user / LOGIN, world.user / ".bashrc", launcher.script_file()) if path.exists()]


@pytest.mark.parametrize("name", [".claude/settings.json", ".bashrc"])
def test_a_file_that_we_made_and_the_user_moved_into_dotfiles_stays_linked_and_is_cleaned(world, name):
    world.cli(*SETUP)
    target = (world.user / name).rename(world.folder("dotfiles") / "file")
    (world.user / name).symlink_to(target)
    world.cli("uninstall", "--yes")
    assert (world.user / name).is_symlink()
    assert target.read_text().strip() in ("", "{}")


def test_setup_renews_every_part_after_the_installation_moved(world, monkeypatch):
    earlier = world.folder("old") / "python"
    earlier.symlink_to(sys.executable)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(earlier))
        world.cli(*SETUP)
    earlier.unlink()
    failed = {check["name"] for check in world.json("doctor")["checks"] if not check["ok"]}
    assert failed == {"Hook", "Plugin", "Shell guard", "Start at login"}
    world.cli("setup", "--yes", "--no-start")
    world.cli("doctor")
    assert len(commands(world.settings)) == 1


def test_the_guard_goes_where_zsh_reads_it(world, monkeypatch):
    monkeypatch.setenv("SHELL", program("zsh"))
    world.write(world.user / ".zshenv", "echo noise\nZDOTDIR=$HOME/.config/zsh\n")
    world.cli(*SETUP)
    assert not (world.user / ".zshrc").exists()
    assert "__tray_sentry" in subprocess.run(["zsh", "-ic", "which claude"], capture_output=True, text=True).stdout
    world.cli("uninstall", "--yes")
    assert not (world.user / ".config/zsh/.zshrc").exists()


@pytest.mark.parametrize(
    ("text", "cause", "corrected"),
    [
        ('{\n"a": "x, } // y",\n}', "line 2: JSON allows no comma", '{\n"a": "x, } // y"\n}'),
        ('{\r\n"a": [1, /* c */] // d\r\n}', "line 2: JSON allows no comments", '{\r\n"a": [1]\r\n}'),
        ('{"a": "C:\\xy"}', "line 1: it is not strict", '{\n  "a": "C:\\\\xy"\n}\n'),
        ('{\n\n"model": 3,}', 'line 3: "model" must be text', None),
        ('{"permissions": {\n"allow": "x"}}', 'line 2: "allow" must be a list', None),
    ],
)
def test_a_mistake_in_the_settings_is_named_with_its_line(text, cause, corrected):
    mistake = settings_mistakes.find(text.encode())
    assert mistake.cause.startswith(cause)
    assert mistake.corrected == (corrected and corrected.encode())


def test_setup_corrects_the_syntax_only_when_asked_and_keeps_a_backup(world):
    world.write(world.settings, original := '{\n  "model": "a", // why\n}\n')
    terminal = Terminal(world, [*COMMAND, "setup", "--no-start"])
    for question in ("Correct that?", "Keep conversations", "title or first words", "Go ahead?"):
        terminal.expect(question)
        terminal.enter()
    terminal.expect("exited with 0")
    assert json.loads(world.settings.read_text())["model"] == "a"
    assert json.loads(world.settings.read_text())["cleanupPeriodDays"] == 3650
    assert [path.read_text() for path in world.claude_dir.glob("settings.json.*.bak")] == [original]


@pytest.mark.parametrize("profile", ["plain", 'a "b" $HOME 100% \\n é'])
def test_without_a_desktop_autostart_installs_a_user_unit(world, monkeypatch, profile):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(world.folder(profile)))
    assert "enable-linger" in world.cli("autostart", "on").stdout
    unit = world.user / ".config/systemd/user/default.target.wants/tray-sentry.service"
    env = world.env | {"XDG_RUNTIME_DIR": str(world.folder("run"))}
    done = subprocess.run(
        [program("systemd-analyze"), "--user", "verify", unit.resolve()], env=env, capture_output=True
    )
    assert done.returncode == 0
    assert b"tray-sentry" not in done.stderr
    assert str(world.root / profile) in system.current().service().command
    unit.unlink()
    assert "stays off" in world.cli("setup", "--yes", "--no-start").stdout
    world.cli("uninstall", "--yes")
    assert not list(world.user.glob(".config/systemd/**/*.service"))


def test_until_the_command_is_on_path_messages_give_one_that_works(world):
    world.env["PATH"] = os.environ["PATH"] = f"{world.user}/.local/bin:/usr/bin:/bin"
    session = world.session(world.elsewhere)
    warning = world.hook(world.elsewhere, session_id=session.stem)["systemMessage"]
    for said, pattern in ((warning, r"`(\S+ rescue \w+)`"), (world.run("doctor").stdout, r"`(\S+ hook on)`")):
        subprocess.run(re.search(pattern, said)[1] + " --yes" * (said is warning), shell=True, check=True)
    assert not session.exists()
    assert "~/.local/bin/tray-sentry" in world.cli(*SETUP).stdout
    subprocess.run("tray-sentry doctor", shell=True, check=True)
    assert "`tray-sentry rescue" in world.hook(world.elsewhere)["systemMessage"]
    world.cli("uninstall", "--yes")
    assert not (world.user / ".local/bin").exists()
