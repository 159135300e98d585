"""The limit on conversations, and `keep_history`. tests/end_to_end/test_history.py has the real cleanup."""

import json
import os
import subprocess
import time

import pytest

from tests.support.needs import posix_only, program
from tests.support.world import shown, snapshot, until
from tray_sentry.actions import history
from tray_sentry.core import layout
from tray_sentry.core.paths import HOST
from tray_sentry.core.text import day
from tray_sentry.sessions.catalog import Catalog

DAY = 86400
LOCAL = ".claude/settings.local.json"
SHARED = ".claude/settings.json"


def days(number):
    return json.dumps({"cleanupPeriodDays": number})


def days_in(path):
    return json.loads(path.read_text()).get("cleanupPeriodDays")


def findings(world, kind):
    return [finding for finding in world.json("audit")["findings"] if finding["kind"] == kind]


def verdict(world):
    return next(check for check in world.json("doctor")["checks"] if check["name"] == "History")


def clone(world, name="clone", number=7):
    """A repository that lowers the limit, and has been used."""
    world.write(world.user / "code" / name / SHARED, days(number))
    return world.project(name)


def is_clean(world, repository):
    command = [program("git"), "status", "--porcelain"]
    return subprocess.run(command, cwd=repository, env=world.env, capture_output=True, timeout=60).stdout == b""


@pytest.fixture
def managed(world, monkeypatch):
    path = world.root / "managed/managed-settings.json"
    monkeypatch.setitem(layout.MANAGED_SETTINGS, HOST.name, str(path))
    return path


def test_the_shortest_limit_counts_and_each_project_that_lowers_it_is_named(world):
    world.automatic()
    world.write(world.settings, days(3650))
    lowering = [clone(world, "a", 7), clone(world, "b", 90)]
    clone(world, "longer", 9999)
    world.session(world.user, age=6 * DAY)
    assert [finding["paths"][0] for finding in findings(world, "short-history")] == list(map(str, lowering))
    assert len(findings(world, "expiring")) == 1
    check = verdict(world)
    assert check["status"] == "failed"
    assert "7 days after" in check["message"]
    assert shown(lowering[0] / SHARED) in check["message"]

    for finding in findings(world, "short-history"):
        world.cli("dismiss", "--finding", finding["id"])
    assert verdict(world)["status"] == "ok"
    world.write(lowering[0] / SHARED, days(1))
    assert len(findings(world, "short-history")) == 1


def test_on_overrides_every_project_outside_git_and_off_restores_every_file(world):
    world.automatic()
    world.write(world.settings, '{\n\t"model": "a",\n\t"cleanupPeriodDays": 60\n}')
    world.cli("profile", "add", second := world.folder("second"))
    shared = clone(world, "shared", 90)
    local = world.project("local")
    world.write(local / LOCAL, '{"cleanupPeriodDays": 20, "model": "b"}')
    world.git(shared, "worktree", "add", worktree := world.user / "code/feature")
    world.session(worktree)
    vault = world.repository(world.user / "vault")
    for number in range(20):
        world.session(world.write(vault / f"agent{number}" / SHARED, days(7)).parents[1])
    world.repository(vault)
    before = {path: path.read_bytes() for path in (world.settings, local / LOCAL)}

    world.cli("prefs", "keep_history", "on")
    raised = [world.settings, second / "settings.json", shared / LOCAL, local / LOCAL, vault / LOCAL]
    assert [days_in(path) for path in raised] == [3650] * 5
    assert all(is_clean(world, each) for each in (shared, local, worktree, vault))
    assert findings(world, "short-history") == []
    assert "3,650 days" in verdict(world)["message"]
    assert world.cli("prefs", "keep_history").stdout.split()[1] == "on"
    world.cli("prefs", "keep_history", "on")

    world.cli("prefs", "keep_history", "off")
    assert {path: path.read_bytes() for path in raised if path.exists()} == before


def test_off_says_first_how_many_are_deleted_by_the_limit_that_returns(world):
    clone(world)
    world.cli("prefs", "keep_history", "on")
    for age, entrypoint in ((3, "cli"), (10, "cli"), (40, "sdk-cli"), (40, "claude-desktop")):
        world.session(world.home, age=age * DAY, entrypoint=entrypoint)
    before = snapshot(world.user / "code"), world.settings.read_bytes()
    assert "delete 2 conversations, unused for over 7 days" in world.cli("prefs", "keep_history", "off", code=1).stdout
    assert (snapshot(world.user / "code"), world.settings.read_bytes()) == before
    world.cli("prefs", "keep_history", "off", "--yes")
    assert not world.settings.exists()


