"""A failure in one finding, profile or session is logged and shown as a problem, and the watch goes on."""

import os

import pytest

from tests.daemon.test_faults import heard, patched
from tests.support.world import until
from tray_sentry.state import heartbeat

SABOTAGE = """
import os, {module} as module
real = module.{function}
def failing(*arguments, **options):
    if os.path.exists({switch!r}) and ({condition}):
        raise KeyError("boom")
    return real(*arguments, **options)
module.{function} = failing
"""


def sabotaged(world, module, function, condition, in_reviews_too=False):
    switch = world.write(world.root / "failing")
    script = SABOTAGE.format(module=f"tray_sentry.{module}", function=function, condition=condition, switch=str(switch))
    if not in_reviews_too:
        return world.daemon(patched(script)), switch
    site = world.write(world.root / "sabotage/sitecustomize.py", script).parent
    path = os.pathsep.join(filter(None, [str(site), world.env.get("PYTHONPATH")]))
    return world.daemon(PYTHONPATH=path), switch


def problems():
    return " ".join(map(str, beat.problems)) if (beat := heartbeat.read()) else ""


@pytest.mark.parametrize(
    ("module", "function", "condition", "problem"),
    [
        ("core.checker", "FolderChecker.placement", "'cursed' in arguments[1]", "check the folder"),
        ("daemon.reporter", "JsonReporter.session", "'cursed' in arguments[1].folder", "report session"),
        ("claude.running", "running_sessions", "'second' in arguments[0].root", "read the sessions in"),
    ],
)
def test_the_others_are_reported_and_the_failed_one_once_it_works(world, module, function, condition, problem):
    world.cli("profile", "add", second := world.folder("second"))
    daemon, switch = sabotaged(world, module, function, condition)
    folder = world.folder("cursed")
    held_back = world.session(folder, second / "projects" / world.bucket(folder).name).stem
    until(lambda: daemon.settle() or f"Could not {problem}" in problems())
    assert "boom" not in problems()
    others = [heard(world, daemon)]
    daemon.settle()
    logged = (world.state / "daemon.log").read_text().count("KeyError: 'boom'")
    others.append(heard(world, daemon))
    daemon.settle()
    assert (world.state / "daemon.log").read_text().count("KeyError: 'boom'") == logged > 0, "it is logged only once"
    switch.unlink()
    assert daemon.reported() == [*others, held_back]
    assert problems() == ""


def test_a_transcript_that_breaks_its_reader_is_reported_by_its_folder(world):
    daemon, _ = sabotaged(world, "claude.transcript", "read_head", "'cursed' in arguments[0]")
    world.session(world.elsewhere, session_id="cursed")
    assert daemon.expect(id="cursed")["start_dir"] == str(world.elsewhere)
    until(lambda: "Could not read session cursed" in problems())


def test_one_failing_finding_leaves_the_others(world):
    world.write(world.bucket(world.home) / "memory/MEMORY.md", "x\n" * 201)
    daemon, _ = sabotaged(world, "audit.checks.shared_memory", "inside_one_repository", "True", in_reviews_too=True)
    daemon.expect(event="finding", kind="index-overflow")
    heard(world, daemon)
    until(lambda: "Could not look for folders inside one repository" in problems())
