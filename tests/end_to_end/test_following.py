"""Memory that follows the work, judged by what the real Claude Code sends to the model."""

import json

import pytest

from tests.support.app import App
from tests.support.claude import SUBTASK, make_the_plugin_patient
from tests.support.world import until

AGENT = (
    "Agent",
    {"description": "d", "prompt": SUBTASK, "subagent_type": "general-purpose"},
)


def read(path):
    return "Read", {"file_path": path}


def write(path):
    return "Write", {"file_path": path, "content": "x"}


def times(request, note):
    """How often the model is given that note's line of an index."""
    return json.dumps(request).count(f"({note}.md)")


class Machine:
    """Three projects in ~/code, after a new setup."""

    def __init__(self, world, claude):
        self.world, self.claude = world, claude
        world.automatic()
        self.shop = world.project("shop", CART="CART-TEXT")
        self.blog = world.project("blog", POST="")
        self.client = world.project("client", SECRET="", TERMS="")
        self.code = self.shop.parent
        claude.trust(world.user, self.code, self.shop, self.blog, self.client)
        world.cli("setup", "--yes", "--no-start", "--no-autostart")
        self.editing = ("--allowedTools", f"Edit(/{self.code}/**)", f"Read(/{self.code}/**)")
        make_the_plugin_patient(world)

    def wait_as_usual(self):
        self.world.cli("plugin", "on")

    def terminal(self, folder, *arguments, ready="for shortcuts"):
        self.screen = self.claude.interactive(folder, "--permission-mode", "default", *self.editing, *arguments)
        self.screen.expect(ready)
        return self.screen

    def app(self, folder, *arguments, **options):
        return App(self.claude, folder, "--permission-mode", "default", *self.editing, *arguments, **options)

    def turn(self, prompt, *tool_calls):
        self.claude.tool_calls[:] = tool_calls
        return self.claude.turn(self.screen, prompt)

    def exit(self):
        self.screen.enter("/exit")
        self.screen.expect("exited with 0")

    def note(self, project, name):
        return self.world.bucket(project) / "memory" / f"{name}.md"

    def listed(self):
        return self.world.json("sessions", "--all")[0]


@pytest.fixture
def machine(world, claude):
    return Machine(world, claude)


def test_a_stray_has_the_memory_before_its_first_edit_and_keeps_it(machine, world, claude):
    terminal = machine.terminal(world.user)
    calls = read(machine.shop / "CLAUDE.md"), write(machine.shop / "src/a.py"), read(machine.note(machine.shop, "CART"))
    last = machine.turn("first", *calls)
    assert [times(request, "CART") for request in claude.requests if request.get("tools")] == [0, 1, 1, 1]
    assert "CART-TEXT" in json.dumps(last)
    assert str(machine.shop) in json.dumps(last) and times(last, "SECRET") == 0
    screen = terminal.expect("This session belongs in shop")
    assert screen.count("Added shop's memory (1 note)") == 1
    assert "Not loaded: memory" not in screen
    assert machine.listed()["loses"] == ["history", "instructions"]

    assert times(machine.turn("second"), "CART") == 1
    machine.exit()
    terminal = machine.terminal(world.user, "-c")
    assert times(machine.turn("third"), "CART") == 1
    assert "No project's memory" not in terminal.screen().partition("second")[2]
    terminal.enter("/compact")
    terminal.expect("Compacted")
    assert times(machine.turn("fourth"), "CART") == 1

    terminal.enter("/home")
    terminal.expect("Moved to shop")
    assert times(machine.turn("fifth"), "CART") == 1
    machine.exit()
    machine.terminal(machine.shop, "-c")
    assert times(machine.turn("sixth"), "CART") == 1


def test_two_projects_arrive_and_a_new_conversation_has_neither(machine, world):
    app = machine.app(world.user)
    last = app.turn("first", write(machine.shop / "a.py"), read(machine.blog / "CLAUDE.md"))
    assert [times(last, note) for note in ("CART", "POST", "SECRET")] == [1, 1, 0]
    app.send("/clear")
    assert times(app.turn("second"), "CART") == 0
    assert times(app.turn("third", read(machine.shop / "CLAUDE.md")), "CART") == 1


