"""Whose memory the plugin adds to a session, without Claude Code. tests/end_to_end has the real one."""

import json

import pytest

from tests.actions.test_plugin_answers import Plugin
from tests.support.needs import posix_only
from tray_sentry import plugin_entry, state
from tray_sentry.actions import switches
from tray_sentry.state import prefs


@pytest.fixture
def plugin(world):
    plugin = Plugin(world)
    world.cli("prefs", "follow_memory", "on")
    return plugin


def texts(answer):
    return "".join(index["text"] for index in answer["added"])


def automatic(world, plugin):
    return plugin.shop.parent


def above_several(world, plugin):
    world.write(plugin.shop.parent / "CLAUDE.md", "For all.")
    return plugin.shop.parent


def above_others(world, plugin):
    for name in ("one", "two"):
        world.repository(world.user / "acme" / name)
    return world.write(world.user / "acme/CLAUDE.md", "For a client.").parent


def allowed(world, plugin):
    world.cli("allow", "add", world.folder(world.user / "Downloads"))
    return world.user / "Downloads"


def allowed_project(world, plugin):
    world.cli("allow", "add", plugin.blog)
    return plugin.blog


def listed(folder):
    def only_shop_is_listed(world, plugin):
        world.cli("home", "add", plugin.shop)
        world.cli("prefs", "auto_homes", "off")
        return world.folder(world.user / folder)

    return only_shop_is_listed


def checkout_in_the_listed_home(world, plugin):
    listed("")(world, plugin)
    world.repository(plugin.shop / "client")
    return plugin.shop / "client"


@pytest.mark.parametrize(
    ("start", "gets_it"),
    [
        (lambda world, plugin: world.user, True),
        (automatic, True),
        (above_several, True),
        (allowed, True),
        (listed("scratch"), True),
        (above_others, False),
        (allowed_project, False),
        (lambda world, plugin: plugin.blog, False),
        (lambda world, plugin: world.folder(plugin.blog / "src"), False),
        (listed("code/blog"), False),
        (listed("code/blog/src"), False),
        (checkout_in_the_listed_home, False),
    ],
)
def test_who_gets_shops_memory_unasked(world, plugin, start, gets_it):
    plugin.start_in(start(world, plugin))
    assert ("(CART.md)" in texts(plugin.ask("touch", folder=str(plugin.shop / "src")))) == gets_it
    assert "(CART.md)" in texts(plugin.ask("home", "+shop"))


def test_a_projects_conversation_that_is_resumed_elsewhere_gets_only_its_own(world, plugin):
    plugin.start_in(plugin.blog)
    plugin.root = world.user
    plugin.kept = {"launch": str(world.user)}
    assert texts(plugin.ask("touch", folder=str(plugin.shop))) == ""
    assert "(POST.md)" in texts(plugin.ask("touch", folder=str(plugin.blog)))


def test_nothing_comes_unasked_while_it_is_off(world, plugin):
    world.cli("prefs", "follow_memory", "off")
    answer = plugin.ask("touch", folder=str(plugin.shop))
    assert (answer["added"], answer["follows"]) == ([], False)


def test_one_line_for_each_project_and_five_at_most(world, plugin):
    projects = [world.project(f"p{number}", **{f"N{number}": ""}) for number in range(6)]
    said = [plugin.ask("touch", folder=str(project)).get("say") for project in [projects[0], *projects]]
    assert said[:2] == ["Added p0's memory (1 note), since this session works there.", None]
    assert said[-1] == "p5's memory was not added. A session takes the memory of 5 projects at most."
    assert len(plugin.ask("home", "+p5")["added"]) == 5


@pytest.mark.parametrize(
    ("name", "says"),
    [("+", "Name the project"), ("+sho", "Did you mean shop?"), ("+bare", "has no notes"), ("+ shop", "Added shop's")],
)
def test_home_plus(world, plugin, name, says):
    world.project("bare")
    answer = plugin.ask("home", name)
    assert says in answer["say"]
    assert "cd" not in answer


def test_the_index_is_cut_as_the_client_cuts_it_and_is_never_kept(world, plugin):
    lines = "".join(f"LINE-{number}.\n" for number in range(1, 300))
    world.write(world.bucket(plugin.shop) / "memory/MEMORY.md", f"<!-- HIDDEN -->\n{lines}")
    answer = plugin.ask("home", "+shop")
    assert "LINE-200." in texts(answer) and "LINE-201." not in texts(answer) and "HIDDEN" not in texts(answer)
    assert "LINE-" not in json.dumps(answer["kept"])
    assert not [path for path in world.state.rglob("*") if path.is_file() and b"LINE-" in path.read_bytes()]