def test_a_longer_limit_of_the_users_own_stays_until_it_is_turned_off(world):
    world.write(world.settings, days(99999))
    project = clone(world)
    world.cli("prefs", "keep_history", "on")
    assert days_in(world.settings) == days_in(project / LOCAL) == 99999
    world.cli("prefs", "keep_history", "off")
    assert world.cli("prefs", "keep_history").stdout.split()[1] == "off"


def test_a_file_that_is_committed_or_has_a_mistake_is_left_and_holds_back_no_other(world):
    world.write(world.user / "code/committed" / LOCAL, days(7))
    committed = world.project("committed")
    broken = world.write(clone(world, "broken") / LOCAL, "{")
    fine = clone(world, "fine")
    said = world.cli("prefs", "keep_history", "on", code=1).stderr
    assert "is committed, so" in said
    assert "has a mistake" in said
    assert is_clean(world, committed)
    assert broken.read_text() == "{"
    assert days_in(fine / LOCAL) == 3650


@pytest.mark.parametrize("name", ["managed-settings.json", "managed-settings.d/10-team.json"])
def test_a_managed_limit_is_only_reported(world, managed, name):
    path = world.write(managed.parent / name, days(14))
    project = clone(world)
    world.session(world.elsewhere, age=13 * DAY, entrypoint="claude-desktop")
    assert "keep_history" not in findings(world, "expiring")[0]["message"]
    assert "14 days" in verdict(world)["message"]
    assert findings(world, "short-history") == []
    assert shown(path) in world.cli("prefs", "keep_history", "on", code=1).stderr
    assert not world.settings.exists()
    assert not (project / LOCAL).exists()
    with Catalog() as catalog:
        assert history.offer(catalog.refresh()) == ""


def test_setup_estimates_the_space_and_yes_leaves_the_limit_alone(world):
    world.session(world.home, age=20 * DAY, prompt="x" * 500_000)
    with Catalog() as catalog:
        assert "about 18 MB a year" in history.offer(catalog.refresh())
    world.cli("setup", "--yes", "--no-start", "--no-autostart")
    assert days_in(world.settings) is None


@pytest.mark.parametrize("is_first", [True, False])
def test_an_uninstall_leaves_the_limit_and_says_so(world, is_first):
    commands = [("prefs", "keep_history", "on"), ("hook", "on")]
    for command in commands if is_first else reversed(commands):
        world.cli(*command)
    assert "cleanupPeriodDays stays raised" in world.cli("uninstall", "--yes").stdout
    assert json.loads(world.settings.read_text()) == {"cleanupPeriodDays": 3650}


@pytest.mark.parametrize(
    ("settings", "age", "entrypoint", "is_warned"),
    [
        ("{}", 26, "cli", True),
        ("{}", 26, "claude-vscode", True),
        ("{}", 24, "cli", False),
        ("{}", 26, "sdk-cli", False),
        ("{}", 26, "claude-desktop", False),
        (days(30), 26, "cli", False),
        ("{", 26, "cli", False),
    ],
)
def test_a_persons_conversation_is_warned_of_if_no_limit_was_chosen(world, settings, age, entrypoint, is_warned):
    world.write(world.settings, settings)
    world.session(world.home, age=age * DAY, entrypoint=entrypoint)
    assert len(findings(world, "expiring")) == is_warned


def test_a_dismissal_of_that_warning_covers_later_conversations(world):
    world.session(world.home, age=26 * DAY)
    world.cli("dismiss", "--finding", findings(world, "expiring")[0]["id"])
    world.session(world.home, age=25.5 * DAY)
    assert findings(world, "expiring") == []


def test_the_daemon_warns_once_and_announces_a_lowering_project_at_its_first_start(world):
    old = world.session(world.home, age=26 * DAY)
    daemon = world.daemon()
    daemon.expect(event="finding", kind="expiring")
    old.unlink()
    daemon.reported()
    world.session(world.home, age=27 * DAY)
    daemon.reported()
    world.launch(world.write(world.elsewhere / SHARED, days(7)).parents[1])
    assert daemon.expect(event="finding", kind="short-history")["paths"][0] == str(world.elsewhere)
    assert [event["kind"] for event in daemon.events if event["event"] == "finding"] == ["expiring", "short-history"]


