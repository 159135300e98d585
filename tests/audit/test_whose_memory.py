"""Noticing that folders share a memory by accident, or lack one that is theirs."""

import copy
import json
import os
import shutil
import sys

import pytest

from tests.support.memories import findings, kinds, memory_of, notes_of, obey, vault_of, warning
from tests.support.needs import posix_only
from tests.support.terminal import Terminal
from tests.support.world import COMMAND, shown
from tray_sentry.actions import offers, review
from tray_sentry.actions.folders import Field
from tray_sentry.actions.settings import Settings
from tray_sentry.audit import survey
from tray_sentry.sessions.catalog import Catalog

THEIRS = "/Users/ann/work/proj" if sys.platform == "win32" else "D:\\work\\proj"


def announced():
    """What the tray's review finds."""
    with Catalog() as catalog:
        return survey.find(catalog.refresh(), homes_only=True)


def click(finding):
    with Catalog() as catalog:
        return offers.fixes_for(finding)[0].run(catalog)


def memory_check(world):
    return next(check for check in world.json("doctor")["checks"] if check["name"] == "Memory")


# One repository


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_git_init_above_agents_is_one_finding_and_one_click_mends_all(world, is_listed):
    _, agents = vault_of(world, 4, is_listed)
    said = warning(world, agents[0])
    assert said.index("own-memory") < said.index("share-memory")
    assert "3 other folders" in world.cli("own-memory", agents[0], "--dry-run").stdout
    (finding,) = announced()
    with Catalog() as catalog:
        at_a_start = review.findings_about(catalog.refresh(), catalog.main, list(catalog.sessions()))
    assert {(each.id, each.to_set_apart) for each in at_a_start} == {(finding.id, finding.to_set_apart)}
    assert not memory_check(world)["ok"]
    click(finding)
    assert len({memory_of(world, agent) for agent in agents}) == 4
    assert findings(world) == []


def test_homes_beneath_a_git_are_reported_even_once_that_is_a_home(world):
    vault, agents = vault_of(world, 3, with_notes=False)
    assert "home add" not in warning(world, vault)
    for _ in ("before", "after"):
        assert [finding.kind for finding in announced()] == ["shared-memory"]
        assert "all use one memory" in memory_check(world)["message"]
        world.cli("home", "add", vault)
    obey(world, findings(world)[0]["message"], "own-memory")
    assert len({memory_of(world, folder) for folder in (vault, *agents)}) == 4
    assert memory_check(world)["ok"]


@pytest.mark.parametrize("homes", [[".", "packages/*"], ["packages/*"], ["packages/*", "."], None])
def test_a_monorepos_packages_are_no_fault(world, homes):
    root = world.project("mono", a="")
    for name in ("web", "api", "db"):
        world.session(world.write(root / "packages" / name / "CLAUDE.md").parent)
    if homes is None:
        world.automatic()
    else:
        world.configure(*(os.path.normpath(root / home) for home in homes))
    if homes and homes[0] != ".":
        world.write(root / "package.json", "{}")
    assert "shared-memory" not in kinds(world)
    assert memory_check(world)["ok"]


@pytest.mark.parametrize("sign", ["build.gradle", "Shop.sln", "mix.exs", "packages/{}/go.mod", "packages/{}/{}.csproj"])
def test_a_monorepo_is_known_by_any_build_file_at_its_top_or_in_its_packages(world, sign):
    root = world.project("mono", a="")
    for name in ("web", "api", "db"):
        world.session(world.write(root / "packages" / name / "CLAUDE.md").parent)
        world.write(root / sign.replace("{}", name))
    world.configure(root / "packages/*")
    assert "shared-memory" not in kinds(world)


@pytest.mark.parametrize("sign", [".git", "CLAUDE.md"])
@pytest.mark.parametrize("agents_have", ["notes", "instructions"])
def test_a_new_folder_beside_18_homes_is_a_home(world, sign, agents_have):
    world.automatic()
    vault = world.folder("user/vault")
    for number in range(18):
        world.session(agent := world.folder(vault / f"sessions/a{number}"))
        if agents_have == "notes":
            world.notes(agent, a="")
        else:
            world.write(agent / "CLAUDE.md")
    world.write(vault / ".git/HEAD" if sign == ".git" else vault / sign)
    new = world.folder(vault / "sessions/new")
    assert [world.json("check", new)[key] for key in ("status", "project")] == ["home", str(new)]
    assert warning(world, new) == ""
    world.session(new)
    assert world.json("check", world.folder(new / "src"))["project"] == str(new)
    assert world.json("check", world.folder(vault / "docs"))["project"] == str(vault)


def test_a_plain_folder_beside_a_projects_parts_is_a_subfolder(world):
    world.automatic()
    root = world.project("mono")
    for name in ("web", "api", "db"):
        world.session(world.write(root / name / "CLAUDE.md").parent)
    assert world.json("check", world.folder(root / "scripts"))["status"] == "subdir"


