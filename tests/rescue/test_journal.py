"""A rescue, a relink and an undo, each stopped at every one of its file operations."""

import contextlib
import errno
import itertools
import json
import os
import re
import shutil
import signal
import time

import pytest

from tests.support.needs import linux_only, posix_only
from tests.support.world import line, snapshot
from tray_sentry.actions.moves import rescue, undo
from tray_sentry.errors import Interrupted, Refused
from tray_sentry.rescue import steps
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.storage import timeout_disk

OPERATIONS = ("rename", "replace", "unlink", "mkdir", "rmdir", "fsync", "truncate", "utime", "chmod")
NOTES = ["--note", "fresh.md", "--note", "same.md", "--note", "clash.md"]


def run_faulty(world, arguments, number, fault, cross_device):
    """Runs a command whose file operations fail from that one on. Says whether it got that far."""
    counter = itertools.count()

    def faulty(name, real):
        def operation(*values, **options):
            if next(counter) >= number:
                if fault == "kill":
                    os.kill(os.getpid(), signal.SIGKILL)
                raise OSError(fault, os.strerror(fault))
            if name == "rename" and cross_device:
                raise OSError(errno.EXDEV, "another file system")
            return real(*values, **options)

        return operation

    def run():
        with pytest.MonkeyPatch.context() as patch:
            for name in OPERATIONS:
                patch.setattr(os, name, faulty(name, getattr(os, name)))
            world.cli(*arguments, "--yes", code=None)

    if fault != "kill":
        run()
        return next(counter) > number
    if (child := os.fork()) == 0:
        try:
            timeout_disk._idle.clear()  # Threads do not survive a fork.
            run()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def tie_to_its_folder(world, session):
    """By an edit that can be rewound, a worktree and a background job."""
    folder = str(world.elsewhere)
    backup = {"backupFileName": "1@v1", "realParentDir": folder}
    with session.open("a", newline="") as file:
        file.write(line(type="file-history-delta", trackingPath="tracked.txt", backup=backup))
        file.write(line(type="file-history-snapshot", snapshot={"trackedFileBackups": {"tracked.txt": backup}}))
        file.write(line(type="worktree-state", worktreeSession={"worktreePath": folder}))
    job = {"intent": "a prompt", "sessionId": session.stem, "cwd": folder}
    world.write(world.claude_dir / "jobs/1/state.json", json.dumps(job, indent=2))


def assert_nothing_lost(world, before):
    contents = [path.read_bytes() for path in world.user.rglob("*") if path.is_file() and "journals" not in str(path)]

    def lines(content):
        return set(re.sub(rb'-2(?=\.md)|(other|proj)(?=")|(?<=")[^"]*(?=tracked\.txt)', b"", content).splitlines())

    present = set().union(*map(lines, contents))
    for name, (content, _) in before.items():
        assert lines(content or b"") <= present, name


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    ("fault", "cross_device"),
    [
        pytest.param("kill", False, marks=posix_only),
        pytest.param("kill", True, marks=posix_only),
        (errno.ENOSPC, True),
        (errno.EACCES, False),
    ],
)
@pytest.mark.parametrize("command", ["rescue", "relink", "undo"])
def test_every_interruption_can_be_finished_or_undone(world, stray, monkeypatch, command, fault, cross_device):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # Only a power cut would tell, and it is slow.
    tie_to_its_folder(world, stray)
    if command == "relink":
        world.write(world.config, json.dumps({"nodes": {"BOX": str(world.elsewhere)}}, indent=2))
        world.write(stray.parent / "memory/fresh.md", "see [it](clash.md)")
        world.write(world.claude_dir / "history.jsonl", line(display="hi", project=str(world.elsewhere)))
        world.write(world.claude_dir / ".claude.json", json.dumps({"projects": {str(world.elsewhere): {}}}))
        monkeypatch.setattr("tray_sentry.rescue.path_steps.client_lock", contextlib.nullcontext)
        monkeypatch.setattr("tray_sentry.rescue.project_entries.client_lock", contextlib.nullcontext)
    forward = (
        ["relink", world.elsewhere, world.home, "--full"] if command == "relink" else ["rescue", stray.stem, *NOTES]
    )
    before = snapshot(world.claude_dir)
    world.cli(*forward, "--yes")
    after = snapshot(world.claude_dir)
    world.cli("undo", "--yes")
    for number in itertools.count(step=3 if os.name == "nt" else 1):  # Under Wine, all of them take eight minutes.
        for finishing in (False, True) if os.name != "nt" else (number % 2,):
            if command == "undo":
                world.cli(*forward, "--yes")
            was_hit = run_faulty(world, ["undo"] if command == "undo" else forward, number, fault, cross_device)
            assert_nothing_lost(world, before)
            is_between = snapshot(world.claude_dir) not in (before, after)
            if is_between:
                assert "rescue --finish" in world.cli("home", "list").stderr
            if finishing and is_between:
                world.cli("rescue", "--finish")
                assert snapshot(world.claude_dir) == (before if command == "undo" else after), number
            world.cli("undo", "--yes", code=None)
            assert snapshot(world.claude_dir) == before, number
            assert "nothing to undo" in world.cli("undo", "--yes", code=1).stderr
        if not was_hit:
            break
    assert number > 20