@pytest.mark.parametrize("how", ["rescue", "relink"])
def test_a_move_that_leaves_a_session_its_age_says_so_and_the_warning_stays(world, how):
    world.write(world.settings, days(30))
    world.did(world.session(world.elsewhere, age=29 * DAY), "Edit", world.home / "a.py")
    assert len(findings(world, "expiring")) == 1
    words = ["--auto"]
    if how == "relink":
        world.elsewhere.rmdir()
        words = [world.elsewhere, world.home]
    assert "may delete 1 session" in world.cli(how, *words, "--yes").output
    (finding,) = findings(world, "expiring")
    assert finding["paths"] == [str(world.home)]
    world.cli("prefs", "keep_history", "on")
    assert findings(world, "expiring") == []


@pytest.mark.parametrize(("age", "age_afterwards"), [(31, 0), (29, 0), (10, 10)])
def test_an_undo_does_not_date_a_session_back_to_its_deletion(world, age, age_afterwards):
    session = world.session(world.elsewhere, age=age * DAY)
    content = session.read_bytes()
    world.cli("rescue", session.stem, "--yes")
    said = world.cli("undo", "--yes").output
    assert round((time.time() - os.path.getmtime(session)) / DAY) == age_afterwards
    assert ("kept the date of the move" in said) == (age != age_afterwards)
    assert session.read_bytes() == content


@posix_only
def test_a_dead_link_for_settings_is_left_alone(world):
    world.settings.symlink_to(world.root / "unmounted/settings.json")
    assert "30 days" in verdict(world)["message"]
    assert "leads nowhere" in world.cli("prefs", "keep_history", "on", code=1).stderr
    assert not (world.root / "unmounted").exists()


def test_the_hook_warns_at_a_start_there_and_its_command_works_though_no_transcript_was_left(world):
    world.automatic()
    project = world.repository(world.write(world.user / "code/new" / SHARED, days(7)).parents[1])
    warning = world.hook(project)["systemMessage"]
    assert "deletes every project's conversations 7 days after" in warning
    assert "prefs keep_history on`" in warning
    world.cli("prefs", "keep_history", "on")
    assert days_in(project / LOCAL) == 3650
    assert world.hook(project) is None


def test_the_hook_is_silent_after_a_dismissal_and_where_a_project_does_not_lower_it(world):
    world.automatic()
    project = clone(world)
    world.cli("dismiss", "--finding", findings(world, "short-history")[0]["id"])
    assert world.hook(project) is None
    assert world.hook(clone(world, "same", 30)) is None


def test_while_it_is_on_a_start_in_a_further_project_overrides_that_even_in_a_silent_script(world):
    world.automatic()
    world.cli("prefs", "keep_history", "on")
    world.cli("prefs", "warn_headless", "off")
    project = clone(world)
    assert world.hook(project, env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}) is None
    until((project / LOCAL).exists)
    assert days_in(project / LOCAL) == 3650
    assert is_clean(world, project)


def test_the_override_stays_out_of_git_where_git_cannot_be_run(world, monkeypatch):
    project = clone(world)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(world.folder("empty")))
        world.cli("prefs", "keep_history", "on")
    assert days_in(project / LOCAL) == 3650
    assert is_clean(world, project)


@pytest.mark.parametrize(
    ("settings", "is_paused"),
    [
        ('{"model": 5}', False),
        ('{"model": 5, "cleanupPeriodDays": 60}', True),
        (days(0), True),
        (days("7"), True),
        (days(7.5), True),
        ('{"desktopSessionCleanupPeriodDays": "x"}', True),
        ('{"desktopSessionCleanupPeriodDays": 0}', False),
    ],
)
def test_a_wrong_value_stops_the_cleanup_only_beside_a_limit(world, settings, is_paused):
    world.write(world.settings, settings)
    world.session(world.home, age=29 * DAY)
    assert ("deletes nothing" in verdict(world)["message"]) == is_paused
    assert len(findings(world, "expiring")) == (not is_paused)


@pytest.mark.parametrize(
    ("limit", "age", "is_warned"), [(14, 20, False), (14, 26, True), (60, 40, False), (60, 57, True)]
)
def test_the_desktop_apps_conversations_go_by_the_longer_of_the_two_limits(world, limit, age, is_warned):
    world.write(world.settings, json.dumps({"desktopSessionCleanupPeriodDays": limit}))
    world.session(world.home, age=age * DAY, entrypoint="claude-desktop")
    assert f"Desktop app's go after {max(limit, 30)} days" in verdict(world)["message"]
    found = findings(world, "expiring")
    assert len(found) == is_warned
    if is_warned:
        assert f"from {day(time.time() + (max(limit, 30) - age) * DAY, time.time())} on" in found[0]["message"]
    world.cli("prefs", "keep_history", "on")
    world.session(world.home, age=100 * DAY, entrypoint="claude-desktop")
    assert "delete 1 conversation" in world.cli("prefs", "keep_history", "off", code=1).stdout


