"""Moving a session of the real Claude Code while it runs, by each way in."""

import json
import os
import re
import subprocess
import time

import pytest

from tests.support.claude import OLD, program
from tests.support.world import COMMAND, until
from tray_sentry.core.layout import slug

EDITING = ("--permission-mode", "acceptEdits")
AWKWARD = "my 新聞 'shop' \"x\" $y"


class Stray:
    """A session that is started in the user's folder, with two projects in ~/code."""

    def __init__(self, world, claude, name="shop"):
        self.world, self.claude = world, claude
        world.automatic()
        self.shop, self.blog = world.project(name, CART=""), world.project("blog", POST="")
        world.notes(world.user, STRAY="")
        claude.trust(world.user, self.shop, self.blog, world.user / "code")
        world.cli("setup", "--yes", "--no-start", "--no-autostart")
        self.plugin = world.claude_dir / "skills/tray-sentry"

    def start(self, *arguments, folder=None, ready="moves this session", **env):
        self.terminal = self.claude.interactive(folder or self.world.user, *EDITING, *arguments, **env)
        self.terminal.expect(ready)
        self.id = max(self.entries(), key=lambda entry: entry["startedAt"])["sessionId"]
        return self.terminal

    def entries(self):
        return [json.loads(path.read_text()) for path in self.world.claude_dir.glob("sessions/*.json")]

    def turn(self, prompt, *writes):
        self.claude.tool_calls[:] = [("Write", {"file_path": path, "content": "x"}) for path in writes]
        return self.claude.turn(self.terminal, prompt)

    def listed(self):
        return next(session for session in self.world.json("sessions", "--all") if session["id"] == self.id)

    def exit(self):
        self.terminal.enter("/exit")
        self.terminal.expect("exited with 0")

    def is_filed_under(self, folder):
        return [path.parent for path in self.world.projects.glob(f"*/{self.id}.jsonl")] == [self.world.bucket(folder)]

    def assert_has_memory(self, request, project=None, note="CART"):
        project = project or self.shop
        system, sent = json.dumps(request["system"]), json.dumps(request, ensure_ascii=False)
        assert set(re.findall(r"projects/([\w-]+)/memory", system)) == {slug(str(project))}
        assert sent.count(f"({note}.md)") == 1
        assert json.dumps(f"INSTRUCTIONS-OF-{project.name}", ensure_ascii=False)[1:-1] in sent


@pytest.fixture
def stray(world, claude):
    return Stray(world, claude)


