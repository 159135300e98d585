"""Whatever goes wrong, each misplaced session is reported exactly once."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.needs import linux_only, posix_only
from tests.support.world import COMMAND, transcript_text, until
from tray_sentry.state import heartbeat


def wrong(world, **facts):
    return world.session(world.elsewhere, **facts).stem


def heard(world, daemon):
    """A new wrong session, once the daemon has reported it unasked."""
    return daemon.expect(id=wrong(world))["id"]


def patched(preamble):
    return [sys.executable, "-c", f"{preamble}\nfrom tray_sentry.__main__ import main; main()", "run", "--json"]


def in_namespace(script):
    """A command prefix that runs `script` first, in user and mount namespaces of its own."""
    command = [needs.program("unshare"), "--user", "--map-root-user", "--mount"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        needs.missing("user namespaces")
    return [*command, "sh", "-c", f'{script} && exec "$@"', "sh"]


def is_deleted(folder):
    """On Windows that fails while the daemon is reading a file in it."""
    try:
        shutil.rmtree(folder)
    except OSError:
        return False
    return True


def test_the_store_missing_deleted_and_replaced(world):
    daemon = world.daemon()
    expected = [heard(world, daemon)]
    for _ in range(2):
        until(lambda: is_deleted(world.projects))
        expected.append(heard(world, daemon))
    if os.name != "nt":  # Windows does not rename a folder that is being watched.
        away = world.projects.rename(world.root / "away")
        expected.append(heard(world, daemon))
        shutil.copytree(away, world.projects, dirs_exist_ok=True)
    assert daemon.reported() == expected


@posix_only
def test_the_store_as_a_link_that_is_pointed_elsewhere(world):
    world.projects.symlink_to(world.folder("one"))
    daemon = world.daemon()
    expected = [heard(world, daemon)]
    world.projects.unlink()
    world.projects.symlink_to(world.folder("two"))
    expected.append(heard(world, daemon))
    assert daemon.reported() == expected


def test_a_transcript_written_slowly_is_not_judged_by_its_neighbours(world):
    world.configure(home := world.folder("w/a-b"))
    world.session(home)
    daemon = world.daemon()
    text = transcript_text("slow", world.folder("w/a_b"), entrypoint="sdk-cli")
    with (world.bucket(home) / "slow.jsonl").open("w") as file:
        for start in range(0, len(text), 40):
            file.write(text[start : start + 40])
            file.flush()
            time.sleep(0.03)
    assert daemon.expect(id="slow")["headless"]
    assert daemon.reported() == ["slow"]


def test_a_transcript_that_never_gets_a_cwd_is_reported_by_its_slug(world):
    daemon = world.daemon()
    session = world.session(None, world.bucket(world.elsewhere)).stem
    assert daemon.expect(id=session)["start_dir"] == str(world.elsewhere)


@linux_only
def test_20000_files_while_it_is_stopped_overflow_the_queue(world):
    world.bucket(world.elsewhere).mkdir(parents=True)
    daemon = world.daemon()
    daemon.process.send_signal(signal.SIGSTOP)
    with open("/proc/sys/fs/inotify/max_queued_events") as limit:
        for _ in range(min(int(limit.read()), 600_000) // 2):
            world.write(world.bucket(world.elsewhere) / "noise").unlink()
    expected = [wrong(world) for _ in range(20_000)]
    daemon.process.send_signal(signal.SIGCONT)
    daemon.expect(id=expected[-1])
    assert sorted(daemon.reported()) == sorted(expected)
    assert "overflowed" in daemon.log.read_text()


@linux_only
@pytest.mark.parametrize(("limit", "count"), [("watches", 0), ("instances", 0), ("watches", 5)])
def test_at_the_inotify_limit_it_polls_and_says_so(world, limit, count):
    world.projects.mkdir()
    daemon = world.daemon(
        [*in_namespace(f"echo {count} >/proc/sys/user/max_inotify_{limit}"), *COMMAND, "run", "--json"]
    )
    for number in range(10):
        (world.projects / f"filler{number}").mkdir()
    expected = [heard(world, daemon), heard(world, daemon)]
    assert daemon.reported() == expected
    assert "cannot be watched" in world.json("status")["problems"][0]


def test_kill_9(world):
    first = world.daemon()
    heard(world, first)
    first.settle()
    first.process.kill()
    first.process.wait()
    missed = wrong(world)
    assert world.daemon().reported() == [missed]


@pytest.mark.parametrize("jump", [-400 * 86400, 400 * 86400], ids=["back", "forward"])
def test_a_clock_jump(world, jump):
    offset = world.write(world.root / "offset", "0")
    wrong(world, age=3600)
    daemon = world.daemon(
        patched(f"import time; t = time.time; time.time = lambda: t() + int(open({str(offset)!r}).read() or 0)")
    )
    expected = [heard(world, daemon)]
    for seconds in (jump, 0):
        offset.write_text(str(seconds))
        expected.append(daemon.expect(id=wrong(world, age=-seconds))["id"])
    assert daemon.reported() == expected


def corrupt(path):
    path.write_bytes(b"not a database" * 1000)


def damage(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))


def make_newer(path):
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA user_version = 99")
    connection.close()


@pytest.mark.parametrize("harm", [corrupt, damage, make_newer, os.unlink])
def test_an_index_that_is_lost_repeats_nothing_and_misses_nothing(world, harm):
    first, path = world.daemon(), world.state / "index.sqlite"
    heard(world, first)
    first.stop()
    harm(path)
    before = harm is make_newer and path.read_bytes()
    missed = wrong(world)
    second = world.daemon()
    assert second.reported() == [missed]
    assert len(world.json("sessions")) == 3
    second.stop()
    assert world.daemon().reported() == []
    if before:
        assert path.read_bytes() == before
        assert "newer tray-sentry" in second.log.read_text()


def test_a_locked_index(world):
    daemon = world.daemon()
    expected = [heard(world, daemon)]
    other = sqlite3.connect(world.state / "index.sqlite", isolation_level=None)
    other.execute("BEGIN EXCLUSIVE")
    expected.append(heard(world, daemon))
    until(lambda: "locked" in "".join(map(str, heartbeat.read().problems)))
    other.close()
    assert daemon.reported() == expected
    assert heartbeat.read().problems == []
    daemon.stop()
    assert world.daemon().reported() == []


@linux_only
def test_a_full_disk(world):
    world.state.mkdir(parents=True)
    holder = world.spawn([*in_namespace(f"mount -t tmpfs -o size=2m tmpfs {world.state}"), "sleep", "600"])
    inside = Path(f"/proc/{holder.pid}/root{world.state}")
    until(lambda: os.path.exists(inside) and shutil.disk_usage(inside).total < 3e6)
    command = [
        needs.program("nsenter"),
        "-t",
        holder.pid,
        "--user",
        "--mount",
        "--preserve-credentials",
        *COMMAND,
        "run",
        "--json",
    ]
    first = world.daemon(command)
    expected = [heard(world, first)]
    with pytest.raises(OSError, match="No space"):
        (inside / "filler").write_bytes(b"x" * 3_000_000)
    expected += [heard(world, first) for _ in range(20)]
    until(lambda: "cannot be used" in first.log.read_text())
    first.process.terminate()
    assert first.process.wait() == 0
    assert [event["id"] for event in first.events[1:] if event["event"] != "problem"] == expected
    missed = wrong(world)
    second = world.daemon(command)
    assert [event["id"] for event in second.events[:-1]] == [missed]


@linux_only
def test_unreadable_and_non_utf8_names(world):
    odd = world.folder(os.fsdecode(b"w/caf\xe9"))
    closed = world.session(world.user, age=3600).parent
    closed.chmod(0)
    # Root reads everything, so the daemon runs without root's capabilities.
    unprivileged = [needs.program("setpriv"), "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    daemon = world.daemon([*unprivileged, *COMMAND, "run", "--json"])
    expected = [world.session(odd).stem, world.session(world.elsewhere, session_id=os.fsdecode(b"\xff")).stem]
    world.session(None, world.projects / os.fsdecode(b"\xfe"))
    for session_id in expected:
        daemon.expect(id=session_id)
    until(lambda: "Permission denied" in daemon.log.read_text())
    closed.chmod(0o700)
    expected.append(daemon.expect(id=world.session(world.user).stem)["id"])
    assert sorted(daemon.reported()) == sorted(expected)
    assert "caf\\udce9" in world.cli("sessions").stdout


def test_a_start_folder_on_a_mount_that_hangs(world):
    hang = (
        "import os, time\n"
        "for name in ('stat', 'lstat', 'open', 'scandir'):\n"
        "    setattr(os, name, lambda p, *a, real=getattr(os, name), **k:"
        " time.sleep(9999) if f'{os.sep}nfs' in str(p) else real(p, *a, **k))"
    )
    daemon = world.daemon(patched(hang))
    expected = [world.session(world.root / f"nfs/job{number}").stem for number in range(25)]
    expected.append(heard(world, daemon))
    world.session(world.home)
    assert sorted(daemon.reported()) == sorted(expected)
    daemon.stop()
