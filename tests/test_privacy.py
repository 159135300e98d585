"""The boundary that docs/privacy.md draws."""

import json
import os
import stat
import sys

import pytest

from tests.actions.test_plugin_answers import Plugin
from tests.support.needs import REPOSITORY, posix_only
from tests.support.world import line, snapshot, until
from tray_sentry.hook.event import PLUGIN_VARIABLE, STOPPED_VARIABLE
from tray_sentry.state import inbox
from tray_sentry.storage import files

MARKER = "SECRET-MARKER"
AUDITED = """
import os, sys
from tray_sentry.__main__ import main
log = os.open(os.environ["AUDIT_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
def note(event, values):
    if event == "open" or event.startswith("socket."):
        os.write(log, f"{event} {values[1] if event == 'socket.__new__' else values[0]}\\n".encode())
sys.addaudithook(note)
main()
"""


@pytest.fixture(params=["off", "on"])
def titles(world, request):
    world.cli("prefs", "titles", request.param)
    return request.param == "on"


@pytest.fixture
def used(world, titles):
    """Runs the daemon, the reading commands and a rescue on a store full of secrets.

    Returns what may show titles, all other output, and the audit events.
    """
    session = world.session(world.elsewhere, prompt=MARKER, age=28 * 86400)
    world.did(session, "Edit", world.home / f"{MARKER}.py")
    world.write(world.home / ".git/config", f'[remote "origin"]\nurl = https://me:{MARKER}@example.invalid/a\n')
    world.write(world.user / ".claude.json", MARKER)
    world.session(None, world.bucket(world.user), prompt=MARKER * 30000)
    world.notes(world.elsewhere, note=f"---\ndescription: {MARKER}\n---\n{MARKER}")
    world.write(world.notes(world.home, note=MARKER) / "MEMORY.md", f"{MARKER}\n" * 300)
    instructions = f"{MARKER} @gone.md (@a.md) {MARKER}\n@~/.claude/.credentials.json\n@~/.claude.json"
    world.write(world.home / "a.md", f"{MARKER} too")
    loaded = {"path": str(world.write(world.home / "CLAUDE.md", instructions)), "type": "Project"}
    attachment = {"type": "instructions", "files": [loaded | {"content": instructions}]}
    with world.session(world.home).open("a") as file:
        file.write(line(attachment=attachment, type="attachment", cwd=str(world.home)))
    process = world.launch(world.elsewhere, name=MARKER)
    for name in (
        f"sessions/{process.pid}.key",
        f"sessions/{process.pid}.json.key",
        ".credentials.json",
        "history.jsonl",
    ):
        world.write(world.claude_dir / name, MARKER)
    command, env = [sys.executable, "-c", AUDITED], {"AUDIT_LOG": str(world.root / "audit.log")}
    daemon = world.daemon([*command, "run", "--json"], **env)
    world.session(world.elsewhere, prompt=MARKER)
    daemon.reported()
    output = json.dumps(daemon.events) + json.dumps(world.hook(world.elsewhere, prompt=MARKER))
    listings = ["sessions --all", f"rescue {session.stem} --note note.md --yes"]
    said = {}
    for words in ("audit", "audit --json", "check", "status", "doctor", *listings):
        with (world.root / "out").open("w+", errors="replace") as file:
            assert world.spawn([*command, *words.split()], env, stdout=file, stderr=file).wait() in (0, 1)
            file.seek(0)
            said[words] = file.read()
    assert (world.bucket(world.home) / session.name).exists()
    shown = [said.pop(words) for words in listings]
    output += "".join(said.values()) + daemon.log.read_text()
    return shown, output, (world.root / "audit.log").read_text().splitlines()


def test_no_prompt_or_note_is_kept_or_shown_without_consent_and_no_secret_or_socket_is_opened(world, titles, used):
    listings, output, events = used
    assert [MARKER in listing for listing in listings] == [titles, titles]
    assert "index-overflow" in output
    assert "a.md was not loaded" in output
    assert "Traceback" not in output
    assert MARKER not in output
    kept = [
        path
        for path in world.state.rglob("*")
        if path.is_file() and path.suffix not in (".lock", ".tmp") and "-shm" not in path.name
    ]
    assert {"index.sqlite", "daemon.log"} <= {path.name for path in kept}
    assert not [path for path in kept if MARKER.encode() in (files.read_if_there(path) or b"")]
    assert any(event.endswith(".jsonl") for event in events)
    assert not [
        event for event in events if event.endswith((".key", "credentials.json", "history.jsonl", ".claude.json"))
    ]
    assert not [event for event in events if event.startswith("socket.")]


