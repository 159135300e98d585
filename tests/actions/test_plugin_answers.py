"""The plugin's questions and our answers, without Claude Code. tests/end_to_end has the real one."""

import json

import pytest
from click.testing import CliRunner

from tests.support.world import shown
from tray_sentry.cli.main import cli

BOTH = ("section", "context")


class Plugin:
    """Does what register.js does, for a session that was started in the user's folder."""

    def __init__(self, world):
        world.automatic()
        self.world = world
        self.shop, self.blog = world.project("shop", CART=""), world.project("blog", POST="")
        self.start_in(world.user)

    def start_in(self, folder):
        self.process = self.world.launch(folder)
        self.id = self.process.entry["sessionId"]
        self.transcript = self.world.session(folder, session_id=self.id)
        self.root, self.turn, self.heard = folder, "done", BOTH
        self.kept = {"launch": str(folder)}

    def ask(self, ask="look", name=None, **more):
        question = {"ask": ask, "name": name, "id": self.id, "root": str(self.root), "turn": self.turn}
        question |= {"heard": self.heard, "kept": self.kept, "can_cd": True, **more}
        done = CliRunner().invoke(cli, ["answer-plugin"], input=json.dumps(question), catch_exceptions=False)
        answer = json.loads(done.stdout)
        self.kept = answer.get("kept", self.kept)
        return answer

    def cd(self, folder):
        """As Claude Code's /cd."""
        self.root = folder
        self.world.launch(folder, self.id, self.process)
        if (side := self.transcript.with_suffix("")).exists():
            side.rename(self.world.folder(self.world.bucket(folder)) / side.name)
        self.transcript = self.transcript.rename(self.world.folder(self.world.bucket(folder)) / self.transcript.name)
        with self.transcript.open("a", newline="") as file:
            file.write(json.dumps({"type": "relocated", "sessionId": self.id, "relocatedCwd": str(folder)}) + "\n")
        return self.ask("after-cd")

    def works_in(self, project):
        self.world.did(self.transcript, "Edit", project / "a.py")

    def writes_a_note(self, name="early"):
        note = self.world.notes(self.world.user, OLD="", **{name: ""}) / f"{name}.md"
        self.world.did(self.transcript, "Write", note)
        return note

    def loses(self):
        return next(each["loses"] for each in self.world.json("sessions", "--all") if each["id"] == self.id)

    def memory(self, folder):
        return str(self.world.bucket(folder) / "memory")


@pytest.fixture
def plugin(world):
    return Plugin(world)


@pytest.mark.parametrize(
    ("worked_in", "name", "goes_to", "says"),
    [
        (None, "", None, "Choose one"),
        (None, "shop", "shop", "Moving to"),
        (None, '"shop"', "shop", "Moving to"),
        (None, "~/code/blog", "blog", "Moving to"),
        (None, "code/blog", "blog", "Moving to"),
        (None, "newlib", "newlib", "Moving to"),
        (None, "sho", None, "Did you mean shop?"),
        (None, "code", None, "is not a home"),
        (None, "--stay", None, "stays here"),
        (None, "--notes", None, "no notes to move"),
        ("shop", "", "shop", "Moving to"),
        ("shop", "blog", "blog", "Moving to"),
    ],
)
def test_home(world, plugin, worked_in, name, goes_to, says):
    code = plugin.shop.parent
    world.git(code, "clone", "blog", "newlib")
    if worked_in:
        plugin.works_in(code / worked_in)
    answer = plugin.ask("home", name)
    assert answer.get("cd") == (goes_to and str(code / goes_to))
    assert says in answer["say"]


def test_a_stray_has_a_status_and_gets_a_row_once_its_project_shows(plugin):
    plugin.start_in(plugin.shop.parent)
    answer = plugin.ask()
    assert "is not a project" in answer["status"]
    assert answer["during_turn"] and answer["after_turn"] and "row" not in answer
    plugin.works_in(plugin.shop)
    answer = plugin.ask("after-turn")
    assert [button["name"] for button in answer["row"]["buttons"]] == [str(plugin.shop), "--stay"]
    assert "cd" not in answer
    plugin.ask("home", "--stay")
    assert not {"row", "status"} & plugin.ask().keys()


