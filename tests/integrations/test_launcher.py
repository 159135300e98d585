"""Launchers that the releases wrote, after the package beneath them is upgraded."""

import io
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import needs
from tray_sentry import state
from tray_sentry.integrations import launcher

SETUP = ("-m", "tray_sentry", "setup", "--yes", "--no-start", "--no-autostart")


def python_in(world, *arguments):
    """With the package that is installed in the world."""
    env = world.env | {"PYTHONPATH": str(world.root / "packages")}
    done = subprocess.run([sys.executable, *arguments], env=env, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def evaluate(world, expression):
    return python_in(world, "-c", f"from tray_sentry.integrations import launcher, plugin; print({expression})")


def warns_in(world, folder):
    event = json.dumps({"session_id": "abcdef12-0", "cwd": str(folder), "source": "startup"}).encode()
    done = subprocess.run(launcher.command("SessionStart"), input=event, env=world.env, capture_output=True)
    assert done.stderr == b""
    return b"WARNING" in done.stdout


@pytest.fixture(params=["849a86b", "33fbbb3"])
def upgraded(world, request):
    command = [needs.program("git"), "archive", "--format=zip", request.param, "tray_sentry"]
    archive = subprocess.run(command, cwd=needs.REPOSITORY, capture_output=True)
    if archive.returncode:
        needs.missing(f"the commit {request.param}")
    package = world.root / "packages/tray_sentry"
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(package.parent)
    python_in(world, *SETUP)
    assert list((world.state / "bundles").iterdir())
    world.write(world.state / "listings/kept", "x")
    shutil.rmtree(package)
    shutil.copytree(needs.REPOSITORY / "tray_sentry", package)


def test_a_released_launcher_works_counts_as_ours_and_is_renewed(world, upgraded):
    assert warns_in(world, world.elsewhere)
    assert not warns_in(world, world.home)
    assert evaluate(world, "launcher.is_current()") == "True"
    assert evaluate(world, "plugin.is_on() or plugin.is_on_offer()") == "True"
    assert evaluate(world, "plugin.renew() or all(map(plugin.is_current, plugin.installed_in()))") == "True"

    evaluate(world, "launcher.renew()")
    assert "bundles" not in launcher.script_file().read_text()
    assert not (world.state / "bundles").exists()
    assert not (world.state / "listings").exists()
    assert warns_in(world, world.elsewhere)
    assert not warns_in(world, world.home)


def test_another_installation_leaves_it_alone_until_uninstall(world, upgraded):
    script = launcher.script_file().read_bytes()
    assert not launcher.is_current()
    launcher.renew()
    assert launcher.script_file().read_bytes() == script
    assert (world.state / "bundles").exists()

    world.cli("uninstall", "--yes")
    assert not launcher.script_file().exists()
    assert not (world.state / "bundles").exists()
    assert not (world.state / "listings").exists()


def test_one_that_was_copied_from_another_state_folder_is_not_ours(world, monkeypatch):
    launcher.write()
    script = launcher.script_file().read_bytes()
    monkeypatch.setenv(state.VARIABLE, str(world.folder("second")))
    launcher.renew()
    assert not launcher.script_file().exists()
    world.write(launcher.script_file(), script)
    assert not launcher.is_current()