@posix_only
def test_state_files_are_private_and_all_documented(world, used):
    world.cli("setup", "--yes", "--no-start", "--shell")
    world.cli("rescue", world.session(world.elsewhere).stem, "--yes")
    world.configure(world.home.with_name("*"))
    world.json("check", world.user)
    with_plugin = {"CLAUDE_CODE_ENTRYPOINT": "cli", "TRAY_SENTRY_PLUGIN": "abcdef12-0"}
    world.hook(world.user, env=with_plugin, source="fork")
    assert (world.state / "warning-owed").exists()
    until(lambda: not any(inbox.DAEMON.folder.iterdir()))
    # The daemon's drafts come and go while we look.
    lasting = [path for path in world.state.rglob("*") if not path.match(files.DRAFT_PATTERN)]
    assert not [path for path in [world.state, *lasting] if stat.S_IMODE(path.stat().st_mode) & 0o077]
    documented = (REPOSITORY / "docs/privacy.md").read_text()
    names = [files.DRAFT_PATTERN, *(path.name for path in lasting if path.parent == world.state)]
    assert not [name for name in names if name.partition("sqlite")[0] not in documented]


def test_reading_changes_nothing_in_the_store(world):
    world.session(world.elsewhere)
    before = snapshot(world.claude_dir)
    for command in ("audit", "sessions", "doctor", "status"):
        world.cli(command, code=None)
    assert snapshot(world.claude_dir) == before


@posix_only
def test_links_out_of_the_store_cycles_and_fifos_are_refused(world):
    outside = world.session(world.elsewhere, world.claude_dir / "projects-old/bucket")
    world.write(outside.parent / "memory/note.md")
    world.session(world.elsewhere, outside.parent / "subagents")
    inside = world.session(world.elsewhere)
    daemon = world.daemon()
    for link, target in {
        world.projects / "out": outside.parent,
        world.projects / "hop": world.projects / "out",
        world.projects / "cycle": world.projects / "cycle",
        world.projects / "up": world.projects,
        inside.parent / "file.jsonl": outside,
        inside.parent / "loop.jsonl": inside.parent / "loop.jsonl",
        inside.with_suffix(""): outside.parent,
        world.folder(inside.parent / "memory") / "linked.md": outside.parent / "memory/note.md",
    }.items():
        link.symlink_to(target)
    os.mkfifo(inside.parent / "fifo.jsonl")
    os.mkfifo(inside.parent / "memory/MEMORY.md")
    os.mkfifo(world.folder(world.claude_dir / "sessions") / "1.json")
    report = world.json("audit")
    assert report["sessions"] == 1
    assert report["subagent_transcripts"] == 0
    assert report["folders"][0]["notes"] == 0
    assert daemon.reported() == []


@posix_only
def test_links_inside_the_store_a_linked_root_and_a_linked_memory_work(world):
    world.claude_dir.rename(world.root / "real")
    world.claude_dir.symlink_to(world.root / "real")
    world.projects.symlink_to(world.folder("synced"))
    session = world.session(world.elsewhere, world.projects / "archive/deep")
    world.bucket(world.elsewhere).symlink_to(session.parent)
    (session.parent / "memory").symlink_to(world.write(world.root / "vault/note.md").parent)
    world.bucket(world.user).symlink_to(world.session(world.home).parent)
    report = world.json("audit")
    assert report["by_status"] == {"home": 1, "homeless": 1}
    assert {row["start_dir"]: row["notes"] for row in report["folders"]}[str(world.elsewhere)] == 1


def test_a_move_keeps_no_prompt_of_a_background_job_or_a_scheduled_task(world):
    session = world.session(world.elsewhere)
    job = {"sessionId": session.stem, "cwd": str(world.elsewhere), "intent": MARKER, "respawnFlags": [MARKER]}
    state_file = world.write(world.claude_dir / "jobs/1/state.json", json.dumps(job))
    tasks = [{"createdBySessionId": session.stem, "prompt": MARKER}]
    world.write(world.elsewhere / ".claude/scheduled_tasks.json", json.dumps({"tasks": tasks}))
    output = world.cli("rescue", session.stem, "--yes").output
    assert json.loads(state_file.read_text()) == job | {"cwd": str(world.home)}
    assert "scheduled_tasks.json" in output
    assert MARKER not in output
    assert MARKER not in next(world.state.glob("journals/*/done.json")).read_text()


def test_an_added_memory_goes_to_the_model_alone(world):
    plugin = Plugin(world)
    world.cli("prefs", "follow_memory", "on")
    world.write(world.bucket(plugin.shop) / "memory/MEMORY.md", f"- {MARKER}\n")
    (world.bucket(plugin.blog) / "memory/MEMORY.md").unlink()
    world.write(world.bucket(plugin.blog) / "memory/a.md", f"---\ndescription: {MARKER}\n---\n")
    plugin.ask("touch", folder=str(plugin.shop))
    answer = plugin.ask("home", "+blog")
    assert [MARKER in index["text"] for index in answer.pop("added")] == [True, True]
    assert MARKER not in json.dumps(answer)
    assert not [path for path in world.state.rglob("*") if path.is_file() and MARKER.encode() in path.read_bytes()]
    documented = (REPOSITORY / "docs/privacy.md").read_text()
    assert not [path.name for path in world.state.iterdir() if path.name.partition("sqlite")[0] not in documented]


