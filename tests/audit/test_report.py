import json
import re

import pytest

from tests.support import workstation
from tests.support.needs import posix_only
from tests.support.world import shown
from tray_sentry import system
from tray_sentry.system.start_folder import Ghostty


@posix_only
def test_the_audited_workstation(world):
    workstation.build(world)
    report = world.json("audit")
    assert report["machine"] == "BOX"
    assert report["sessions"] == 8711
    assert report["subagent_transcripts"] == 613
    assert report["by_status"] == {"homeless": 6790, "home": 1921}
    rows = [(row["sessions"], row["headless"], row["notes"]) for row in report["folders"]]
    assert rows == [(4370, 0, 0), (2420, 2420, 0), (1921, 0, 1)]
    assert sum(week["without_memory"] for week in report["weeks"]) == 6790
    assert "6,790 of 8,711 sessions (78%) ran without their project's memory" in world.cli("audit").stdout
    world.config.unlink()
    assert "6,790 of 8,711 sessions (78%) ran with no notes" in world.cli("audit").stdout


def test_an_empty_machine(world):
    world.config.unlink()
    assert "no sessions" in world.cli("audit").stdout


def test_since_takes_a_span_or_a_date(world):
    world.session(world.home, age=10 * 86400)
    world.session(world.home)
    assert [world.json("audit", "--since", when)["sessions"] for when in ("7d", "2w", "2001-01-01")] == [1, 2, 2]
    assert "--since" in world.cli("audit", "--since", "soon", code=2).stderr


@pytest.mark.parametrize(
    ("folder", "entrypoint", "advice"),
    [
        ("user", "cli", "tray-sentry terminal"),
        ("System32", "cli", "Start in"),
        ("a", "sdk-cli", "cd"),
        ("a", "claude-vscode", "editor"),
    ],
)
def test_the_advice_fits_the_cause(world, folder, entrypoint, advice):
    world.session(world.folder(folder), entrypoint=entrypoint)
    assert advice in world.json("audit")["folders"][0]["advice"]


def test_merging_joins_machines_and_counts_each_once(world):
    world.session(world.elsewhere)
    report = world.json("audit")
    first = world.write(world.root / "a.json", json.dumps(report))
    second = world.write(world.root / "b.json", json.dumps(report | {"machine": "[red]MAC"}).encode("utf-16"))
    merged = world.json("audit", "--merge", first, second, first)
    assert merged["sessions"] == 2
    assert merged["by_status"] == {"homeless": 2}
    assert [row["machine"] for row in merged["folders"]] == ["BOX", "[red]MAC"]
    assert "[red]MAC" in world.cli("audit", "--merge", first, second).stdout
    assert shown(world.config) in world.cli("audit", "--merge", world.config, code=2).stderr


def routes(value, route=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [route, *(below for key, child in children for below in routes(child, (*route, key)))]


@pytest.mark.parametrize("wrong", [None, "x", "0001-01-01", -1, 0, 10**400, 1.5, True, [], [1], {}], ids=range(11))
def test_a_wrong_value_anywhere_in_a_merged_file_is_a_message_or_harmless(world, wrong):
    world.session(world.elsewhere)
    world.notes(world.elsewhere, a="")
    text = json.dumps(world.json("audit"))
    for route in routes(json.loads(text)):
        holder = whole = [json.loads(text)]
        *above, last = (0, *route)
        for key in above:
            holder = holder[key]
        holder[last] = wrong
        result = world.cli("audit", "--merge", world.write(world.root / "a.json", json.dumps(whole[0])), code=None)
        assert result.exit_code == 0 or (result.exit_code == 2 and "missing or wrong" in result.stderr), route


def test_a_plugins_own_sessions_get_advice_to_allow_their_folder(world):
    world.session(folder := world.folder("user/.plugin/observer"), entrypoint="sdk-ts")
    said = world.hook(folder, env={"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"})["systemMessage"]
    for text in (said, world.json("audit")["folders"][0]["advice"]):
        assert re.search(r"tray.sentry allow add ~", text)
        assert "cd " not in text


@posix_only
def test_advice_never_recommends_what_is_installed(world, monkeypatch):
    monkeypatch.setattr(system.current(), "start_folders", lambda: [Ghostty()])
    for folder in (world.user, world.elsewhere):
        world.session(folder)
    advice = lambda: " ".join(row["advice"] for row in world.json("audit")["folders"])  # noqa: E731
    for command in ("terminal", "setup --shell"):
        assert command in advice()
        world.cli(*command.split(), "--yes")
        assert f"tray-sentry {command}" not in advice()


def test_the_audit_leads_with_the_sessions_whose_project_has_notes(world):
    world.automatic()
    shop, blog = world.project("shop", CART=""), world.project("blog")
    for project in (shop, shop, blog):
        world.did(world.session(world.user), "Edit", project / "a.py")
    world.session(world.user)
    report = world.json("audit")
    assert (report["without_memory"], report["lost_memory"]) == (4, 2)
    assert world.cli("audit").stdout.startswith("2 of 6 sessions (33%) ran without their project's memory.")
    saved = world.write(world.root / "audit.json", json.dumps(report))
    assert world.json("audit", "--merge", saved)["lost_memory"] == 2

    world.configure(shop)
    assert world.json("audit")["lost_memory"] == 5
    world.configure(blog)
    assert world.json("audit")["lost_memory"] == 0