@pytest.mark.parametrize("is_a_copy", [False, True])
def test_a_new_agent_that_shares_unlike_the_others_is_noticed(world, is_a_copy):
    _, agents = vault_of(world, 3)
    world.cli("own-memory", *agents, "--yes")
    new = agents[0].with_name("new")
    if is_a_copy:
        shutil.copytree(agents[0], new)
    new.mkdir(exist_ok=True)
    (finding,) = findings(world)
    obey(world, finding["message"], "own-memory")
    assert memory_of(world, new) == world.bucket(new) / "memory"
    assert len(notes_of(world, agents[0])) == 2
    assert findings(world) == []


# Kin


def fork(world, first):
    second = world.project("myshop", age=60)
    world.git(first, "remote", "add", "origin", "https://example.invalid/acme/shop.git")
    world.git(second, "remote", "add", "origin", "https://example.invalid/me/shop.git")
    world.git(second, "remote", "add", "upstream", "git@example.invalid:acme/shop")
    return second


def workspace(world, first):
    world.write(first / ".jj/repo/store/git_target", "../../../.git")
    second = world.write(first.with_name("shop2") / ".jj/repo", "../../shop/.jj/repo").parents[1]
    world.session(second, age=60)
    return second


def clone(world, first):
    world.git(first.parent, "clone", "shop", "shop2")
    world.session(first.with_name("shop2"), age=60)
    return first.with_name("shop2")


@pytest.mark.parametrize(("make", "words"), [(fork, "a fork of"), (workspace, "one jj repository")])
def test_a_fork_and_a_workspace_are_offered_the_memory(world, make, words):
    world.automatic()
    first = world.project("shop", a="first")
    second = make(world, first)
    assert kinds(world) == ["second-clone"]
    said = warning(world, second)
    assert words in said
    assert f"--with {shown(first)}" in said
    obey(world, said, "share-memory")
    assert notes_of(world, second) == {"a": "first"}
    assert "settings.local.json" in ((first if make is workspace else second) / ".git/info/exclude").read_text()
    assert findings(world) == []


@pytest.mark.parametrize("make", [fork, workspace, clone])
@pytest.mark.parametrize("which", [0, 1])
def test_what_was_set_apart_is_never_offered_a_merge(world, make, which):
    world.automatic()
    first = world.project("shop", a="first")
    pair = first, make(world, first)
    assert kinds(world) == ["second-clone"]
    world.cli("own-memory", pair[which], "--yes")
    assert findings(world) == []
    assert warning(world, pair[1]) == ""


def test_two_forks_of_one_starter_are_strangers(world):
    world.automatic()
    for name, notes in {"one": {"a": ""}, "two": {}}.items():
        project = world.project(name, **notes)
        world.git(project, "remote", "add", "origin", f"https://example.invalid/me/{name}")
        world.git(project, "remote", "add", "upstream", "https://example.invalid/acme/starter")
    assert findings(world) == []


# An earlier path


@pytest.mark.parametrize("old", ["vault/old-sessions/scout", "agents/scout"])
@pytest.mark.parametrize("has_transcripts", [True, False])
@pytest.mark.parametrize("is_listed", [True, False])
def test_an_agent_in_a_new_folder_is_led_to_its_notes(world, old, has_transcripts, is_listed):
    old = world.user / old
    world.notes(old, **{f"n{number}": "" for number in range(44)})
    if has_transcripts:
        world.session(old, age=3600)
    world.session(new := world.folder("user/vault/sessions/scout"))
    if is_listed:
        world.configure(new.with_name("*"))
    else:
        world.automatic()
    assert "left 44 notes" in warning(world, new)
    (finding,) = announced()
    assert (finding.suggestion, finding.is_gone) == (str(new), True)
    (row,) = findings(world)
    obey(world, row["message"], "relink")
    assert len(notes_of(world, new)) == 44
    assert findings(world) == []


def test_a_relink_keeps_an_agents_notes_out_of_the_repositorys_memory(world):
    vault, agents = vault_of(world, 3)
    world.cli("own-memory", *agents, "--yes")
    world.notes(old := world.user / "agents/scout", secret="")
    new = world.folder(vault / "sessions/scout")
    obey(world, world.cli("relink", old, new, "--yes").stdout, "own-memory")
    assert (notes_of(world, new), notes_of(world, vault)) == ({"secret": ""}, {})


def test_a_renamed_agent_that_left_only_notes_can_be_relinked(world):
    new = world.folder("user/vault/sessions/scout")
    world.configure(new.with_name("*"))
    world.notes(old := new.with_name("ranger"), a="")
    with Catalog() as catalog:
        (finding,) = survey.find(catalog.refresh())
    assert (finding.paths[0], finding.is_gone) == (str(old), True)


# Other machines


def machines(world, **homes):
    world.write(world.config, json.dumps({"nodes": {"BOX": str(world.home), **homes}}))


