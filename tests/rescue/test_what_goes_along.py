"""A move takes exactly what belongs to it, whichever way it is asked for, and names what stays."""

import json
import re
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.actions.test_plugin_answers import Plugin
from tests.support.needs import posix_only
from tests.support.world import World, line, snapshot


@pytest.fixture
def plugin(world):
    return Plugin(world)


def exits(plugin):
    plugin.process.kill()
    plugin.process.wait()


def by_id(world, plugin):
    exits(plugin)
    return world.cli("rescue", plugin.id, "--yes").output


def by_sorting(world, plugin):
    exits(plugin)
    return world.cli("rescue", "--auto", "--yes").output


def at_exit(world, plugin):
    world.cli("rescue", plugin.id, "--live")
    exits(plugin)
    return world.cli("snooze", "off").output


def by_home(world, plugin):
    plugin.ask("home", "")
    said = plugin.cd(plugin.shop)["say"]
    exits(plugin)
    return said


WAYS = [by_id, by_sorting, at_exit, by_home]


def obey(world, text):
    world.cli(*shlex.split(re.search(r"`\S*tray-sentry (rescue --note .*?)`", text)[1]), "--yes")


@pytest.mark.parametrize("way", WAYS)
def test_its_own_note_goes_along_or_is_named_and_fetched_later(world, plugin, way):
    plugin.works_in(plugin.shop)
    note = plugin.writes_a_note()
    said = way(world, plugin)
    if way is by_home:
        assert "early.md stays behind" in said
        assert note.exists()
        world.cli("rescue", "--auto", "--yes")
    assert not note.exists()
    assert "(early.md)" in (world.bucket(plugin.shop) / "memory/MEMORY.md").read_text()
    assert note.with_name("OLD.md").exists()
    assert "nothing to move" in world.cli("rescue", "--auto", "--yes").stdout


def overwrite(world, session, path):
    call = {"type": "tool_use", "id": "over", "name": "Write", "input": {"file_path": str(path)}}
    result = {"type": "tool_result", "tool_use_id": "over"}
    with session.open("a", newline="") as file:
        file.write(line(type="assistant", message={"role": "assistant", "content": [call]}))
        file.write(line(type="user", message={"role": "user", "content": [result]}, toolUseResult={"type": "update"}))


@posix_only
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("change", ["edits", "overwrites", "creates, and another project's session edits"])
@pytest.mark.parametrize("name", ["MEMORY.md", "habits.md"])
def test_to_edit_a_file_is_not_to_have_written_it(world, plugin, way, change, name):
    plugin.works_in(plugin.shop)
    note = world.write(world.bucket(world.user) / "memory" / name, "Prefers fish.\nOne more line.\n")
    if change == "overwrites":
        overwrite(world, plugin.transcript, note)
    else:
        world.did(plugin.transcript, "Edit" if change == "edits" else "Write", note)
    if "another" in change:
        world.did(world.did(world.session(world.user), "Edit", plugin.blog / "a.py"), "Edit", note)
    said = way(world, plugin)
    assert f"{name} stays behind" in said
    world.cli("rescue", "--auto", "--yes")
    assert note.exists()
    obey(world, said)
    assert not note.exists()


@pytest.mark.parametrize("way", WAYS)
def test_undo_reverses_the_last_move_that_was_seen_and_no_earlier_one(world, plugin, way):
    earlier = world.session(world.user)
    world.cli("rescue", earlier.stem, "--to", "blog", "--yes")
    plugin.works_in(plugin.shop)
    side = world.write(plugin.transcript.with_suffix("") / "tool-results/a.txt")
    way(world, plugin)
    world.cli("undo", "--yes")
    folders = {session["id"]: session["start_dir"] for session in world.json("sessions", "--all")}
    assert (folders[plugin.id], folders[earlier.stem]) == (str(world.user), str(plugin.blog))
    assert side.exists()
    world.cli("undo", "--yes")
    assert earlier.exists()