@pytest.mark.parametrize("way_on", [["undo", "--yes"], ["rescue", "--finish"]])
def test_a_record_that_a_full_disk_cut_short(world, stray, way_on):
    before = snapshot(world.claude_dir)
    world.cli("rescue", stray.stem, "--yes")
    after, moved = snapshot(world.claude_dir), world.bucket(world.home) / stray.name
    os.truncate(moved, moved.stat().st_size - 20)
    (journal,) = world.state.glob("journals/*/done.json")
    journal.rename(journal.with_name("running.json"))
    assert "interrupted" in world.cli("rescue", stray.stem, code=1).stderr
    world.cli(*way_on)
    assert snapshot(world.claude_dir) == (before if way_on[0] == "undo" else after)


def test_one_that_completes_while_another_command_looks_is_not_interrupted(world, stray, monkeypatch):
    world.cli("rescue", stray.stem, "--yes")
    (done,) = world.state.glob("journals/*/done.json")
    running = done.rename(done.with_name("running.json"))
    monkeypatch.setattr("tray_sentry.rescue.journal.is_held", lambda lock: not running.rename(done))
    assert world.cli("home", "list").stderr == ""


def test_a_journal_of_a_later_release_is_refused_and_kept(world, stray):
    world.cli("rescue", stray.stem, "--yes")
    (journal,) = world.state.glob("journals/*/done.json")
    journal.write_text(json.dumps(json.loads(journal.read_text()) | {"version": 3}))
    assert "newer tray-sentry" in world.cli("undo", "--yes", code=1).stderr
    assert journal.exists()


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"version": 1}', "\0" * 99])
@pytest.mark.parametrize("name", ["done.json", "running.json"])
def test_a_damaged_journal_is_set_aside(world, stray, name, damage):
    path = world.write(world.state / "journals/000001" / name, damage)
    assert "set aside" in world.cli("rescue", stray.stem, "--yes").output
    assert not stray.exists()
    assert path.with_name("damaged.json").read_text() == damage


def test_undo_does_not_reach_past_a_damaged_journal_without_saying_so(world, stray):
    world.cli("rescue", stray.stem, "--yes")
    world.write(world.state / "journals/000002/done.json")
    assert "set aside" in world.cli("undo", "--yes", code=1).stderr
    assert not stray.exists()


@pytest.mark.parametrize("moment", ["before its turn", "during its turn"])
def test_a_session_that_is_resumed_while_a_relink_is_under_way_stays_whole(world, monkeypatch, moment):
    first, resumed, last = (world.session(world.home, session_id=name * 8) for name in "abc")
    content, apply = resumed.read_bytes(), steps.Move.apply

    def resume_on_the_way(step):
        apply(step)
        if step.path == str(first if moment == "before its turn" else resumed):
            world.launch(world.home, resumed.stem)

    monkeypatch.setattr(steps.Move, "apply", resume_on_the_way)
    assert "Session bbbbbbbb began to run" in world.cli("relink", world.home, world.elsewhere, "--yes").stdout
    assert resumed.read_bytes() == content
    assert sorted(os.listdir(world.bucket(world.elsewhere))) == [first.name, last.name]
    assert world.json("audit")["sessions"] == 3


@linux_only
@pytest.mark.parametrize("facts", [{"pidDomain": "linux:other:pid:[1]"}, {"procStart": "1"}, {}])
def test_an_entry_from_a_container_counts_as_running_until_it_is_stale(world, stray, facts):
    entry = {"pid": 1, "sessionId": stray.stem, "cwd": str(world.elsewhere), "startedAt": time.time() * 1000, **facts}
    path = world.write(world.claude_dir / "sessions/1.json", json.dumps(entry))
    assert "delete ~/.claude/sessions/1.json" in world.cli("rescue", stray.stem, "--yes", code=1).stderr
    os.utime(path, (time.time() - 2 * 86400,) * 2)
    world.cli("rescue", stray.stem, "--yes")