def test_claude_code_finds_the_plugin_valid(stray, claude):
    done = subprocess.run([*claude.command, "plugin", "validate", stray.plugin], env=claude.env, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


@pytest.mark.parametrize("name", ["shop", AWKWARD])
def test_home_moves_it_whole_and_that_lasts(world, claude, name):
    stray = Stray(world, claude, name)
    terminal = stray.start("--allowedTools", f"Edit(/{stray.blog.parent}/**)")
    assert "is not a project" not in terminal.screen()
    first = stray.turn("first", stray.shop / "a.py", world.bucket(world.user) / "memory/early.md")
    assert "type `/home ~/code/" in json.dumps(first)
    terminal.expect(f"This session belongs in {name}.")
    terminal.enter("/home")
    terminal.expect("this session saved early.md")
    note = world.bucket(stray.shop) / "memory/late.md"
    stray.assert_has_memory(stray.turn("second", note))
    assert note.exists()
    assert stray.is_filed_under(stray.shop)
    assert stray.listed()["loses"] == []
    assert "/home moves" not in terminal.screen()
    assert "still missing" not in terminal.screen()
    terminal.enter("/home --notes")
    terminal.expect("Moved 1 note here")
    assert note.with_name("early.md").exists()
    assert (world.bucket(world.user) / "memory/STRAY.md").exists()
    terminal.enter("/compact")
    terminal.expect("Compacted")
    stray.assert_has_memory(stray.turn("third"))
    terminal.enter("/clear")
    until(lambda: "third" not in terminal.screen())
    after_clear = stray.turn("fourth")
    stray.assert_has_memory(after_clear)
    assert "STRAY" not in json.dumps(after_clear)
    assert "WARNING" not in terminal.screen()
    stray.exit()
    claude.ask(stray.shop, "-c")
    stray.assert_has_memory(claude.requests[-1])


def test_home_lists_choices_and_takes_a_name_before_the_first_prompt(stray, world):
    index = world.bucket(stray.shop) / "memory/MEMORY.md"
    index.write_text("<!-- HIDDEN -->\n" + index.read_text() + "".join(f"LINE-{n}.\n" for n in range(2, 300)))
    terminal = stray.start()
    terminal.enter("/home")
    terminal.expect("Choose one")
    terminal.enter("/home nothing")
    terminal.expect("No project is called nothing")
    terminal.enter("/home shop")
    terminal.expect("Moved to shop")
    request = stray.turn("first")
    stray.assert_has_memory(request)
    sent = json.dumps(request)
    assert "LINE-200." in sent
    assert not [text for text in ("LINE-201.", "HIDDEN", "STRAY") if text in sent]
    assert stray.is_filed_under(stray.shop)


def test_a_typed_cd_into_a_home_gets_its_memory_and_so_does_the_way_back(stray):
    terminal = stray.start(folder=stray.blog, ready="❯")
    stray.turn("first")
    terminal.enter(f"/cd {stray.shop}")
    terminal.expect("Moved to shop")
    stray.assert_has_memory(stray.turn("second"))
    terminal.enter(f"/cd {stray.blog}")
    terminal.expect("Moved to blog")
    assert slug(str(stray.shop)) not in json.dumps(stray.turn("third")["system"])


def test_from_outside_only_that_session_moves_after_its_turn_and_keeps_what_was_typed(stray, world, claude):
    other = stray.start()
    other_id = stray.id
    terminal = stray.start(folder=world.user / "code")
    claude.may_answer.clear()
    terminal.enter("a long turn")
    until(lambda: claude.requests)
    terminal.type("half-typed")
    assert "now" in world.cli("rescue", stray.id, "--live", "--to", "shop").stdout
    assert stray.is_filed_under(world.user / "code")
    claude.may_answer.set()
    screen = terminal.expect("Moved to shop")
    assert screen.index("Understood.") < screen.index("Moved to shop") < screen.index("half-typed")
    stray.assert_has_memory(stray.turn(" and the rest"))
    assert "Moved" not in other.screen()
    world.cli("rescue", other_id, "--live", "--to", "blog")
    other.expect("Moved to blog")
    stray.assert_has_memory(claude.turn(other, "and here"), stray.blog, "POST")
    assert not list(world.state.glob("moves/*"))


@pytest.mark.parametrize("way", ["notification", "menu", "row"])
def test_one_click_moves_it(world, desktop, claude, way):
    stray = Stray(world, claude)
    world.configure(stray.shop)
    world.spawn([*COMMAND, "run"])
    until(desktop.icon_colours)
    terminal = stray.start()
    terminal.expect("[ Move ]")
    until(desktop.notices)  # The row does not wait for the daemon, which rightly says nothing of a session that moved.
    if way == "row":
        terminal.press("C-x", "Tab", "m")
    else:
        (desktop.press if way == "notification" else desktop.choose)("Move it now")
    terminal.expect("Moved to shop")
    stray.assert_has_memory(stray.turn("first"))
    until(lambda: desktop.icon_colours() == {"green"})
    assert len(desktop.notices()) == 1


def test_stay_is_remembered_even_with_auto_move(stray, world):
    world.configure(stray.shop)
    terminal = stray.start("--allowedTools", "Write")
    terminal.expect("[ Stay ]")
    terminal.press("C-x", "Tab", "s")
    terminal.expect("stays here")
    world.cli("prefs", "auto_move", "on")
    stray.turn("first", stray.shop / "a.py")
    stray.exit()
    terminal = stray.start("-c", ready="❯")
    stray.turn("second")
    assert "[ Stay ]" not in terminal.screen()
    assert stray.is_filed_under(world.user)


def test_auto_move_waits_for_a_prompt_from_the_command_line_and_leaves_a_headless_run(stray, world, claude):
    world.cli("prefs", "auto_move", "on")
    docs = world.folder(stray.shop / "docs")
    world.write(stray.shop / ".claude/settings.json", "{}")  # A subfolder that loses only its history is left alone.
    claude.ask(docs)
    assert len(list(world.bucket(docs).glob("*.jsonl"))) == 1
    claude.tool_calls.append(("Bash", {"command": "touch ran-here"}))
    stray.start("tidy up", folder=docs, ready="Moved to shop")
    assert (docs / "ran-here").exists()
    assert stray.is_filed_under(stray.shop)
    assert "Understood" not in stray.start(folder=docs, ready="Moved to shop").screen()


def test_the_trust_question_is_left_to_the_user(stray, world, claude):
    claude.trust(world.user.parent / "user/Downloads")
    terminal = stray.start(folder=world.folder("user/Downloads"))
    assert "now" in world.cli("rescue", stray.id, "--live", "--to", "shop").stdout
    terminal.expect("trust")
    until(lambda: terminal.press("Escape") or time.sleep(1) or "was not moved" in terminal.screen())
    assert "CART" not in json.dumps(stray.turn("first"))
    assert str(stray.shop) not in json.loads((world.user / ".claude.json").read_text())["projects"]
    assert not list(world.state.glob("moves/*"))


@pytest.mark.parametrize("has_had_a_turn", [True, False])
def test_a_plugin_that_may_not_change_the_system_prompt_says_so(stray, has_had_a_turn):
    script = stray.plugin / "hooks/register.js"
    script.write_text(script.read_text().replace('{ name: "memory" }', '{ name: "withheld" }'))
    terminal = stray.start()
    if has_had_a_turn:
        stray.turn("first")
    terminal.enter("/home shop")
    terminal.expect("Moved to shop")
    if not has_had_a_turn:
        stray.turn("first")
    terminal.expect("system prompt still names the old memory folder")
    assert stray.listed()["loses"] == ["memory"]


def test_a_plugin_without_its_program_blocks_nothing(stray, world):
    (world.state / "tray_sentry_hook.py").unlink()
    terminal = stray.start("--allowedTools", "Write", ready="❯")
    stray.turn("first", stray.shop / "a.py")
    assert (stray.shop / "a.py").exists()
    terminal.enter("/home")
    terminal.expect("could not be reached")


def test_at_home_it_shows_nothing_starts_one_process_and_does_not_poll(stray, world):
    log = world.root / "debug.log"
    terminal = stray.start("--debug-file", log, folder=stray.shop, ready="❯")
    stray.turn("first", stray.shop / "a.py", stray.shop / "b.py")
    stray.turn("second")
    assert "tray-sentry" not in terminal.screen()
    assert len(re.findall(r"process\.run \(tray-sentry\).* exited", log.read_text())) == 1
    assert "moves" not in {path.name for path in world.state.iterdir()}
    assert "when it exits" in world.cli("rescue", stray.id, "--live", "--to", "blog").stdout


def test_with_the_plugin_switched_off_it_is_not_offered_and_the_session_moves_when_it_exits(stray, world):
    world.write(
        world.settings,
        json.dumps(json.loads(world.settings.read_text()) | {"enabledPlugins": {"tray-sentry@skills-dir": False}}),
    )
    terminal = stray.start(ready="To work on one, start")
    assert "/home" not in terminal.screen()
    stray.turn("first")
    world.daemon().stop()
    assert "when it exits" in world.cli("rescue", stray.id, "--live", "--to", "shop").stdout
    world.daemon()
    assert stray.is_filed_under(world.user)
    stray.exit()
    until(lambda: stray.is_filed_under(stray.shop) and not list(world.state.glob("moves/*")))
    assert "first" in stray.claude.ask(stray.shop, "-c")


def test_a_release_that_registers_nothing_is_moved_only_after_it_exits(world, claude):
    claude.command = program(OLD)
    terminal = claude.interactive(world.elsewhere, "hello")
    terminal.expect("Understood.")
    (session,) = until(lambda: world.json("sessions"))
    assert "when it exits" in world.cli("rescue", session["id"], "--live").stdout
    terminal.enter("/exit")
    terminal.expect("exited with 0")
    assert "was moved" in world.cli("snooze", "off").stderr


def test_without_the_plugin_the_truth_is_told_after_cd(stray, world):
    world.cli("plugin", "off")
    terminal = stray.start(ready="No project's memory")
    stray.turn("first")
    terminal.enter(f"/cd {stray.shop}")
    until(lambda: stray.listed()["status"] == "home")
    assert stray.listed()["loses"] == ["memory"]
    terminal.enter("/clear")
    screen = terminal.expect("still has the memory of")
    assert "Not loaded: shop's memory (1 note)." in screen
    assert "rescue" not in screen

    world.configure(stray.shop)
    terminal = stray.start(folder=stray.shop, ready="❯")
    stray.turn("second")
    terminal.enter(f"/cd {world.user}")
    until(lambda: stray.listed()["status"] == "homeless")
    assert "memory" not in stray.listed()["loses"]


@pytest.mark.parametrize(("arguments", "loses"), [((), ["history"]), (("--fork-session",), [])])
def test_a_stray_that_is_resumed_or_forked_at_home_is_told_its_memory_folder(stray, world, claude, arguments, loses):
    claude.ask(world.user)
    (transcript,) = world.bucket(world.user).glob("*.jsonl")
    stray.start("--resume", transcript.stem, *arguments, folder=stray.shop, ready="Understood.")
    stray.terminal.enter("go on")
    until(lambda: "go on" in claude.sent())
    assert f'now in force is \\"{world.bucket(stray.shop)}/memory' in claude.sent()
    assert stray.listed()["loses"] == loses
    assert not [finding for finding in world.json("audit")["findings"] if finding["kind"] == "shared-memory"]


def test_after_home_a_resume_and_a_clear_are_silent(stray, world, claude):
    claude.ask(stray.shop, "--session-id", earlier := "11111111-1111-4111-8111-111111111111", prompt="EARLIER-TALK")
    terminal = stray.start()
    terminal.enter("/home shop")
    terminal.expect("Moved to shop")
    stray.turn("first")
    terminal.enter(f"/resume {earlier}")
    terminal.expect("EARLIER-TALK")
    request = stray.turn("second")
    stray.assert_has_memory(request)
    assert "WARNING" not in json.dumps(request["messages"]) + terminal.screen().partition("EARLIER-TALK")[2]
    terminal.enter("/clear")
    until(lambda: "second" not in terminal.screen())
    request = stray.turn("third")
    stray.assert_has_memory(request)
    assert "WARNING" not in json.dumps(request["messages"]) + terminal.screen()


def test_a_session_that_is_open_in_two_terminals_is_not_split(stray, world):
    first = stray.start()
    stray.turn("first")
    second = stray.start("--resume", stray.id)
    assert "open in 2 places" in world.cli("rescue", stray.id, "--live", "--to", "shop").stdout
    first.enter("/home shop")
    first.expect("This session was not moved")
    stray.turn("second")
    assert stray.is_filed_under(world.user)
    stray.exit()
    assert "exited" in second.screen()
    stray.terminal = first
    stray.turn("third")
    first.expect("Moved to shop")
    assert stray.is_filed_under(stray.shop)


@pytest.mark.parametrize("is_resumed", [False, True])
def test_sorting_leaves_a_running_session_of_a_release_that_registers_nothing(world, claude, is_resumed):
    claude.command = program(OLD)
    folder = world.folder(world.home / "src")
    claude.trust(folder)
    if is_resumed:
        claude.ask(folder, release=OLD)
        for path in world.projects.glob("*/*.jsonl"):
            os.utime(path, (time.time() - 3600,) * 2)
    terminal = claude.interactive(folder, "-c" if is_resumed else "hello")
    terminal.expect("Understood.")
    until(lambda: {session["live"] for session in world.json("sessions")} == {True})  # A resume writes at once.
    assert "still running" in world.cli("rescue", "--auto", "--yes").stdout
    assert not list(world.bucket(world.home).glob("*.jsonl"))
    terminal.enter("/exit")
    terminal.expect("exited with 0")
    world.cli("rescue", "--auto", "--yes")
    assert world.json("sessions") == []


@pytest.mark.parametrize("is_running", [True, False])
def test_undo_takes_a_live_move_back(stray, world, claude, is_running):
    terminal = stray.start()
    stray.turn("first")
    assert "is moving" in world.cli("rescue", stray.id, "--live", "--to", "shop").stdout
    terminal.expect("Moved to shop")
    stray.turn("second")
    if is_running:
        assert "is moving back" in world.cli("undo", "--yes").stdout
        terminal.expect("Moved back to ~")
        assert slug(str(stray.shop)) not in json.dumps(stray.turn("third")["system"])
    stray.exit()
    if not is_running:
        world.cli("undo", "--yes")
    assert stray.is_filed_under(world.user)
    assert "second" in claude.ask(world.user, "-c")
    assert stray.is_filed_under(world.user)
    assert "nothing to undo" in world.cli("undo", "--yes", code=1).stderr


def test_after_home_continuing_in_the_old_folder_says_where_it_went(stray, world, claude):
    stray.start()
    stray.turn("OLDER-TALK")
    stray.exit()
    terminal = stray.start()
    stray.turn("LATEST-TALK")
    terminal.enter("/home shop")
    terminal.expect("Moved to shop")
    stray.exit()
    older = claude.interactive(world.user, "-c")
    older.expect("OLDER-TALK")
    assert "".join(f"cd ~/code/shop && claude --resume {stray.id}".split()) in "".join(
        older.expect("was moved to").split()
    )
    assert "LATEST-TALK" in claude.ask(stray.shop, "--resume", stray.id)


def test_a_note_that_the_session_only_replaced_is_not_its_own(stray, world):
    stray.start("--allowedTools", f"Edit(/{stray.blog.parent}/**)")
    memory = world.notes(world.user, STRAY="Prefers fish.")
    stray.claude.tool_calls[:] = [("Read", {"file_path": memory / "STRAY.md"})] + [
        ("Write", {"file_path": path, "content": "x"})
        for path in (memory / "STRAY.md", memory / "new.md", stray.shop / "a.py")
    ]
    stray.claude.turn(stray.terminal, "first")
    stray.exit()
    assert "x" in (memory / "STRAY.md").read_text()
    assert "STRAY.md stays behind" in world.cli("rescue", "--auto", "--yes").stdout
    assert sorted(path.name for path in memory.iterdir()) == ["MEMORY.md", "STRAY.md"]


def test_edits_that_cannot_be_rewound_are_named_before_each_move_and_only_then(world, stray):
    for name in ("one.txt", "two.txt"):
        terminal = stray.start()
        stray.turn("first", world.user / name)
        terminal.enter("/home shop")
        screen = " ".join(terminal.expect("Moved to shop").split())
        assert screen.index("edits to 1 file in ~ cannot be rewound") < screen.index("Moving to")
        stray.exit()

    terminal = stray.start()
    stray.turn("first")
    terminal.enter("/home shop")
    assert "rewound" not in terminal.expect("Moved to shop")
