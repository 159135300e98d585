import subprocess
import sys

from tests.support.world import until
from tray_sentry.storage.lock import Lock, is_held

HOLDER = "import sys, time; from tray_sentry.storage.lock import Lock; print(Lock(sys.argv[1]).acquire(), flush=True)"


def test_it_has_one_holder_until_it_is_released(world):
    path = str(world.root / "a.lock")
    assert not is_held(path)
    with Lock(path) as lock:
        assert lock.is_intact()
        assert is_held(path)
        assert not Lock(path, wait=0).acquire()
    assert not is_held(path)


def test_it_is_freed_when_its_holder_dies(world):
    path = str(world.root / "a.lock")
    holder = world.spawn([sys.executable, "-c", f"{HOLDER}; time.sleep(600)", path], stdout=subprocess.PIPE)
    with holder.stdout:
        assert holder.stdout.readline().strip() == b"True"
    assert is_held(path)
    holder.kill()
    until(lambda: not is_held(path))