def test_undo_restores_the_times(world, stray):
    before = stray.stat().st_mtime_ns
    world.cli("rescue", stray.stem, "--yes")
    assert (world.bucket(world.home) / stray.name).stat().st_mtime_ns > before
    world.cli("undo", "--yes")
    assert stray.stat().st_mtime_ns == before


def test_no_copy_of_a_duplicate_is_kept_and_undo_still_gives_it_back(world):
    session = world.session(world.elsewhere, prompt="SECRET", age=9000)
    twin = world.write(world.bucket(world.home) / session.name, session.read_bytes())
    for folder in (world.home, world.elsewhere):
        world.notes(folder, same="SECRET")
        world.write(world.bucket(folder) / session.stem / "tool-results/a.txt", "SECRET")
    before, used = snapshot(session.parent), session.stat().st_mtime_ns
    world.cli("rescue", session.stem, "--note", session.parent / "memory/same.md", "--yes")
    assert not session.exists()
    assert not [path for path in world.state.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]
    with twin.open("a") as file:
        file.write('{"later": true}\n')
    world.cli("undo", "--yes")
    assert snapshot(session.parent) == before
    assert session.stat().st_mtime_ns == used
    assert b"later" in twin.read_bytes()


def interrupt(world):
    """Makes the last journal look as if it had been killed just before its end."""
    done = max(world.state.glob("journals/*/done.json"))
    done.rename(done.with_name("running.json"))


def preview_of(catalog, *ids, notes=()):
    return rescue.preview(catalog, rescue.Request(catalog.refresh().find(ids), list(notes)))


def test_nothing_moves_if_the_preview_is_out_of_date(world, stray):
    with Catalog() as catalog:
        preview = preview_of(catalog, stray.stem, notes=["fresh.md"])
        world.write(world.bucket(world.home) / "memory/fresh.md", "written meanwhile")
        before = snapshot(world.claude_dir)
        with pytest.raises(Refused, match="changed after the preview"):
            preview.carry_out(catalog)
    assert snapshot(world.claude_dir) == before


def test_nothing_moves_while_an_earlier_journal_is_unfinished(world, stray):
    world.cli("rescue", world.session(world.elsewhere).stem, "--yes")
    with Catalog() as catalog:
        preview = preview_of(catalog, stray.stem)
        interrupt(world)
        with pytest.raises(Interrupted, match="Finish or undo it first"):
            preview.carry_out(catalog)
    assert stray.exists()


@pytest.mark.parametrize("way_on", ["undo", "finish"])
def test_an_undo_that_was_shown_before_another_rescue_ran_is_refused(world, stray, way_on):
    world.cli("rescue", stray.stem, "--yes")
    shown = undo.last()
    world.cli("rescue", world.session(world.elsewhere).stem, "--yes")
    before = snapshot(world.claude_dir)
    with pytest.raises(Refused, match="ran meanwhile"):
        getattr(shown, way_on)()
    assert snapshot(world.claude_dir) == before


def test_the_last_100_can_be_undone(world, stray):
    world.cli("rescue", stray.stem, "--yes")
    (first,) = world.state.glob("journals/*")
    for number in range(2, 102):
        shutil.copytree(first, first.with_name(f"{number:06}"))
    world.cli("rescue", world.session(world.elsewhere).stem, "--yes")
    assert sorted(int(path.name) for path in world.state.glob("journals/*")) == list(range(3, 103))


@posix_only
def test_a_file_is_not_deleted_as_a_duplicate_of_itself(world):
    note = world.write(world.root / "a/note.md", "the only copy")
    (world.root / "b").symlink_to(note.parent)
    with pytest.raises(FileExistsError):
        steps.Move(str(note), str(world.root / "b/note.md")).apply()
    assert note.read_text() == "the only copy"


@pytest.mark.parametrize("by_path", [False, True])
def test_after_an_interruption_the_notes_that_are_asked_for_still_move(world, stray, by_path):
    fresh, unrelated = (stray.parent / "memory" / name if by_path else name for name in ("fresh.md", "unrelated.md"))
    world.cli("rescue", stray.stem, "--note", fresh, "--yes")
    interrupt(world)
    world.cli("rescue", stray.stem, "--note", fresh, "--note", unrelated, "--yes")
    assert {"fresh.md", "unrelated.md"} <= set(os.listdir(world.bucket(world.home) / "memory"))
    interrupt(world)
    assert "not a note" in world.cli("rescue", stray.stem, "--note", "typo.md", "--yes", code=1).stderr
