"""What each release wrote works with today's code, after the package is replaced in place."""

import io
import json
import shutil
import subprocess
import tarfile
import time

import pytest

from tests.support import needs
from tests.support.terminal import Terminal
from tests.support.world import snapshot, until

FIRST, SECOND = "849a86b", "33fbbb3"
pytestmark = needs.linux_only


class Installation:
    """Every process that the world starts runs this package."""

    def __init__(self, world, release):
        self.world, self.release, self.site = world, release, world.folder("site")
        command = [needs.program("git"), "-c", "safe.directory=*", "archive", release, "tray_sentry"]
        done = subprocess.run(command, cwd=needs.REPOSITORY, capture_output=True)
        if done.returncode:
            needs.missing(f"the commit {release}, which a shallow clone lacks")
        with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
            archive.extractall(self.site, filter="data")
        world.env |= {"PYTHONPATH": str(self.site), "SHELL": "/bin/bash"}

    def upgrade(self):
        shutil.rmtree(self.site / "tray_sentry")
        shutil.copytree(needs.REPOSITORY / "tray_sentry", self.site / "tray_sentry")

    def __call__(self, *arguments):
        done = self.world.run(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout


@pytest.fixture(params=[FIRST, SECOND])
def installed(world, request):
    return Installation(world, request.param)


def test_the_launcher_and_the_shell_guard_work_and_uninstall_restores_everything(world, installed):
    originals = {world.settings: '{"model": "a"}', world.user / ".bashrc": "PS1='ready> '\n"}
    for path, text in originals.items():
        world.write(path, text)
    world.write(world.root / "bin/claude", '#!/bin/sh\necho "started in $(pwd -P)."').chmod(0o755)
    installed("setup", "--yes", "--no-start", "--shell")
    installed("checkpoints", "on")
    command = json.loads(world.settings.read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]

    def hook():
        event = json.dumps({"cwd": str(world.elsewhere)})
        return subprocess.run(command, shell=True, input=event, capture_output=True, text=True).stdout

    assert ("The cure is" if installed.release == FIRST else "Not loaded") in hook()
    installed.upgrade()
    assert "Not loaded: proj's" in hook()
    terminal = Terminal(world, ["bash"], world.elsewhere, world.env | {"PATH": f"{world.root}/bin:/usr/bin:/bin"})
    terminal.expect("ready>")
    terminal.enter("claude")
    terminal.expect("is the wrong folder")
    terminal.enter()
    terminal.expect(f"started in {world.home}.")
    daemon = world.daemon()
    assert "Not loaded: proj's" in hook()
    assert installed("doctor", "--json")["ok"]
    daemon.stop()
    installed("uninstall", "--yes")
    assert {path: path.read_text() for path in originals} == originals


def test_the_index_the_watermarks_and_the_preferences_carry_over(world, installed):
    installed("profile", "add", second := world.folder("second"))
    installed("prefs", "warn_headless", "off")
    world.session(world.user, age=28 * 86400)
    world.notes(world.user, a="")
    world.git(world.repository(world.home), "worktree", "add", feature := world.root / "w/feat")
    world.session(feature)
    daemon = world.daemon()
    dismissed, _ = (daemon.expect(id=world.session(world.elsewhere).stem)["id"] for _ in range(2))
    installed("dismiss", dismissed)
    findings = installed("audit", "--json")["findings"]
    assert len(findings) == 2
    installed("dismiss", *(word for finding in findings for word in ("--finding", finding["id"])))
    daemon.stop()
    world.git(world.home, "worktree", "remove", feature)
    before = installed("sessions", "--all", "--json")
    installed.upgrade()
    after = installed("sessions", "--all", "--json")
    assert [{key: new[key] for key in old} for old, new in zip(before, after, strict=True)] == before
    assert installed("audit", "--json")["findings"] == []
    assert installed("status", "--json")["unseen"] == 1
    assert "off" in installed("prefs", "warn_headless")
    assert str(second) in installed("profile", "list")
    missed = world.session(world.elsewhere).stem
    daemon = world.daemon()
    assert daemon.reported() == [missed]
    until(lambda: installed("status", "--json")["problems"] == [])


def test_journals_with_every_kind_of_step_are_finished_and_undone(world, installed):
    world.notes(world.home, same="equal", clash="the home's")
    world.notes(world.elsewhere, same="equal", clash="the stray's", stays="")
    stray = world.session(world.elsewhere)
    world.write(stray.with_suffix("") / "subagents/agent-1.jsonl", "{}\n")
    world.write(world.bucket(world.home) / stray.name, stray.read_bytes())
    world.write(world.config, "// mine\n" + world.config.read_text())
    before = snapshot(world.claude_dir)
    installed(
        "rescue",
        stray.stem,
        "--note",
        stray.parent / "memory/same.md",
        "--note",
        stray.parent / "memory/clash.md",
        "-y",
    )
    installed("relink", world.home, world.folder("w/new"), "--yes")
    after = snapshot(world.claude_dir)
    journals = sorted(world.state.glob("journals/*/done.json"))
    kinds = {step["kind"] for path in journals for step in json.loads(path.read_text())["steps"]}
    later_kinds = set() if installed.release == FIRST else {"DropCopy", "KeepLaterNotes", "MoveFolder"}
    assert (
        kinds == {"Move", "MakeFolder", "RemoveFolder", "Append", "Lines", "Touch", "Repoint", "Backup"} | later_kinds
    )
    journals[-1].rename(journals[-1].with_name("running.json"))
    installed.upgrade()
    assert "Finished" in installed("rescue", "--finish")
    assert snapshot(world.claude_dir) == after
    for _ in journals:
        installed("undo", "--yes")
    assert snapshot(world.claude_dir) == before


def test_what_was_told_and_what_was_waiting_carry_over(world):
    installed = Installation(world, SECOND)
    world.automatic()
    shop = world.project("shop")
    world.write(world.bucket(shop) / "memory/MEMORY.md", "x\n" * 201)
    world.git(shop, "worktree", "add", feature := world.user / "code/feature")
    in_worktree = world.session(feature)
    daemon = world.daemon()
    daemon.expect(event="finding", kind="index-overflow")
    process = world.launch(world.user)
    running = world.did(world.session(world.user, session_id=process.entry["sessionId"]), "Edit", shop / "a.py")
    daemon.expect(event="project")
    daemon.stop()
    installed("rescue", running.stem, "--live")
    world.git(shop, "worktree", "remove", feature)

    installed.upgrade()
    assert "~/code/shop" in installed("rescue", in_worktree.stem, "--dry-run")
    daemon = world.daemon()
    time.sleep(5)  # Running strays have been looked at by then.
    daemon.expect(id=world.session(world.user).stem)
    assert [event["event"] for event in daemon.events] == ["ready", "session"]
    process.kill()
    process.wait()
    until((world.bucket(shop) / running.name).exists)


def test_status_says_to_restart_a_daemon_from_before_the_upgrade(world, installed):
    daemon = world.daemon()
    installed.upgrade()
    problem = installed("status", "--json")["problems"][0]
    assert "is still running" in problem and "quit" in problem
    installed("quit")
    daemon.process.wait(30)
    world.daemon()
    assert installed("status", "--json")["problems"] == []