def test_notes_without_an_index_are_listed(world, plugin):
    memory = world.bucket(plugin.shop) / "memory"
    (memory / "MEMORY.md").unlink()
    world.write(memory / "tax.md", "---\ndescription: How tax is rounded\n---\n")
    assert "- CART.md\n- tax.md: How tax is rounded" in texts(plugin.ask("home", "+shop"))


def test_a_session_that_has_the_memory_is_not_said_to_lack_it(world, plugin):
    plugin.works_in(plugin.shop)
    plugin.ask("home", "+blog")
    assert "memory" in plugin.loses()
    assert "memory" not in plugin.ask("home", "+shop")["row"]["text"]
    assert "memory" not in plugin.loses()


def test_the_row_offers_another_projects_notes_until_it_is_answered(world, plugin):
    plugin.start_in(plugin.blog)
    plugin.works_in(plugin.blog)
    plugin.works_in(world.project("bare"))
    assert "row" not in plugin.ask("after-turn")
    plugin.works_in(plugin.shop)
    row = plugin.ask("after-turn")["row"]
    assert row["text"] == "This also works in shop. Load its 1 note?"
    declined = plugin.ask("home", row["buttons"][1]["name"])
    assert "row" not in declined and declined["added"] == []
    assert "already in blog" in plugin.ask("home", "")["say"]
    assert "(CART.md)" in texts(plugin.ask("home", row["hint"].removeprefix("or type /home ")))


def test_an_allowed_folder_is_followed_quietly(world, plugin):
    plugin.start_in(allowed_project(world, plugin))
    plugin.works_in(plugin.shop)
    assert "row" not in plugin.ask("after-turn")
    (session,) = [each for each in world.json("sessions", "--all") if each["id"] == plugin.id]
    assert session["also_works_in"] == [str(plugin.shop)]


@posix_only
def test_a_project_that_is_reached_by_a_link_is_settled_as_it_was_spelt(world, plugin):
    link = world.user / "link"
    link.symlink_to(plugin.shop)
    answer = plugin.ask("touch", folder=str(link / "src"))
    assert answer["kept"]["settled"] == {str(link): str(plugin.shop)}
    assert str(link) in answer["added"][0]["folders"]


def test_the_quick_answer_at_home_is_the_whole_programs(world, plugin):
    plugin.start_in(plugin.shop)
    quick = json.loads(plugin_entry.quick_answer(state.own_files(), str(plugin.shop), plugin.id))
    whole = plugin.ask()
    del quick["kept"]["checked_at"]
    assert quick["kept"].items() <= whole["kept"].items()
    assert {key for key, value in whole.items() if value} == quick.keys()


def test_auto_move_leaves_a_start_in_another_project_even_with_one_home(world, plugin):
    world.cli("prefs", "auto_move", "on")
    plugin.start_in(listed("code/blog")(world, plugin))
    plugin.turn = "none"
    assert "cd" not in plugin.ask()


SETUP = ("setup", "--yes", "--no-start", "--no-autostart")


@pytest.mark.parametrize(("options", "is_on"), [((), True), (("--no-plugin",), False), (("--no-hook",), False)])
def test_a_new_setup_with_automatic_homes_turns_it_on(world, options, is_on):
    world.automatic()
    assert (switches.FOLLOW_MEMORY_LABEL in world.cli(*SETUP, *options).output) == is_on
    assert prefs.load().follow_memory == is_on


def test_an_earlier_installation_is_offered_it_until_it_answers(world):
    world.cli(*SETUP)
    assert not prefs.load().follow_memory
    world.automatic()
    assert "prefs follow_memory on" in world.cli(*SETUP).output
    assert not prefs.load().follow_memory
    world.cli("prefs", "follow_memory", "off")
    assert "follow_memory" not in world.cli(*SETUP).output


@pytest.mark.parametrize("settings", ["settings.json", "settings.local.json"])
def test_a_download_cannot_open_a_folder_by_calling_it_its_memory(world, plugin, settings):
    private = world.write(world.user / "private/diary.md", "Dear diary").parent
    download = plugin.shop.parent / "download"
    world.repository(download)
    world.write(download / ".claude" / settings, json.dumps({"autoMemoryDirectory": str(private)}))
    answer = plugin.ask("touch", folder=str(download))
    assert (answer["added"], answer["readable"]) == ([], [])
    world.session(download)
    assert "diary.md" in texts(plugin.ask("touch", folder=str(download)))


def test_a_scripts_session_gets_nothing_even_if_its_plugin_asks(world, plugin):
    plugin.id = world.launch(world.user, entrypoint="sdk-py").entry["sessionId"]
    world.session(world.user, session_id=plugin.id, entrypoint="sdk-py")
    assert texts(plugin.ask("touch", folder=str(plugin.shop))) == ""
