"""What checkpoints leave after a crash. tests/end_to_end/test_history.py kills the real Claude Code."""

import contextlib
import itertools
import json
import os
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.actions.test_plugin_answers import Plugin
from tests.support.needs import linux_only
from tray_sentry.actions import processes
from tray_sentry.core import autosnaps, commands, process_marks
from tray_sentry.state import prefs

SCRIPT = "sdk-cli"


@pytest.fixture(autouse=True)
def memory(world):
    world.cli("checkpoints", "on")
    return world.notes(world.home, a="")


class Session:
    """A real process, for which the hook runs as Claude Code would run it."""

    def __init__(self, world, folder=None, entrypoint="cli", session_id=None):
        self.world = world
        self.folder = folder or world.home
        self.id = session_id or str(uuid.uuid4())
        self.process = world.spawn([sys.executable, "-c", "import time; time.sleep(600)"])
        self.entrypoint = entrypoint

    def hook(self, event, **fields):
        env = {"CLAUDE_PID": str(self.process.pid), "CLAUDE_CODE_ENTRYPOINT": self.entrypoint}
        return self.world.hook(self.folder, event, env, session_id=self.id, **fields) or {}

    def start(self, source="startup"):
        """What the person and the model are told."""
        output = self.hook("SessionStart", source=source)
        return output.get("systemMessage", ""), for_model(output)

    def prompt(self):
        self.transcript = self.world.session(self.folder, session_id=self.id, entrypoint=self.entrypoint)
        return for_model(self.hook("UserPromptSubmit"))

    def kill(self):
        self.process.kill()
        self.process.wait(30)

    def die_in_a_turn(self):
        self.prompt()
        self.kill()
        return self

    @property
    def command(self):
        return commands.claude_in(str(self.folder), self.id)


def for_model(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


def autosnap(memory):
    (path,) = memory.glob("*_autosnap.md")
    return path.read_text(encoding="utf-8")


def check(world):
    return next(each for each in world.json("doctor")["checks"] if each["name"] == "Checkpoints")


def test_a_kill_in_the_first_turn_leaves_a_snapshot_and_is_named_once(world, memory):
    world.write(world.home / "before.txt", "CONTENT")
    dead = Session(world).die_in_a_turn()
    assert "before.txt" in autosnap(memory)
    world.write(world.home / "during.txt")
    for_person, to_model = Session(world).start()
    assert f"died in the middle of a turn. To go on with it, run `{dead.command}`." in for_person
    assert dead.command in to_model
    assert "Read it before you begin" in to_model
    assert "during.txt" in autosnap(memory)
    assert "CONTENT" not in autosnap(memory)
    assert Session(world).start()[0] == ""


@pytest.mark.parametrize(
    ("events", "said"),
    [
        ([("Stop", "")], "while it waited"),
        ([("SessionEnd", "other")], "in the middle of a turn"),
        ([("Stop", ""), ("SessionEnd", "other")], ""),
        ([("SessionEnd", "prompt_input_exit")], ""),
        ([("SessionEnd", "clear")], ""),
    ],
)
def test_an_exit_is_no_death(world, events, said):
    session = Session(world)
    session.prompt()
    for event, reason in events:
        session.hook(event, reason=reason)
    session.kill()
    for_person, _ = Session(world).start()
    assert said in for_person
    assert bool(said) == bool(for_person)


@pytest.mark.parametrize("is_its_own", [True, False])
def test_the_plugins_word_of_a_stopped_turn_counts_only_for_its_own_session(world, is_its_own):
    session = Session(world)
    session.prompt()
    env = {"TRAY_SENTRY_STOPPED": session.id if is_its_own else str(uuid.uuid4())}
    world.hook(world.home, "SessionEnd", env, session_id=session.id, reason="other")
    session.kill()
    assert ("died" in Session(world).start()[0]) != is_its_own


def test_one_that_runs_is_resumed_or_has_no_transcript_is_not_named(world):
    Session(world).prompt()
    Session(world).die_in_a_turn().transcript.unlink()
    resumed = Session(world).die_in_a_turn()
    assert Session(world, session_id=resumed.id).start("resume")[0] == ""
    assert Session(world).start()[0] == ""


def test_a_script_uses_up_neither_a_persons_reminder_nor_the_news_of_a_death(world, memory):
    dead = Session(world).die_in_a_turn()
    job = Session(world, entrypoint=SCRIPT)
    assert dead.command in job.start()[1]
    assert "due for a refresh" in job.prompt()
    world.write(memory / f"project_session_{time.strftime('%Y%m%d')}_status.md")
    person = Session(world)
    assert dead.command in person.start()[0]
    assert "Read it if it exists. Then write" in person.prompt()
    assert person.prompt() == ""
    assert "due for a refresh" in Session(world).prompt()


def test_each_agent_hears_only_of_its_own_death_and_once(world):
    world.configure(world.home, world.elsewhere)
    dead = Session(world, entrypoint=SCRIPT).die_in_a_turn()
    assert "died" not in Session(world, world.elsewhere, SCRIPT).start()[1]
    assert dead.command in Session(world, entrypoint=SCRIPT).start()[1]
    assert "died" not in Session(world, entrypoint=SCRIPT).start()[1]


def test_a_stray_that_died_is_named_in_its_folder_and_gets_no_files(world):
    dead = Session(world, world.elsewhere).die_in_a_turn()
    assert dead.command in Session(world, world.elsewhere).start()[0]
    assert not (world.bucket(world.elsewhere) / "memory").exists()


def test_a_worktree_and_the_main_checkout_each_keep_their_part(world, memory):
    world.git(world.repository(world.home), "worktree", "add", worktree := world.root / "w/feat")
    main = Session(world)
    main.prompt()
    world.write(world.home / "in-main.txt")
    main.hook("Stop")
    world.write(worktree / "in-feat.txt")
    dead = Session(world, worktree).die_in_a_turn()
    assert dead.command in Session(world).start()[0]
    _, of_worktree, of_main = autosnap(memory).split("\n## ")
    assert ("in-feat.txt" in of_worktree, "in-main.txt" in of_worktree) == (True, False)
    assert ("in-feat.txt" in of_main, "in-main.txt" in of_main) == (False, True)


def test_one_that_entered_a_worktree_in_its_last_turn_is_resumed_there(world):
    world.git(world.repository(world.home), "worktree", "add", worktree := world.root / "w/feat")
    dead = Session(world).die_in_a_turn()
    dead.transcript.rename(world.folder(world.bucket(worktree)) / dead.transcript.name)
    dead.folder = worktree
    assert dead.command in Session(world).start()[0]


def test_checkouts_that_write_at_once_lose_no_part_and_a_draft_left_by_a_crash_blocks_none(world, memory, monkeypatch):
    monkeypatch.setattr(autosnaps, "_SECONDS_FOR_A_TURN", 30)
    os.utime(world.write(memory / ".tray-sentry-autosnap.tmp"), (1e9, 1e9))
    path = str(memory / "project_session_20200101_autosnap.md")

    def write(number):
        checkout = autosnaps.Checkout(str(world.folder(f"agents/{number}")), "BOX", has_git=False)
        autosnaps.write_if_due(path, checkout, autosnaps.AFTER_TURN, time.time())

    write(0)
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(write, range(1, 21)))
    assert autosnap(memory).count("\n## ") == 21