def test_it_lasts_through_a_compaction_in_the_middle_of_a_turn(machine, world, claude):
    app = machine.app(world.user)
    app.turn("first", read(machine.shop / "CLAUDE.md"))
    app.turn("second")
    claude.tokens_used[:] = [990_000]
    last = app.turn("third", read(machine.shop / "CLAUDE.md"), None, None)
    assert "compact_boundary" in app.shown()
    assert times(last, "CART") == 1
    assert "End of the kept index" in json.dumps(last)
    app.close()
    assert times(machine.app(world.user, "-c").turn("fourth"), "CART") == 1


def test_a_subagent_gets_it_once_and_so_does_the_session(machine, world, claude):
    def the_subagents():
        return [request for request in claude.requests if SUBTASK in json.dumps(request["messages"][0])]

    app = machine.app(world.user)
    app.send("/home +blog")
    claude.subagent_calls[:] = read(machine.shop / "CLAUDE.md"), write(machine.shop / "a.py")
    app.turn("first", AGENT)
    until(lambda: len(the_subagents()) == 3)
    assert [times(request, "CART") for request in the_subagents()] == [0, 1, 1]
    assert times(the_subagents()[-1], "POST") == 0
    app.send("second")
    assert (
        times(
            until(lambda: [each for each in claude.requests if "second" in json.dumps(each["messages"][2:])])[-1],
            "CART",
        )
        == 1
    )


def test_a_projects_session_gets_a_clients_memory_only_when_asked(machine, world):
    terminal = machine.terminal(machine.shop)
    calls = write(machine.shop / "a.py"), read(machine.client / "CLAUDE.md"), write(machine.client / "a.py")
    assert times(machine.turn("first", *calls), "SECRET") == 0
    terminal.expect("This also works in client. Load its 2 notes?")
    assert machine.listed()["also_works_in"] == [str(machine.client)]
    assert times(machine.turn("second"), "SECRET") == 0
    terminal.enter("/home +client")
    terminal.expect("Added client's memory (2 notes)")
    last = machine.turn("third")
    assert (times(last, "SECRET"), times(last, "CART")) == (1, 1)
    assert "Load its" not in terminal.screen()
    assert machine.listed()["start_dir"] == str(machine.shop)


def test_a_script_gets_nothing(machine, world, claude):
    claude.tool_calls[:] = [write(machine.shop / "a.py")]
    assert "(CART.md)" not in claude.ask(world.user, *machine.editing)
    assert (machine.shop / "a.py").exists()
    app = machine.app(world.user, entrypoint="sdk-ts")
    assert times(app.turn("first", read(machine.shop / "CLAUDE.md")), "CART") == 0


def test_notes_are_read_freely_but_not_written_nor_read_against_a_rule(machine, world):
    memory = world.notes(machine.shop, CART="CART-TEXT", ASKED="ASKED-TEXT", DENIED="DENIED-TEXT")
    world.write(world.folder("private") / "key", "KEY-TEXT")
    (memory / "link.md").symlink_to(world.folder("private") / "key")
    rules = {"ask": [f"Read(/{memory}/ASKED.md)"], "deny": [f"Read(/{memory}/DENIED.md)"]}
    app = machine.app(machine.blog, "--settings", json.dumps({"permissions": rules}))
    assert "CART-TEXT" not in json.dumps(app.turn("first", read(memory / "CART.md")))
    app.send("/home +shop")
    reads = [read(memory / f"{name}.md") for name in ("CART", "ASKED", "DENIED", "link")]
    sent = json.dumps(app.turn("second", *reads, write(memory / "new.md")))
    assert [text for text in ("CART-TEXT", "ASKED-TEXT", "DENIED-TEXT", "KEY-TEXT") if text in sent] == ["CART-TEXT"]
    assert not (memory / "new.md").exists()


def test_a_read_that_was_refused_brings_nothing(machine, world):
    app = machine.app(world.user, "--disallowedTools", f"Read(/{machine.client}/**)")
    assert times(app.turn("first", read(machine.client / "CLAUDE.md")), "SECRET") == 0


def test_a_folder_above_several_with_instructions_of_its_own(machine, world):
    world.write(machine.code / "CLAUDE.md", "For all my code.")
    terminal = machine.terminal(machine.code)
    early = world.bucket(machine.code) / "memory/early.md"
    assert times(machine.turn("first", write(machine.shop / "a.py"), write(early)), "CART") == 1
    terminal.enter("/home")
    terminal.expect("this session saved early.md")
    assert times(machine.turn("second"), "CART") == 1
    assert machine.listed()["start_dir"] == str(machine.shop)