def test_undo_cancels_a_move_that_is_waiting(world, plugin):
    earlier = world.session(world.user)
    world.cli("rescue", earlier.stem, "--to", "blog", "--yes")
    world.cli("rescue", plugin.id, "--live", "--to", "shop")
    assert "stays where it is" in world.cli("undo", "--yes").stdout
    exits(plugin)
    world.cli("snooze", "off")
    assert plugin.transcript.exists()
    assert not earlier.exists()


def test_a_move_that_is_cancelled_on_the_way_turns_back(world, plugin):
    world.cli("rescue", plugin.id, "--live", "--to", "shop")
    assert plugin.ask()["cd"] == str(plugin.shop)
    world.cli("undo", "--yes")
    assert plugin.cd(plugin.shop)["cd"] == str(world.user)
    assert "Moved back" in plugin.cd(world.user)["say"]
    assert "nothing to undo" in world.cli("undo", "--yes", code=1).stderr


@pytest.mark.parametrize("exits_first", [False, True])
def test_undo_sends_a_running_session_back(world, plugin, exits_first):
    assert "signal" in plugin.cd(plugin.shop)
    assert "back to ~" in world.cli("undo", "--yes").stdout
    if exits_first:
        exits(plugin)
        assert "moved back" in world.cli("snooze", "off").stderr
    else:
        assert plugin.ask()["cd"] == str(world.user)
        assert "memory" not in plugin.cd(world.user)
    assert [session["id"] for session in world.json("sessions")] == [plugin.id]
    assert "nothing to undo" in world.cli("undo", "--yes", code=1).stderr


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("is_the_latest", [True, False])
def test_continuing_in_the_old_folder_says_where_the_last_conversation_went(world, plugin, way, is_the_latest):
    other = world.session(world.user, age=3600 if is_the_latest else -60)
    plugin.works_in(plugin.shop)
    way(world, plugin)

    def said():
        return world.hook(world.user, source="resume", session_id=other.stem)["systemMessage"]

    assert (f"--resume {plugin.id}" in said()) == (is_the_latest or way is by_home)
    assert plugin.id not in said()


# The index


@pytest.mark.parametrize("has_index", ["target", "source", "both", "neither"])
def test_every_note_stays_in_sight(world, has_index):
    source = world.notes(world.elsewhere, listed="")
    target = world.notes(world.home, own="")
    world.write(source / "my (unlisted).md", "---\ndescription: How to deploy\n---\n")
    for memory, side in ((source, "source"), (target, "target")):
        if has_index not in (side, "both"):
            (memory / "MEMORY.md").unlink()
    before = snapshot(world.projects)
    world.cli("rescue", "--note", source / "listed.md", "--note", source / "my (unlisted).md", "--yes")
    if has_index == "neither":
        assert not (target / "MEMORY.md").exists()
    else:
        assert sorted((target / "MEMORY.md").read_text(encoding="utf-8").splitlines()) == [
            "- [listed](listed.md)",
            "- [my (unlisted)](my%20%28unlisted%29.md) — How to deploy",
            "- [own](own.md)",
        ]
    world.cli("undo", "--yes")
    assert snapshot(world.projects) == before


@pytest.mark.parametrize("command", ["rescue --note {note}", "relink {old} {home}"])
@pytest.mark.parametrize("edit", [" and more\n", "\n  and a second line\n"])
def test_a_line_that_was_edited_goes_back_with_its_note(world, command, edit):
    source = world.notes(world.elsewhere, clash="the stray's", other="")
    target = world.notes(world.home, clash="the home's")
    world.cli(
        *(word.format(note=source / "clash.md", old=world.elsewhere, home=world.home) for word in command.split()), "-y"
    )
    index = target / "MEMORY.md"
    world.write(index, index.read_text().replace("(clash-2.md)\n", f"(clash-2.md){edit}"))
    world.cli("undo", "--yes")
    assert index.read_text() == "- [clash](clash.md)\n"
    assert (source / "MEMORY.md").read_text() == f"- [clash](clash.md){edit}- [other](other.md)\n"