def test_a_raised_limit_that_is_lost_again_is_warned_of(world):
    world.session(world.home, age=26 * DAY)
    world.cli("dismiss", "--finding", findings(world, "expiring")[0]["id"])
    world.cli("prefs", "keep_history", "on")
    world.write(world.settings, '{"model": "from-dotfiles"}')
    assert verdict(world)["status"] == "failed"
    assert len(findings(world, "expiring")) == 1
    world.cli("prefs", "keep_history", "off")
    assert verdict(world)["status"] == "ok"
    assert findings(world, "expiring") == []


def test_settings_that_cannot_be_raised_are_not_called_on_and_the_warning_stays(world):
    world.session(world.home, age=26 * DAY)
    world.write(world.settings, "{}").chmod(0o444)
    said = world.cli("prefs", "keep_history", "on", code=1).output
    assert '"cleanupPeriodDays": 3650' in said
    assert "years: on" not in said
    assert len(findings(world, "expiring")) == 1


def test_a_profile_that_is_added_later_keeps_its_history_too(world):
    world.cli("profile", "add", first := world.folder("first"))
    assert not (first / "settings.json").exists()
    world.cli("prefs", "keep_history", "on")
    world.cli("profile", "add", second := world.folder("second"))
    assert days_in(second / "settings.json") == 3650


def test_off_restores_a_file_that_was_raised_twice(world):
    project = clone(world)
    world.cli("prefs", "keep_history", "on")
    world.write(world.settings, days(9999))
    world.cli("prefs", "keep_history", "on")
    assert days_in(project / LOCAL) == 9999
    world.cli("prefs", "keep_history", "off")
    assert not (project / LOCAL).exists()


def test_a_dismissal_does_not_keep_the_hook_from_overriding(world):
    world.automatic()
    project = clone(world)
    world.cli("dismiss", "--finding", findings(world, "short-history")[0]["id"])
    world.cli("prefs", "keep_history", "on")
    world.git(project, "clean", "-xdf")
    world.hook(project)
    until((project / LOCAL).exists)


@pytest.mark.parametrize("config", ["{", "{}"])
def test_the_hook_guards_the_history_whatever_the_config_holds(world, config):
    world.write(world.config, config)
    assert "deletes every project's conversations" in world.hook(clone(world))["systemMessage"]


@pytest.mark.parametrize("start", ["clone", "clone/sub", "feature"])
def test_the_finding_stands_under_its_project(world, start):
    project = world.project("clone")
    world.configure(project)
    world.git(project, "worktree", "add", project.parent / "feature")
    world.session(world.write(project.parent / start / SHARED, days(7)).parents[1])
    (finding,) = findings(world, "short-history")
    (row,) = [row for row in world.json("projects") if row["path"] == str(project)]
    assert row["findings"].count(finding["id"]) == 1


def test_the_override_stays_out_of_a_repository_of_jj(world):
    project = world.write(world.user / "code/jj" / SHARED, days(7)).parents[1]
    world.write(project / ".jj/repo/store/git_target", "git")
    world.folder(project / ".jj/repo/store/git")
    world.session(project)
    world.cli("prefs", "keep_history", "on")
    assert LOCAL in (project / ".jj/repo/store/git/info/exclude").read_text()


def test_a_read_only_exclude_file_is_left_and_does_not_cost_the_history(world):
    project = clone(world)
    exclude = world.write(project / ".git/info/exclude", "# mine\n")
    exclude.chmod(0o444)
    assert f"Add this line yourself: **/{LOCAL}" in world.cli("prefs", "keep_history", "on", code=1).stderr
    assert exclude.read_text() == "# mine\n"
    assert days_in(project / LOCAL) == 3650


def test_off_waits_until_a_mistake_in_the_settings_is_corrected(world):
    project = clone(world)
    world.cli("prefs", "keep_history", "on")
    world.write(world.settings, world.settings.read_text() + ",")
    assert "has a mistake" in world.cli("prefs", "keep_history", "off", code=1).stderr
    assert days_in(project / LOCAL) == 3650


def test_a_gitignore_that_lets_the_override_in_is_named(world):
    project = clone(world)
    world.write(project / ".gitignore", "!.claude/**\n")
    assert f"{shown(project / '.gitignore')} lets git see" in world.cli("prefs", "keep_history", "on", code=1).stderr
    assert days_in(project / LOCAL) == 3650
