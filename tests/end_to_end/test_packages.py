"""Installed from outside the checkout, each kind of package does the main job."""

import json
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from tests.support import needs
from tests.support.needs import REPOSITORY, install, program
from tests.support.world import until
from tray_sentry import __version__, system
from tray_sentry.actions.processes import stop_daemon

pytestmark = needs.linux_only
TOP_LEVEL = ("tray_sentry", "assets", "packaging", "pyproject.toml", "requirements.lock", "README.md", "LICENSE")


@pytest.fixture
def source(world):
    """A git repository with the working tree's files."""
    copy = world.folder("source")
    for name in TOP_LEVEL:
        if (REPOSITORY / name).is_dir():
            shutil.copytree(REPOSITORY / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(REPOSITORY / name, copy)
    return world.repository(copy)


def build(world, source):
    install(program("uv"), "build", "--clear", "--out-dir", world.root / "dist", folder=source)
    return next((world.root / "dist").glob("*.whl"))


def assert_main_job(world, desktop, claude):
    """Uses only what `setup` left behind: the login entry, the registered hook and the plugin."""
    stop_daemon()
    until(lambda: not desktop.icon_colours())
    world.spawn(system.current().login_entry().command)
    until(desktop.icon_colours)
    count = len(desktop.notices())
    world.session(world.elsewhere)
    until(lambda: len(desktop.notices()) > count and "red" in desktop.icon_colours())
    (group,) = json.loads(world.settings.read_text())["hooks"]["SessionStart"]
    event = json.dumps({"cwd": str(world.elsewhere)})
    assert str(REPOSITORY) not in (command := group["hooks"][0]["command"])
    assert "WARNING" in subprocess.run(command, shell=True, input=event, capture_output=True, text=True).stdout
    assert str(REPOSITORY) not in (world.claude_dir / "skills/tray-sentry/programs.json").read_text()
    terminal = claude.interactive(world.elsewhere)
    terminal.expect("/home moves this session")
    terminal.enter("/home")
    terminal.expect("Moved to proj")
    terminal.enter("/exit")
    terminal.expect("exited with 0")


def test_the_wheel_and_the_sdist_hold_the_assets(world, source):
    wheel = build(world, source)
    wanted = {str(path.relative_to(source)) for path in (source / "tray_sentry").rglob("*") if path.is_file()}
    assert "tray_sentry/assets/guarding.png" in wanted
    with zipfile.ZipFile(wheel) as archive, tarfile.open(next(wheel.parent.glob("*.tar.gz"))) as sdist:
        assert wanted <= set(archive.namelist())
        assert wanted | {"assets/icon.svg"} <= {name.partition("/")[2] for name in sdist.getnames()}


@pytest.mark.parametrize("kind", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pipx", "uv"])
def test_an_installation_works_before_and_after_an_upgrade(world, desktop, claude, source, installer, kind):
    tools, bin_dir = str(world.root / "my tools"), str(world.root / "bin")
    places = {"PIPX_HOME": tools, "PIPX_BIN_DIR": bin_dir, "PIPX_MAN_DIR": bin_dir}
    places |= {"UV_TOOL_DIR": tools, "UV_TOOL_BIN_DIR": bin_dir, "PIPX_DEFAULT_BACKEND": "pip"}
    command = [program(installer), *(["tool"] if installer == "uv" else []), "install", "--force"]
    # With uv, the upgrade also moves to another Python, and so moves the package.
    later_python = needs.TOOLS / "python-3.13/bin/python"
    pythons = {__version__: sys.executable, "99.0": later_python if later_python.exists() else sys.executable}
    for version, python in pythons.items():
        world.write(source / "tray_sentry/__init__.py", f'__version__ = "{version}"\n')
        world.git(source, "commit", "-am", version)
        package = build(world, source) if kind == "wheel" else f"git+{source.as_uri()}"
        install(*command, *(["--python", python] if installer == "uv" else []), package, folder=world.root, **places)
        assert desktop.output(f"{bin_dir}/tray-sentry", "--version") == f"tray-sentry {version}\n"
        if version == __version__:
            assert "The tray is running" in desktop.output(f"{bin_dir}/tray-sentry", "setup", "--yes")
        assert_main_job(world, desktop, claude)


def test_the_frozen_build_runs_as_daemon_window_hook_and_plugin(world, desktop, claude):
    places = ["--distpath", world.root / "my dist", "--workpath", world.root / "build"]
    install(program("pyinstaller"), *places, "packaging/tray-sentry.spec", PYINSTALLER_CONFIG_DIR=str(world.root / "t"))
    frozen = world.root / "my dist/tray-sentry/tray-sentry"
    assert "The tray is running" in desktop.output(frozen, "setup", "--yes")
    assert_main_job(world, desktop, claude)
    desktop.choose("Settings…")
    until(lambda: desktop.windows("tray-sentry"))
    assert json.loads(desktop.output(frozen, "doctor", "--json"))["ok"]
    assert "0 of 2 sessions" in desktop.output(frozen, "audit")


def test_the_workflow_is_valid():
    install(program("actionlint"), ".github/workflows/test.yml")