@posix_only
def test_an_index_that_is_a_link_is_measured_as_claude_code_reads_it(world):
    index = world.notes(world.home, note="") / "MEMORY.md"
    index.unlink()
    index.symlink_to(world.write(world.root / "dotfiles/MEMORY.md", "- [note](note.md)\n" * 201))
    assert [finding["kind"] for finding in world.json("audit")["findings"]] == ["index-overflow"]


def test_checkpoints_and_keeping_history_store_no_prompt_and_no_files_content(world):
    world.cli("checkpoints", "on")
    world.write(world.home / "a.py", MARKER)
    world.write(world.home / ".claude/settings.json", json.dumps({"cleanupPeriodDays": 7, "env": {"A": MARKER}}))
    world.write(world.home / ".claude/settings.local.json", json.dumps({"env": {"A": MARKER}}))
    world.session(world.home, prompt=MARKER)
    env = {"CLAUDE_PID": str(os.getpid())}
    for event in ("SessionStart", "UserPromptSubmit", "Stop"):
        said = world.hook(world.home, event, env, prompt=MARKER, last_assistant_message=MARKER)
        assert MARKER not in json.dumps(said)
    assert MARKER not in world.cli("prefs", "keep_history", "on").output
    (autosnap,) = (world.bucket(world.home) / "memory").iterdir()
    assert not [
        path for path in [autosnap, *world.state.rglob("*")] if path.is_file() and MARKER.encode() in path.read_bytes()
    ]
    documented = (REPOSITORY / "docs/privacy.md").read_text()
    names = [path.name for path in world.state.iterdir()]
    assert {"at-work", "lowers-history"} <= set(names)
    assert not [name for name in names if name.partition("sqlite")[0] not in documented]


@pytest.mark.parametrize("variable", [PLUGIN_VARIABLE, STOPPED_VARIABLE])
def test_the_plugins_variables_are_documented_and_never_stored(world, variable):
    world.cli("checkpoints", "on")
    env = {"CLAUDE_PID": str(os.getpid()), variable: MARKER}
    for event in ("SessionStart", "UserPromptSubmit", "SessionEnd"):
        assert MARKER not in json.dumps(world.hook(world.home, event, env, reason="other"))
    assert not [path for path in world.state.rglob("*") if path.is_file() and MARKER.encode() in path.read_bytes()]
    assert f"`{variable}`" in (REPOSITORY / "docs/privacy.md").read_text()


def test_choosing_a_memory_keeps_no_note_and_no_secret_of_the_settings(world):
    world.automatic()
    shop, blog, reader = (world.project(name, note=f"{MARKER} of {name}") for name in ("shop", "blog", "reader"))
    for project in (shop, blog, reader):
        world.write(world.bucket(project) / "memory/MEMORY.md", f"{MARKER}\n- [{MARKER}](note.md)\n")
        settings = {"env": {"TOKEN": MARKER}, "permissions": {"allow": [f"Bash({MARKER})"]}}
        world.write(project / ".claude/settings.local.json", json.dumps(settings))
    commands = ["blog --with shop", "reader --with shop --read-only", "shop --in ~/Sync"]
    output = "".join(world.cli("share-memory", *words.split(), "--yes").output for words in commands)
    output += world.cli("own-memory", "blog", "--yes").output + world.cli("projects").output
    assert MARKER not in output
    assert MARKER in world.hook(reader).pop("hookSpecificOutput")["additionalContext"]
    assert not [path for path in world.state.rglob("*") if path.is_file() and MARKER.encode() in path.read_bytes()]
    documented = (REPOSITORY / "docs/privacy.md").read_text()
    assert not [path.name for path in world.state.iterdir() if path.name.partition("sqlite")[0] not in documented]


def test_where_a_fork_came_from_is_documented_and_never_stored(world):
    plugin = Plugin(world)
    world.cli("prefs", "follow_memory", "on")
    origin = world.folder(plugin.shop / MARKER)
    attachment = {"type": "environment", "snapshot": {"workingDirectory": str(origin), "shell": MARKER}}
    fields = {"cwd": str(world.user), "entrypoint": "cli", "forkedFrom": {"sessionId": MARKER}}
    record = line(type="attachment", attachment=attachment, **fields)
    world.write(plugin.transcript, record + plugin.transcript.read_text())
    answers = [plugin.ask(carried=[]), plugin.ask("touch", folder=str(plugin.shop))]
    assert answers[-1]["added"]
    assert MARKER not in json.dumps(answers)
    assert not [path for path in world.state.rglob("*") if path.is_file() and MARKER.encode() in path.read_bytes()]
    documented = (REPOSITORY / "docs/privacy.md").read_text()
    assert all(f"`{name}`" in documented for name in ("forkedFrom", "subtype", "workingDirectory", "--fork-session"))