@pytest.mark.parametrize("has_transcripts", [True, False])
@pytest.mark.parametrize("theirs", [THEIRS, THEIRS + "ect"])
def test_notes_under_another_machines_home_are_pointed_out(world, theirs, has_transcripts):
    machines(world, LAPTOP=theirs)
    memory = world.notes(theirs, a="theirs")
    if has_transcripts:
        world.session(theirs)
    (finding,) = announced()
    assert "LAPTOP has 1 note" in finding.message
    obey(world, finding.message, "share-memory")
    assert memory_of(world, world.home) == memory
    assert findings(world) == []


def test_another_machines_home_is_known_by_its_name_and_keeps_all_notes(world):
    machines(world, LAPTOP="~/work/proj")
    theirs = world.notes("/Users/ann/work/proj" if sys.platform == "win32" else "C:\\Users\\ann\\work\\proj", a="")
    world.notes(world.home, b="")
    assert findings(world) == []
    world.cli("share-memory", world.home, "--with", "laptop", "--yes")
    assert memory_of(world, world.home) == theirs
    world.cli("own-memory", world.home, "--yes")
    assert notes_of(world, world.home) == {"b": ""}
    assert sorted(os.listdir(theirs)) == ["MEMORY.md", "a.md", "b.md"]


def test_a_relink_names_the_machine_that_would_lose_its_notes(world):
    machines(world, LAPTOP=THEIRS)
    memory = world.notes(THEIRS, a="")
    said = world.cli("relink", THEIRS, world.home, code=1).stdout
    assert "machine LAPTOP, which would lose" in said
    obey(world, said, "share-memory")
    assert memory_of(world, world.home) == memory


def test_a_second_home_for_another_machine_comes_with_a_way_to_replace_the_first(world):
    machines(world, LAPTOP=THEIRS)
    said = world.cli("home", "add", "~/new home", "--machine", "laptop").stderr
    assert "one-file hook" in said
    obey(world, said, "home")
    assert json.loads(world.config.read_text())["nodes"]["LAPTOP"] == "~/new home"
    assert world.cli("home", "add", "~/new home", "--machine", "laptop").stderr == ""
    assert "Did you mean LAPTOP?" in world.cli("home", "add", "~/a", "--machine", "labtop").stderr


def test_the_settings_say_so_too_before_they_are_saved(world):
    machines(world, LAPTOP=THEIRS)
    with Catalog() as catalog:
        settings = Settings(catalog)
        form = copy.deepcopy(settings.form)
        assert settings.review(catalog, form).remarks == {}
        form.machines[1].homes.append("~/second")
        assert "falls silent" in settings.review(catalog, form).remarks[Field.OTHER_MACHINES_HOME, "~/second"]


@posix_only
@pytest.mark.parametrize(
    ("words", "question"),
    [
        (["home", "add", "~/a", "--machine", "LAPTOP"], "falls silent"),
        (["home", "add", "~/a", "--machine", "NEW"], "No machine is called NEW"),
        (["relink", THEIRS, "proj", "--full"], "Take them away from LAPTOP?"),
    ],
)
def test_a_terminal_is_asked_first(world, words, question):
    machines(world, LAPTOP=THEIRS)
    note = world.notes(THEIRS, a="") / "a.md"
    config = world.config.read_bytes()
    terminal = Terminal(world, [*COMMAND, *words], world.root, world.env)
    assert question in terminal.expect("[y/N]")
    terminal.enter("n")
    terminal.expect("Nothing was changed")
    assert (world.config.read_bytes(), note.exists()) == (config, True)


def test_a_merged_audit_has_a_line_for_each_machine(world):
    machines(world, LAPTOP=THEIRS, SERVER=THEIRS)
    world.session(world.user)
    report = world.json("audit")
    audits = world.folder("audits")
    world.write(audits / "box.json", json.dumps(report))
    older = report | {"audited_at": "2020-01-01T00:00:00+00:00", "sessions": 9}
    world.write(audits / "old-box.json", json.dumps(older))
    released = {key: value for key, value in report.items() if key != "audited_at"}
    world.write(audits / "laptop.json", json.dumps(released | {"machine": "laptop.local", "sessions": 7}))
    world.write(audits / "server.json", "")
    merged = world.json("audit", "--merge", audits)
    assert {each["machine"]: each["sessions"] for each in merged["machines"]} == {"BOX": 1, "laptop.local": 7}
    assert merged["missing_machines"] == ["SERVER"]
    result = world.cli("audit", "--merge", audits)
    lines = [line.split() for line in result.stdout.splitlines()]
    assert ["BOX", "1", "1", "0", report["audited_at"][:10]] in lines
    assert ["SERVER", "missing"] in lines
    assert [str(world.user), "on", "laptop.local"] in lines
    assert "server.json" in result.stderr
    assert "holds no .json file" in world.cli("audit", "--merge", world.home, code=2).stderr