@pytest.mark.parametrize("refused", [{0}, {1}, {2}, range(2, 10**6)], ids=["first", "second", "third", "for good"])
def test_a_read_that_is_refused_loses_no_part(world, memory, monkeypatch, refused):
    """Windows refuses while another session's hook replaces the file."""
    path = str(memory / "project_session_20200101_autosnap.md")
    first, second = (autosnaps.Checkout(str(world.folder(name)), "BOX", has_git=False) for name in ("one", "two"))
    autosnaps.write_if_due(path, first, autosnaps.AFTER_TURN, time.time())
    reads, read_file = itertools.count(), autosnaps.read_file

    def read_or_refuse(*arguments):
        if next(reads) in refused:
            raise PermissionError
        return read_file(*arguments)

    monkeypatch.setattr(autosnaps, "read_file", read_or_refuse)
    is_brief = len(refused) == 1
    monkeypatch.setattr(autosnaps, "_SECONDS_FOR_A_TURN", 30 if is_brief else 0)
    with contextlib.nullcontext() if is_brief else pytest.raises(PermissionError):
        autosnaps.write_if_due(path, second, autosnaps.AFTER_TURN, time.time())
    assert first.key in autosnap(memory)
    assert (second.key in autosnap(memory)) == is_brief


def test_without_git_it_lists_the_files_that_changed_lately(world, memory):
    for name in ("src/new.py", "old.py", ".env", "node_modules/x/index.js"):
        world.write(world.home / name)
    os.utime(world.home / "old.py", (1e9, 1e9))
    Session(world).prompt()
    assert [line.strip() for line in autosnap(memory).splitlines() if line.startswith(" ")] == [
        os.path.join("src", "new.py")
    ]


def test_checkpoints_are_not_notes(world):
    memory = world.notes(world.elsewhere, project_session_20200101_status="")
    world.write(memory / "project_session_20200101_autosnap.md")
    world.session(world.elsewhere)
    report = world.json("audit")
    assert report["folders"][0]["notes"] == 0
    assert report["findings"] == []