def test_on_arrival_the_memory_is_handed_over(world, plugin):
    assert plugin.ask("index") == {"files": [], "added": []}
    plugin.ask("home", "shop")
    answer = plugin.cd(plugin.shop)
    assert "Moved to shop" in answer["say"]
    assert answer["memory"] == {"from": plugin.memory(world.user), "to": plugin.memory(plugin.shop)}
    assert json.dumps(plugin.memory(plugin.shop))[1:-1].replace("\\\\", "\\") in answer["tell"]
    assert answer["reload"] and answer["after_turn"] and "status" not in answer
    assert [file["content"] for file in plugin.ask("index")["files"]] == ["- [CART](CART.md)"]
    assert plugin.loses() == []
    answer = plugin.ask("after-turn")
    assert not answer["after_turn"] and "say" not in answer

    assert plugin.cd(plugin.blog)["memory"]["to"] == plugin.memory(plugin.blog)
    assert [file["content"] for file in plugin.ask("index")["files"]] == ["- [POST](POST.md)"]


@pytest.mark.parametrize("turn", ["none", "done"])
@pytest.mark.parametrize(("heard", "missing"), [(["section"], "MEMORY.md"), (["context"], "system prompt")])
def test_what_claude_code_does_not_let_it_change_is_said(plugin, turn, heard, missing):
    plugin.turn, plugin.heard = turn, heard
    answer = plugin.cd(plugin.shop)
    if turn == "none":
        assert "still missing" not in answer["say"]
        plugin.turn = "done"
        answer = plugin.ask("after-turn")
    assert missing in answer["say"].partition("still missing")[2]
    assert answer["status"] == "shop's memory is not fully loaded"
    assert answer["memory"]["to"] == plugin.memory(plugin.shop)
    assert plugin.loses() == ["memory"]


def test_a_move_that_is_declined_is_not_tried_again(world, plugin):
    world.cli("rescue", plugin.id, "--live", "--to", "shop")
    assert plugin.ask()["cd"] == str(plugin.shop)
    assert f"was not moved to {shown(plugin.shop)}" in plugin.ask("after-cd")["say"]
    assert "cd" not in plugin.ask("after-turn")


@pytest.mark.parametrize(
    ("auto_move", "turn", "moves"), [("on", "done", True), ("on", "running", False), ("off", "done", False)]
)
def test_auto_move(world, plugin, auto_move, turn, moves):
    world.cli("prefs", "auto_move", auto_move)
    plugin.works_in(plugin.shop)
    plugin.turn = turn
    assert plugin.ask().get("cd") == (str(plugin.shop) if moves else None)


@pytest.mark.parametrize("takes_them", [True, False])
def test_its_own_notes_are_offered(world, plugin, takes_them):
    note = plugin.writes_a_note()
    assert plugin.cd(plugin.shop)["row"]["text"] == "Before the move, this session saved early.md."
    answer = plugin.ask("home", "--notes" if takes_them else "--leave-notes")
    assert "row" not in answer
    assert answer["reload"] == takes_them
    assert note.exists() != takes_them
    assert (world.bucket(plugin.shop) / "memory/early.md").exists() == takes_them
    assert note.with_name("OLD.md").exists()


def test_a_session_that_is_open_twice_moves_in_neither(world, plugin):
    other = world.launch(world.user, plugin.id)
    answer = plugin.ask("home", "shop")
    assert "cd" not in answer and "open in 2 places" in answer["say"]
    world.cli("rescue", plugin.id, "--live", "--to", "shop")
    assert "cd" not in plugin.ask()
    other.kill()
    other.wait()
    assert plugin.ask("after-turn")["cd"] == str(plugin.shop)


def test_an_earlier_releases_plugin_is_not_said_to_have_added_a_memory(plugin, world):
    said = plugin.ask("home", "+blog", can_cd=None)["say"]
    assert "Nothing was added" in said and "plugin on`" in said
    assert "Added blog's memory" in plugin.ask("home", "+blog")["say"]


def test_following_says_that_an_earlier_releases_plugin_must_be_renewed(world):
    world.cli("plugin", "on")
    assert "plugin on" not in world.cli("prefs", "follow_memory", "on").output
    world.write(world.claude_dir / "skills/tray-sentry/hooks/register.js", "export function register(on) {}")
    assert "plugin on" in world.cli("prefs", "follow_memory", "on").output
    world.cli("plugin", "on")
    assert "plugin on" not in world.cli("prefs", "follow_memory", "on").output