def test_a_line_that_cannot_go_back_is_named(world):
    world.write(world.notes(world.elsewhere) / "MEMORY.md", "Prefers fish.\n")
    index = world.notes(world.home, own="") / "MEMORY.md"
    world.cli("relink", world.elsewhere, world.home, "--yes")
    world.write(index, index.read_text().replace("fish", "zsh"))
    assert "1 line" in world.cli("undo", "--yes").stdout.partition("Not put back")[2]
    assert "zsh" in index.read_text()


LINES = st.sampled_from(
    [
        "# SECRET",
        "",
        "  ",
        "SECRET text",
        "- [SECRET](a.md)",
        "-  [SECRET](a.md)  ",
        "  SECRET on",
        "- [b](b.md) [[a]] SECRET",
    ]
)
INDEXES = st.builds(
    lambda bom, lines, end, last: bom + end.join(lines) + last,
    st.sampled_from(["", "\ufeff"]),
    st.lists(LINES, max_size=6),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\n"]),
)


@settings(max_examples=120)
@given(source=INDEXES, target=st.none() | INDEXES, clashes=st.booleans(), is_whole=st.booleans())
def test_any_two_indexes_are_joined_without_their_text_in_the_journal_and_undone_exactly(
    source, target, clashes, is_whole
):
    with World.apart() as world:
        ours = world.notes(world.elsewhere, a="one", b="")
        theirs = world.notes(world.home, a="another" if clashes else "one")
        world.write(ours / "MEMORY.md", source)
        world.write(theirs / "MEMORY.md", target or "")
        if target is None:
            (theirs / "MEMORY.md").unlink()
        before = snapshot(world.claude_dir)
        words = ["relink", world.elsewhere, world.home] if is_whole else ["rescue", "--note", ours / "a.md"]
        world.cli(*words, "--yes")
        assert not [path for path in world.state.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]
        assert "Not put back" not in world.cli("undo", "--yes").stdout
        assert snapshot(world.claude_dir) == before


# Two parts of one transcript


@pytest.mark.parametrize("command", ["rescue {id}", "rescue --from {old}", "relink {old} {home}"])
@pytest.mark.parametrize("longer", ["stray", "project's"])
@pytest.mark.parametrize("was_moved", [False, True])
def test_of_two_parts_of_one_transcript_the_longer_wins(world, command, longer, was_moved):
    stray = world.session(world.elsewhere)
    early = stray.read_bytes()
    whole = world.did(stray, "Edit", world.home / "a.py").read_bytes()
    if was_moved:
        early += line(type="relocated", sessionId=stray.stem, relocatedCwd=str(world.home)).encode()
    at_home = world.write(world.bucket(world.home) / stray.name, early if longer == "stray" else whole)
    world.write(stray, whole if longer == "stray" else early)
    before = snapshot(world.claude_dir)
    world.cli(*(word.format(id=stray.stem, old=world.elsewhere, home=world.home) for word in command.split()), "--yes")
    assert not stray.exists()
    assert json.loads(at_home.read_bytes().removeprefix(whole))["relocatedCwd"] == str(world.home)
    world.cli("undo", "--yes")
    assert snapshot(world.claude_dir) == before


def test_two_that_went_separate_ways_both_stay_and_the_file_is_named(world):
    stray = world.session(world.elsewhere)
    at_home = world.write(world.bucket(world.home) / stray.name, stray.read_bytes())
    for path, name in ((stray, "a.py"), (at_home, "b.py")):
        world.did(path, "Edit", world.home / name)
    assert stray.name in world.cli("rescue", stray.stem, "--yes", code=1).stderr
    assert stray.exists()