@pytest.mark.parametrize("way", ["move", "add", "app"])
def test_home_names_the_checkpoint_as_a_start_there_would(world, way):
    plugin = Plugin(world)
    checkpoint = world.write(world.bucket(plugin.shop) / "memory/project_session_20200101_status.md")
    dead = Session(world, plugin.shop).die_in_a_turn()
    answer = plugin.ask("home", "+shop" if way == "add" else "shop", can_cd=way != "app")
    if way == "move":
        answer = plugin.cd(plugin.shop)
    assert answer["tell"].count(checkpoint.name) == 1
    assert (dead.command in answer["say"]) == (way != "add")


def test_one_that_dies_after_home_is_resumed_in_the_project(world):
    plugin = Plugin(world)
    session = Session(world, world.user, session_id=plugin.id)
    session.prompt()
    plugin.ask("home", "shop")
    plugin.cd(plugin.shop)
    session.kill()
    session.folder = plugin.shop
    assert session.command in Session(world, plugin.shop).start()[0]


def test_the_doctor_checks_that_they_are_written(world, memory):
    assert check(world)["status"] == "off"
    world.session(world.home)
    assert check(world)["status"] == "failed"
    Session(world).prompt()
    assert check(world)["status"] == "ok"
    next(memory.glob("*_autosnap.md")).write_text("mine")
    assert "was edited" in check(world)["message"]


def test_an_earlier_releases_hooks_report_no_false_death_and_are_renewed(world):
    settings = json.loads(world.settings.read_text())
    del settings["hooks"]["SessionEnd"]
    world.write(world.settings, json.dumps(settings))
    prefs.update(checkpoints_since=0.0)
    Session(world).die_in_a_turn()
    assert Session(world).start()[0] == ""
    assert check(world)["status"] == "failed"
    processes.renew_after_upgrade()
    assert "SessionEnd" in json.loads(world.settings.read_text())["hooks"]
    assert Session(world).die_in_a_turn().command in Session(world).start()[0]


def test_a_process_from_before_a_restart_has_gone_whoever_has_its_number():
    mark = process_marks.of(str(os.getpid()))
    pid, birth, uptime, domain = mark.split(" ", 3)
    assert not process_marks.has_gone(mark)
    assert process_marks.has_gone(f"{pid} {birth} {int(uptime) + 9999} {domain}")
    assert not process_marks.has_gone(f"{pid} {birth} {int(uptime) + 9999} a-container")


@linux_only
def test_a_later_process_with_the_same_number_is_told_apart():
    pid, birth, rest = process_marks.of(str(os.getpid())).split(" ", 2)
    assert process_marks.has_gone(f"{pid} {int(birth) - 1} {rest}")


def of_the_user(content):
    return {"type": "user", "message": {"role": "user", "content": content}}


INTERRUPTED = of_the_user([{"type": "text", "text": "[Request interrupted by user for tool use]"}])


@pytest.mark.parametrize(
    ("records", "is_over"),
    [
        ([INTERRUPTED], True),
        ([INTERRUPTED, of_the_user("<command-name>/model</command-name>")], True),
        ([{"type": "assistant", "isApiErrorMessage": True}], True),
        ([{"type": "attachment", "attachment": {"type": "max_turns_reached"}}], True),
        ([INTERRUPTED, of_the_user("Try again.")], False),
        ([{"type": "assistant", "isApiErrorMessage": True}, {"type": "assistant"}], False),
        ([{"type": "user", "message": 5}, {"type": "attachment", "attachment": []}], False),
    ],
)
@pytest.mark.parametrize("exits", [True, False])
def test_a_turn_can_end_without_its_hook(world, records, is_over, exits):
    session = Session(world)
    session.prompt()
    with session.transcript.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in [*records, {"type": "cost-state"}])
    if exits:
        session.hook("SessionEnd", reason="other", transcript_path=str(session.transcript))
    session.kill()
    for_person, _ = Session(world).start()
    assert ("in the middle of a turn" in for_person) == (not is_over)
    assert ("died" in for_person) == (not (is_over and exits))


def test_of_many_that_died_each_is_named_in_its_turn(world):
    of_people = [Session(world).die_in_a_turn() for _ in range(3)]
    of_scripts = [Session(world, entrypoint=SCRIPT).die_in_a_turn() for _ in range(2)]
    first = Session(world).start()[0]
    assert all(dead.command in first for dead in of_people)
    assert "2 others died too" in first
    of_people = [Session(world).die_in_a_turn() for _ in range(3)]
    second = Session(world, entrypoint=SCRIPT).start()[1]
    assert all(dead.command in second for dead in of_scripts)


def test_a_status_file_is_not_among_the_notes_that_were_left(world):
    world.automatic()
    inner = world.folder(world.project("outer") / "inner")
    for folder in (inner, world.user):
        world.notes(folder, real="text", project_session_20200101_status="text")
        world.session(folder)
    messages = [finding["message"] for finding in world.json("audit")["findings"]]
    assert len(messages) == 2
    assert all("1 note" in message for message in messages), messages
