"""`relink --full`: what lies in `.claude.json`, `history.jsonl` and the records of `/rewind`."""

import json
import os
import threading
import time

import pytest

from tests.support.needs import posix_only
from tests.support.terminal import Terminal
from tests.support.world import COMMAND, line, snapshot


class Client:
    def __init__(self, world):
        self.old, self.new, self.sibling = (
            str(path) for path in (world.home, world.elsewhere, world.root / "w/proj-2")
        )
        self.nested = os.path.join(self.old, "lib")
        self.file, self.history = world.user / ".claude.json", world.claude_dir / "history.jsonl"
        server = {"command": os.path.join(self.old, "serve"), "args": [self.sibling], "env": {"TOKEN": "SECRET"}}
        entry = {"hasTrustDialogAccepted": True, "allowedTools": ["a"], "mcpServers": {"db": server}}
        self.record = {
            "oauthAccount": "SECRET é",
            "projects": {self.old: entry, self.nested: {"hasTrustDialogAccepted": True}, self.sibling: {"a": 1}},
            "githubRepoPaths": {"me/app": [self.sibling, self.old]},
        }
        self.save()
        lines = [line(display=f"SECRET {self.old}", project=p) for p in (self.old, self.nested, self.sibling, self.new)]
        world.write(self.history, "".join(lines) + line(project=self.old)[:-2] + "\n")
        self.session = world.session(world.home)
        with self.session.open("a", newline="") as file:
            for kind in ("file-history-delta", "assistant"):
                file.write(line(type=kind, backup={"realParentDir": self.nested}))

    def save(self):
        self.file.write_bytes(json.dumps(self.record, indent=2, ensure_ascii=False).encode())

    def load(self):
        return json.loads(self.file.read_bytes())


@pytest.fixture
def client(world):
    return Client(world)


def test_it_carries_our_part_keeps_no_secret_and_is_undone_exactly(world, client):
    before = snapshot(world.claude_dir), client.file.read_bytes()
    assert "Not carried" not in world.cli("relink", client.old, client.new, "--full", "--yes").stdout
    record, nested = client.load(), os.path.join(client.new, "lib")
    assert list(record["projects"]) == [client.new, nested, client.sibling]
    assert record["githubRepoPaths"] == {"me/app": [client.sibling, client.new]}
    server = record["projects"][client.new]["mcpServers"]["db"]
    assert server == {
        "command": os.path.join(client.new, "serve"),
        "args": [client.sibling],
        "env": {"TOKEN": "SECRET"},
    }
    *lines, broken = client.history.read_text().splitlines()
    assert [json.loads(text)["project"] for text in lines] == [client.new, nested, client.sibling, client.new]
    assert {json.loads(text)["display"] for text in lines} == {f"SECRET {client.old}"}
    assert broken == line(project=client.old)[:-2]
    records = (world.bucket(client.new) / client.session.name).read_text().splitlines()[-3:-1]
    assert [json.loads(text)["backup"]["realParentDir"] for text in records] == [nested, client.nested]
    assert not [path for path in world.state.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]
    world.cli("undo", "--yes")
    assert (snapshot(world.claude_dir), client.file.read_bytes()) == before


def test_an_entry_that_the_new_place_has_already_gets_what_it_lacks(world, client):
    own = {"hasTrustDialogAccepted": False, "allowedTools": ["b"], "mcpServers": {"own": {"command": "x"}}}
    client.record["projects"][client.new] = own
    client.save()
    before = client.file.read_bytes()
    world.cli("relink", client.old, client.new, "--full", "--yes")
    entry = client.load()["projects"][client.new]
    assert entry["hasTrustDialogAccepted"]
    assert entry["allowedTools"] == ["b", "a"]
    assert list(entry["mcpServers"]) == ["own", "db"]
    assert "SECRET" not in next(world.state.glob("journals/*/done.json")).read_text()
    world.cli("undo", "--yes")
    assert client.file.read_bytes() == before


def test_undo_keeps_what_claude_code_wrote_since(world, client):
    world.cli("relink", client.old, client.new, "--full", "--yes")
    client.record = client.load() | {"numStartups": 7}
    client.save()
    with client.history.open("a") as file:
        file.write(line(display="later", project=client.new))
    world.cli("undo", "--yes")
    assert client.load()["numStartups"] == 7
    assert client.old in client.load()["projects"]
    assert json.loads(client.history.read_text().splitlines()[-1])["project"] == client.new


