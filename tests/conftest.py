import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.support.claude import Claude
from tests.support.desktop import Desktop
from tests.support.world import World

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_itemcollected(item):
    if "desktop" in item.fixturenames:
        item.add_marker("desktop")


def pytest_collection_modifyitems(items):
    """Each worker starts on a stretch of its own. The longest tests are spread over them, so none is left for last."""
    longest = [item for item in items if item.path.name == "test_other_pythons.py"]
    for item in longest:
        items.remove(item)
    for number, item in enumerate(longest):
        items.insert(number * (len(items) // len(longest) + 3), item)


@pytest.fixture(autouse=True)
def world(tmp_path_factory):
    """Every test runs in a scratch home, without CLAUDE_CONFIG_DIR or any XDG variable."""
    with World.apart(tmp_path_factory.mktemp("w")) as world:
        yield world


@pytest.fixture(autouse=sys.platform == "win32")
def scratch_registry(monkeypatch):
    """Windows' registry does not follow the home, so each test gets keys of its own."""

    from tray_sentry.system.windows import registry

    keys = {
        name: rf"Software\tray-sentry-test-{os.getpid()}-{name}"
        for name in ("RUN", "APPROVED", "CLASSES", "TOAST_SETTINGS")
    }
    for name, key in keys.items():
        monkeypatch.setattr(registry, name, key)
    yield
    for key in keys.values():
        registry.delete_tree(key)


@pytest.fixture
def desktop(world):
    with Desktop(world) as running:
        yield running


@pytest.fixture
def claude(world):
    with Claude(world) as client:
        yield client