@pytest.mark.parametrize("way", ["/home shop", "from outside"])
def test_in_the_desktop_app_the_memory_comes_now_and_the_move_at_the_end(machine, world, way):
    world.cli("prefs", "follow_memory", "off")
    app = machine.app(world.user)
    assert times(app.turn("first", write(machine.shop / "a.py")), "CART") == 0
    if way == "from outside":
        assert "memory with its next prompt" in world.cli("rescue", app.id, "--live", "--yes").output
    else:
        assert "moves to ~/code/shop when it ends" in app.send(way)["result"]
    assert times(app.turn("second"), "CART") == 1
    assert "Added shop's memory" in app.shown()
    assert machine.listed()["start_dir"] == str(world.user)
    app.close()
    world.cli("dismiss", "--all")  # With no tray, the next command that changes anything makes the move.
    assert machine.listed()["start_dir"] == str(machine.shop)


@pytest.mark.parametrize("cure", ["relink", "share-memory"])
def test_a_running_session_gets_the_memory_that_a_cure_brings(machine, world, cure):
    world.session(machine.shop)
    world.cli("audit", code=None)
    folder = machine.code / "store"
    if cure == "relink":
        machine.shop.rename(folder)
    else:
        world.git(machine.code, "clone", "shop", "store")
    machine.claude.trust(folder)
    app = machine.app(folder)
    assert times(app.turn("first"), "CART") == 0
    world.cli(cure, folder, "--yes")
    last = app.turn("second")
    assert times(last, "CART") == 1
    memory = world.json("check", folder)["memory_dir"]
    assert memory in json.dumps(last)
    last = app.turn("third", read(f"{memory}/CART.md"))
    assert "CART-TEXT" in json.dumps(last)
    assert times(last, "CART") == 1
    assert memory in json.dumps(last["system"])


def test_an_index_that_is_a_link_into_dotfiles(machine, world):
    index = machine.note(machine.shop, "MEMORY")
    index.symlink_to(index.rename(world.folder("dotfiles") / "shop.md"))
    terminal = machine.terminal(world.user)
    terminal.enter("/home shop")
    terminal.expect("Moved to shop")
    assert times(machine.turn("first"), "CART") == 1


@pytest.mark.parametrize("script", ["exit 1", "sleep 7"])
def test_tool_calls_go_on_when_we_are_broken_or_slow(machine, world, script):
    machine.wait_as_usual()
    app = machine.app(world.user)
    app.turn("first")
    marker = world.folder("asked") / "done"
    program = ["sh", "-c", f'grep -q \'"touch"\' || exit 1; {script}; touch "$0"', str(marker)]
    world.write(world.claude_dir / "skills/tray-sentry/programs.json", json.dumps([program]))
    app.turn("second", write(machine.shop / "a.py"), write(machine.blog / "a.py"))
    assert (machine.shop / "a.py").exists() and (machine.blog / "a.py").exists()
    assert not marker.exists()


def test_a_known_project_costs_no_process(machine, world):
    programs = world.claude_dir / "skills/tray-sentry/programs.json"
    questions = world.folder("asked") / "questions"
    logging = ["sh", "-c", 'tee -a "$0" | "$@"', str(questions), *json.loads(programs.read_text())[0]]
    programs.write_text(json.dumps([logging]))
    writes = [write(machine.shop / f"folder{number}/a.py") for number in range(4)]
    machine.app(machine.shop).turn("first", *writes)
    assert questions.read_text().count('"ask"') == 1
    machine.app(world.user).turn("first", *writes)
    assert questions.read_text().count('"touch"') == 1


def test_with_auto_move_the_only_home_is_reached_before_the_first_prompt(world, claude):
    world.notes(world.home, CART="")
    world.cli("setup", "--yes", "--no-start", "--no-autostart")
    world.cli("prefs", "auto_move", "on")
    terminal = claude.interactive(world.elsewhere)
    terminal.expect("Moved to")
    assert times(claude.turn(terminal, "first"), "CART") == 1


def test_calls_in_one_message_bring_each_index_once(machine, world):
    app = machine.app(world.user, entrypoint="claude-vscode")
    together = [read(machine.shop / "CLAUDE.md"), read(machine.shop / "CLAUDE.md"), read(machine.blog / "CLAUDE.md")]
    app.turn("first", together)
    last = app.turn("second")
    assert [times(last, note) for note in ("CART", "POST")] == [1, 1]