def test_it_waits_for_the_clients_lock_and_breaks_a_stale_one(world, client):
    held, stale = (world.folder(f"{path}.lock") for path in (client.file, client.history))
    os.utime(stale, (time.time() - 60,) * 2)

    def finish_writing():
        client.record["numStartups"] = 7
        client.save()
        held.rmdir()

    threading.Timer(1, finish_writing).start()
    world.cli("relink", client.old, client.new, "--full", "--yes")
    assert client.load()["numStartups"] == 7
    assert client.new in client.load()["projects"]
    assert not stale.exists()


def test_without_consent_they_are_not_opened_and_a_broken_one_stops_it_before_any_change(world, client):
    client.file.write_text("{")
    history = client.history.read_bytes()
    assert "not valid JSON" in world.cli("relink", client.old, client.new, "--full", "--yes", code=2).stderr
    assert client.session.exists()
    output = world.cli("relink", client.old, client.new, "--yes").stdout
    assert all(fact in output for fact in ("trust", "MCP servers", "prompt history", "/rewind"))
    assert client.history.read_bytes() == history


@posix_only
def test_the_question_names_both_files(world, client):
    terminal = Terminal(world, [*COMMAND, "relink", client.old, client.new])
    for question in (".claude.json and history.jsonl", "Go ahead?"):
        terminal.expect(question)
        terminal.enter("y")
    terminal.expect("exited with 0")
    assert client.new in client.load()["projects"]


def test_without_consent_a_transcript_only_grows(world, client):
    before = client.session.read_bytes()
    world.cli("relink", client.old, client.new, "--yes")
    assert (world.bucket(client.new) / client.session.name).read_bytes().startswith(before)


def test_filling_an_entry_mixes_no_servers_and_undo_keeps_later_choices(world, client):
    entries = client.record["projects"]
    entries[client.old] = {"empty": [], "model": "old", "hint": client.nested} | entries[client.old]
    entries[client.old]["allowedTools"] = ["a", "b"]
    entries[client.new] = {"allowedTools": ["b"], "mcpServers": {"db": {"command": "own"}}}
    client.save()
    world.cli("relink", client.old, client.new, "--full", "--yes")
    client.record = client.load()
    entry = client.record["projects"][client.new]
    assert entry["mcpServers"] == {"db": {"command": "own"}}
    assert (entry["allowedTools"], entry["hint"]) == (["b", "a"], os.path.join(client.new, "lib"))
    entry["allowedTools"].append("later")
    entry["model"] = "later"
    client.save()
    world.cli("undo", "--yes")
    expected = {"allowedTools": ["b", "later"], "mcpServers": {"db": {"command": "own"}}, "model": "later"}
    assert client.load()["projects"][client.new] == expected


def test_a_filled_entry_is_indented_as_claude_code_does_it(world, client):
    client.record["projects"][client.new] = {"allowedTools": ["b"], "mcpServers": {}}
    client.save()
    world.cli("relink", client.old, client.new, "--full", "--yes")
    assert client.file.read_bytes() == json.dumps(client.load(), indent=2, ensure_ascii=False).encode()


@pytest.mark.parametrize("has_entry", [False, True])
@pytest.mark.parametrize(("start", "indent", "newline"), [("", 2, "\n"), ("\ufeff", "\t", "\r\n"), ("", None, "")])
def test_numbers_and_escapes_keep_their_spelling(world, client, has_entry, start, indent, newline):
    spellings = r'[0.00001, 1e-7, 1.50, "\ud83d", "\u00e9 é \/ } ] \""]'
    client.record["odd"] = client.record["projects"][client.nested]["odd"] = "ODD"
    if has_entry:
        client.record["projects"][client.new] = {"odd": "ODD", "allowedTools": []}
    text = json.dumps(client.record, indent=indent).replace("\n", newline).replace('"ODD"', spellings)
    before = (start + text).encode()
    client.file.write_bytes(before)
    world.cli("relink", client.old, client.new, "--full", "--yes")
    assert client.load()["projects"][client.new]["allowedTools"] == ["a"]
    assert client.file.read_bytes().count(spellings.encode()) == text.count(spellings)
    world.cli("undo", "--yes")
    assert client.file.read_bytes() == before
