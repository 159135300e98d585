"""Nothing is said where nothing is lost, and listed homes stay strict."""

import re
import shlex
import shutil

import pytest

from tests.actions.test_plugin_answers import Plugin
from tests.daemon.test_alerts import bench  # noqa: F401
from tests.support.needs import posix_only
from tests.support.world import shown

SCRIPT = {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
WITH_PLUGIN = {"CLAUDE_CODE_ENTRYPOINT": "cli", "TRAY_SENTRY_PLUGIN": "abcdef12-0"}


def for_the_model(output):
    return output["hookSpecificOutput"]["additionalContext"]


@pytest.fixture
def plugin(world):
    return Plugin(world)


@pytest.mark.parametrize("env", [{}, WITH_PLUGIN])
@pytest.mark.parametrize("folder", ["user", "user/Downloads", "t"])
def test_a_passing_question_gets_one_short_line_and_the_model_its_warning(world, folder, env):
    world.automatic()
    world.project("shop", CART="")
    output = world.hook(world.folder(folder), env=env)
    assert len(output["systemMessage"]) <= 160
    assert output["systemMessage"].startswith("[workdir-sentry] NOTE: No project's memory is loaded")
    assert for_the_model(output).startswith("[workdir-sentry] WARNING:")


def test_with_listed_homes_the_person_gets_the_whole_warning(world):
    output = world.hook(world.user)
    assert output["systemMessage"] == for_the_model(output)


def test_a_passing_question_has_no_status_until_it_works_in_a_project(plugin):
    answer = plugin.ask()
    assert not answer.get("status") and not answer.get("row")
    plugin.works_in(plugin.shop)
    answer = plugin.ask("after-turn")
    assert "/home moves" in answer["status"] and "belongs in shop" in answer["row"]["text"]


def test_a_subfolder_that_loses_only_its_history_is_left_alone_unless_it_is_named(plugin, world):
    subfolder = world.folder(plugin.shop / "src")
    world.cli("prefs", "auto_move", "on")
    plugin.start_in(subfolder)
    answer = plugin.ask("after-turn")
    assert not (answer.get("status") or answer.get("row") or answer.get("cd"))
    assert plugin.ask("home", "")["cd"] == str(plugin.shop)
    note = world.hook(subfolder)["systemMessage"]
    assert "NOTE:" in note and "Exit" not in note

    ended = world.session(subfolder)
    world.cli("rescue", "--auto", "--yes")
    assert ended.exists()
    world.cli("rescue", "--auto", "--from", subfolder, "--yes")
    assert (world.bucket(plugin.shop) / ended.name).exists()


@pytest.mark.parametrize("why", ["listed", "settings"])
def test_a_subfolder_that_loses_more_or_lies_in_a_listed_home_is_sorted(plugin, world, why):
    if why == "listed":
        world.configure(plugin.shop)
    else:
        world.write(plugin.shop / ".claude/settings.json", "{}")
    plugin.start_in(world.folder(plugin.shop / "src"))
    assert "is a subfolder" in plugin.ask()["status"]
    ended = world.session(plugin.shop / "src")
    world.cli("rescue", "--auto", "--yes")
    assert not ended.exists()


@pytest.mark.parametrize("is_automatic", [True, False])
def test_a_script_is_never_told_to_exit(world, is_automatic):
    shop, blog = world.project("shop", CART=""), world.project("blog", POST="")
    world.automatic() if is_automatic else world.configure(shop, blog)
    world.cli("audit")
    moved = blog.rename(blog.with_name("journal"))
    for folder in (world.user, shop.parent, world.folder(shop / "src"), moved):
        said = for_the_model(world.hook(folder, env=SCRIPT))
        assert not re.search("exit|restart|/home ", said, re.IGNORECASE), said


def test_a_start_above_the_projects_leaves_the_badge_once_it_works_across_them(plugin, world, bench):  # noqa: F811
    plugin.start_in(plugin.shop.parent)
    assert bench.step() == 1
    assert "not a project" in plugin.ask()["status"]
    plugin.works_in(plugin.shop)
    plugin.works_in(plugin.blog)
    assert not plugin.ask("after-turn").get("status")
    assert world.json("status")["unseen"] == 0

    world.configure(plugin.shop, plugin.blog)
    assert world.json("status")["unseen"] == 1


@pytest.mark.parametrize("is_automatic", [True, False])
def test_a_tool_in_ever_new_temporary_folders_is_one_source(world, bench, is_automatic):  # noqa: F811
    shop = world.project("shop", CART="")
    world.automatic() if is_automatic else world.configure(shop)
    for number in range(4):
        run = world.root / f"t/tool-{number}/work"
        world.git(world.root, "clone", shop, run) if number % 2 else world.folder(run)
        world.session(run, entrypoint="sdk-py", age=-bench.offset)
        if number % 2 == 0:
            world.notes(run, scratch="")
        bench.step()
        bench.finish_reviews()
        assert not re.search("relink|share-memory", str(world.hook(run)))
        if is_automatic or number % 2 == 0:
            shutil.rmtree(run.parent, ignore_errors=True)
        bench.offset += 2 * 86400
    assert len(bench.alerts) == (0 if is_automatic else 1)
    report = world.json("audit")
    assert "relink" not in str(report)
    assert [finding["kind"] for finding in report["findings"]] == ["stranded-memory"]
    assert [row["sessions"] for row in report["folders"] if row["start_dir"] != str(shop)] == [4]


@posix_only
def test_the_command_that_allows_a_tools_temporary_folders_works(world):
    said = for_the_model(world.hook(world.folder("t/run-1"), env=SCRIPT))
    world.cli(*shlex.split(re.search("`tray-sentry (allow .*?)`", said)[1]))
    assert world.hook(world.folder("t/run-2/work"), env=SCRIPT) is None
    assert world.hook(world.elsewhere, env=SCRIPT)


@pytest.mark.parametrize(
    ("most", "last", "advice"),
    [("cli", "sdk-cli", "terminal tabs"), ("sdk-cli", "cli", "scheduled job"), ("claude-vscode", "cli", "An editor")],
)
def test_the_advice_follows_the_majority(world, most, last, advice):
    for age in range(19):
        world.session(world.user, entrypoint=most, age=100 + age)
    world.session(world.user, entrypoint=last)
    assert advice in world.json("audit")["folders"][0]["advice"]


@pytest.mark.parametrize("is_automatic", [True, False])
def test_a_deleted_project_is_not_mentioned(world, is_automatic):
    shop, blog = world.project("shop", age=10), world.project("blog")
    world.project("wiki")
    world.automatic(shop) if is_automatic else world.configure(shop, blog)
    world.cli("audit")
    shop.rename(world.root / "trash")
    for said in (for_the_model(world.hook(blog.parent)), world.cli("check", world.user, code=None).output):
        assert "shop" not in said and shown(blog) in said


def test_setup_ends_with_what_it_found_and_a_command_that_sorts_as_many(world):
    shop, blog = world.project("shop", CART=""), world.project("blog")
    for project in (shop, shop, blog):
        world.did(world.session(world.user), "Edit", project / "a.py")
    world.config.unlink()
    *_, summary, sorting = world.cli("setup", "--yes", "--no-start", "--no-autostart").stdout.splitlines()
    assert summary == "Found 2 projects. 2 of 5 sessions (40%) ran without their project's memory."
    assert sorting.startswith("3 sessions can be moved to their projects.")
    assert "Move 3 sessions" in world.cli("rescue", "--auto", "--dry-run").output


def test_the_audits_weeks_count_what_its_headline_does(world):
    world.automatic()
    shop = world.project("shop", age=1, CART="")
    world.project("blog", age=1)
    world.did(world.session(world.user), "Edit", shop / "a.py")
    world.session(world.user)
    report = world.json("audit")
    assert sum(week["lost_memory"] for week in report["weeks"]) == report["lost_memory"] == 1
    assert sum(week["without_memory"] for week in report["weeks"]) == 2
    headline, *_, week = world.cli("audit").output.partition("\n\nWhat would help")[0].splitlines()
    assert "(25%)" in headline and "25%" in week


def test_the_audit_counts_the_sessions_that_a_moved_project_ran_without_its_notes(world):
    world.automatic()
    shop = world.project("shop", CART="")
    world.cli("audit")
    store = shop.rename(shop.with_name("store"))
    world.session(store)
    assert world.cli("audit").output.startswith("1 of 2 sessions (50%) ran without their project's memory.")
    world.cli("relink", store, "--yes")
    assert world.json("audit")["lost_memory"] == 0


def test_sessions_lists_what_the_tray_does_and_only_counts_the_harmless(world):
    world.automatic()
    shop = world.project("shop", CART="")
    world.project("blog")
    harmless = world.session(world.folder(shop / "src")).stem[:8]
    assert world.cli("sessions").output == "1 session in a subfolder or across projects is left out. --all lists it.\n"
    stray = world.session(shop.parent).stem[:8]
    output = world.cli("sessions").output
    assert stray in output and harmless not in output
    assert harmless in world.cli("sessions", "--search", "src").output
    assert len(world.json("sessions")) == 2
    world.configure(shop)
    assert harmless in world.cli("sessions").output


def test_sorting_that_leaves_a_subfolder_does_not_call_its_project_unknown(world):
    world.automatic()
    session = world.session(world.folder(world.project("shop", CART="") / "src"))
    assert "Name any other by its ID" in world.cli("rescue", "--auto", "--yes").output
    world.cli("rescue", session.stem, "--yes")
    assert not session.exists()


def test_a_check_of_a_mistyped_name_suggests_the_project(world):
    world.automatic()
    world.project("webshop", CART="")
    assert (
        "does not exist. No project is called web. Did you mean webshop?" in world.cli("check", "web", code=None).stderr
    )