def test_a_relative_path_starts_where_the_shell_is(machine, world):
    world.write(world.folder(world.user / "old") / "code/client/notes.txt", "x")
    app = machine.app(world.user, "--allowedTools", "Bash")
    app.turn("first", ("Bash", {"command": "cd old"}), read("code/client/notes.txt"))
    app.turn("second", ("Bash", {"command": "cd ../code/shop"}), read("../blog/CLAUDE.md"))
    last = app.turn("third")
    assert [times(last, note) for note in ("CART", "POST", "SECRET")] == [1, 1, 0]


def test_a_subagent_gets_it_by_a_path_with_a_tilde(machine, world, claude):
    def the_subagents():
        return [request for request in claude.requests if SUBTASK in json.dumps(request["messages"][0])]

    claude.subagent_calls[:] = read("~/code/shop/CLAUDE.md"), write("~/code/shop/a.py")
    machine.app(world.user).turn("first", AGENT)
    until(lambda: len(the_subagents()) == 3)
    assert times(the_subagents()[-1], "CART") == 1


def test_a_prompt_that_a_hook_blocks_does_not_use_the_index_up(machine):
    blocking = {"type": "command", "command": "if grep -q FORBIDDEN; then exit 2; fi"}
    app = machine.app(machine.blog, "--settings", json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [blocking]}]}}))
    app.turn("first")
    app.send("/home +shop")
    app.send("FORBIDDEN")
    assert times(app.turn("second"), "CART") == 1
    assert times(app.turn("third"), "CART") == 1


def run_through(world, script):
    """Puts a shell script between the plugin and its program, which is "$@" there. "$0" is a file of its own."""
    programs = world.claude_dir / "skills/tray-sentry/programs.json"
    own_file = world.folder("asked") / "file"
    programs.write_text(json.dumps([["sh", "-c", script, str(own_file), *json.loads(programs.read_text())[0]]]))


def test_on_a_busy_machine_it_still_comes_in_the_same_result(machine, world):
    run_through(world, 'sleep 1.8 & "$@" > "$0.$$"; wait; cat "$0.$$"')
    assert times(machine.app(world.user).turn("first", read(machine.shop / "CLAUDE.md")), "CART") == 1


def test_a_question_that_failed_is_asked_again_in_the_next_turn(machine, world):
    failing_once = 'q=$(cat); case $q in *\\"touch\\"*) mkdir "$0" && exit 1;; esac; printf %s "$q" | "$@"'
    run_through(world, failing_once)
    app = machine.app(world.user)
    assert times(app.turn("first", read(machine.shop / "CLAUDE.md")), "CART") == 0
    app.turn("second", write(machine.shop / "a.py"))
    assert times(app.turn("third"), "CART") == 1


def test_the_rows_buttons_load_one_memory_and_keep_another_out(machine):
    terminal = machine.terminal(machine.shop)
    edits = [write(path) for path in (machine.client / "a.py", machine.client / "b.py", machine.blog / "a.py")]
    machine.turn("first", *edits)
    terminal.expect("This also works in client")
    terminal.press("C-x", "Tab", "l")
    terminal.expect("This also works in blog")
    terminal.press("C-x", "Tab", "n")
    terminal.expect("blog's memory stays out")
    last = machine.turn("second")
    assert [times(last, note) for note in ("CART", "POST", "SECRET")] == [1, 0, 1]


def test_the_command_that_takes_the_shell_there_brings_it(machine, world):
    app = machine.app(world.user, "--allowedTools", "Bash")
    assert times(app.turn("first", ("Bash", {"command": "cd code/shop"})), "CART") == 1


def test_a_subfolder_gets_its_projects_memory_and_no_other(machine, world):
    project = world.write(machine.code / "it's $& é" / "CLAUDE.md", "x").parent
    world.notes(project, PLAIN="")
    source = world.write(project / "src/a.py", "x")
    last = machine.app(source.parent).turn("first", read(source), read(machine.client / "CLAUDE.md"))
    assert [times(last, note) for note in ("PLAIN", "SECRET")] == [1, 0]


def test_a_prompt_does_not_wait_for_a_slow_question_about_the_last_turn(machine, world):
    machine.wait_as_usual()
    slow = 'touch "$0.begun"; sleep 7; touch "$0.done"; exit 1'
    run_through(world, f'q=$(cat); case $q in *after-turn*) {slow};; esac; printf %s "$q" | "$@"')
    app = machine.app(world.user)
    app.turn("first")
    until((world.folder("asked") / "file.begun").exists)
    app.turn("second")
    assert not (world.folder("asked") / "file.done").exists()
