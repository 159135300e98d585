"""A scratch home with a Claude Code store, and the means to run the product in it."""

import contextlib
import json
import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import psutil
from click.testing import CliRunner

from tests.support.needs import OUTER_ENV, program
from tray_sentry import state
from tray_sentry.actions.processes import stop_daemon
from tray_sentry.cli.main import cli
from tray_sentry.core.layout import slug
from tray_sentry.core.text import short_path
from tray_sentry.integrations import launcher
from tray_sentry.state import heartbeat, inbox

COMMAND = [sys.executable, "-m", "tray_sentry"]
_INHERITED = ("PATH", "PATHEXT", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "TCL_LIBRARY", "TK_LIBRARY", "PYTHONPATH")
_INHERITED += ("SSH_CONNECTION",)


def until(condition, seconds=30):
    """Waits for something to become true, and returns it. The limit is for failures, not a measure of speed."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return result


def line(**record):
    return json.dumps(record, separators=(",", ":")) + "\n"


def transcript_text(session_id, cwd, prompt="hello", when=None, entrypoint="cli", sidechain=False):
    """As release 2.1 writes it: a record without `cwd` first, and `cwd` after the message."""
    stamp = datetime.fromtimestamp(when or time.time(), UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    message = {"role": "user", "content": prompt}
    where = {} if cwd is None else {"cwd": str(cwd)}
    return line(type="queue-operation", timestamp=stamp, sessionId=session_id, content=prompt) + line(
        parentUuid=None,
        isSidechain=sidechain,
        type="user",
        message=message,
        timestamp=stamp,
        entrypoint=entrypoint,
        **where,
        sessionId=session_id,
    )


def shown(path):
    """As messages give it."""
    return short_path(str(path))


def snapshot(root):
    """Every path beneath `root`, with its content and mode."""
    return {
        str(path.relative_to(root)): os.readlink(path)
        if path.is_symlink()
        else (path.read_bytes() if path.is_file() else None, path.stat().st_mode)
        for path in sorted(root.rglob("*"))
    }


class World:
    def __init__(self, root):
        self.root = Path(os.path.realpath(root))
        self.user = self.folder("user")
        self.home = self.folder("w/proj")
        self.elsewhere = self.folder("w/other")
        self.claude_dir = self.folder("user/.claude")
        self.projects = self.claude_dir / "projects"
        self.config = self.claude_dir / "workdir_homes.json"
        self.settings = self.claude_dir / "settings.json"
        temp = str(self.folder("t"))
        self.env = {name: OUTER_ENV[name] for name in OUTER_ENV if name in _INHERITED or name.startswith("WINE")}
        self.env |= {"HOME": str(self.user), "COMPUTERNAME": "BOX", "LANG": "C.UTF-8", "TMPDIR": temp}
        self.env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), self.env.get("PATH", os.defpath)])
        if os.name == "nt":  # Its known folders do not follow the home, so the state folder is named outright.
            self.env |= {"USERPROFILE": str(self.user), state.VARIABLE: str(self.user / "state"), "TEMP": temp}
            for name, folder in {"PERSONAL": "Documents", "PROGRAMS": "Start", "LOCAL_APPDATA": "Local"}.items():
                self.env[f"WIN_PD_OVERRIDE_{name}"] = str(self.user / folder)
        self._processes = []
        self.configure()

    @classmethod
    @contextlib.contextmanager
    def apart(cls, root=None):
        """A world that this process lives in meanwhile, with nothing in its environment that leads to the real home."""
        world, folder = cls(root or tempfile.mkdtemp()), os.getcwd()
        with mock.patch.dict(os.environ, world.env, clear=True):
            os.chdir(world.root)
            try:
                yield world
            finally:
                os.chdir(folder)
                world.close()

    @property
    def state(self):
        return state.folder()

    def folder(self, name):
        (self.root / name).mkdir(parents=True, exist_ok=True)
        return self.root / name

    def write(self, path, content=""):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def configure(self, *homes, **keys):
        value = [str(home) for home in homes or [self.home]]
        self.write(self.config, json.dumps({"nodes": {"BOX": value if value[1:] else value[0]}, **keys}, default=str))

    def automatic(self, *homes, **keys):
        """Automatic homes, beside any listed ones."""
        nodes = {"nodes": {"BOX": homes}} if homes else {}
        self.write(self.config, json.dumps({"auto_homes": ["BOX"], **nodes, **keys}, default=str))

    def project(self, name, age=3600, **notes):
        """A repository in ~/code that has been used."""
        folder = Path(os.path.normpath(self.user / "code" / name))
        self.write(folder / "CLAUDE.md", f"INSTRUCTIONS-OF-{name}")
        self.repository(folder)
        session = self.session(folder, age=age)
        if notes:
            self.notes(folder, **notes)
        os.utime(session.parent, (time.time() - age,) * 2)
        return folder

    def git(self, folder, *arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid", "-c", "protocol.file.allow=always"]
        command = [program("git"), *identity, *map(str, arguments)]
        subprocess.run(command, cwd=folder, env=self.env, check=True, capture_output=True)

    def repository(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.git(folder, "init", "-b", "main")
        self.git(folder, "add", "-A")
        self.git(folder, "commit", "--allow-empty", "-m", "Begin")
        return folder

    # The store

    def bucket(self, folder):
        return self.projects / slug(str(folder))

    def session(self, cwd, bucket=None, age=0, session_id=None, **facts):
        """Writes a transcript, and returns its path. Its stem is the session's id."""
        session_id, when = session_id or str(uuid.uuid4()), time.time() - age
        path = (bucket or self.bucket(cwd)) / f"{session_id}.jsonl"
        self.write(path, transcript_text(session_id, cwd, when=when, **facts))
        if age:
            os.utime(path, (when, when))
        return path

    def did(self, session, tool, path, cwd=None, failed=False):
        """Appends a tool call on a file, and its result."""
        call = {"type": "tool_use", "id": uuid.uuid4().hex, "name": tool, "input": {"file_path": str(path)}}
        result = {"type": "tool_result", "tool_use_id": call["id"], "is_error": failed}
        where = {"cwd": str(cwd)} if cwd else {}
        used = session.stat().st_mtime
        with session.open("a", newline="") as file:
            file.write(line(type="assistant", message={"role": "assistant", "content": [call]}, **where))
            file.write(line(type="user", message={"role": "user", "content": [result]}, **where))
        os.utime(session, (used, used))
        return session

    def notes(self, folder, **contents):
        memory = self.bucket(folder) / "memory"
        for name, content in contents.items():
            self.write(memory / f"{name}.md", content)
        self.write(memory / "MEMORY.md", "".join(f"- [{name}]({name}.md)\n" for name in contents))
        return memory

    def launch(self, cwd, session_id=None, process=None, **facts):
        """A real process with an entry in the registry. Returns it, with the entry's content as `entry`."""
        process = process or self.spawn([sys.executable, "-c", "import time; time.sleep(600)"])
        earlier = getattr(process, "entry", {"startedAt": int(time.time() * 1000) + 1})
        process.entry = earlier | {"pid": process.pid, "sessionId": session_id or str(uuid.uuid4()), "cwd": str(cwd)}
        process.entry |= {"entrypoint": "cli", **facts}
        self.write(self.claude_dir / "sessions" / f"{process.pid}.json", json.dumps(process.entry))
        return process

    # The product

    def cli(self, *arguments, code=0):
        """Runs a command in this process, without a terminal."""
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert code is None or result.exit_code == code, result.output
        return result

    def json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json", code=None).stdout)

    def statuses(self):
        return {session["id"]: session["status"] for session in self.json("sessions", "--all")}

    def run(self, *arguments, **env):
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(command, env=self.env | env, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def hook_command(self, event="SessionStart"):
        launcher.write()
        return launcher.command(event)

    def hook(self, cwd, event="SessionStart", env=None, **fields):
        """Runs the hook as a process, and returns its JSON, or None for silence."""
        stdin = json.dumps({"session_id": "abcdef12-0", "cwd": str(cwd), "source": "startup", **fields}).encode()
        done = subprocess.run(self.hook_command(event), input=stdin, env=self.env | (env or {}), capture_output=True)
        assert done.returncode == 0
        assert done.stderr == b""
        return json.loads(done.stdout) if done.stdout else None

    def spawn(self, command, env=None, **options):
        options.setdefault("stdin", subprocess.DEVNULL)
        self._processes.append(subprocess.Popen(list(map(str, command)), env=self.env | (env or {}), **options))
        return self._processes[-1]

    def daemon(self, command=(*COMMAND, "run", "--no-tray", "--json"), **env):
        return Daemon(self, command, env)

    def close(self):
        inbox.WINDOW.send(inbox.QUIT)
        for process in reversed(self._processes):
            if process.poll() is None:
                for child in psutil.Process(process.pid).children(recursive=True):
                    _kill(child)
                process.kill()
            process.wait()
        stop_daemon()
        until(lambda: not inbox.WINDOW.is_running())
        shutil.rmtree(self.root, ignore_errors=True)


def _kill(process):
    try:
        process.kill()
    except psutil.Error:
        return


class Daemon:
    """`run --json` as a process, started and ready."""

    def __init__(self, world, command, env):
        self.world, self.log = world, world.root / f"daemon-{uuid.uuid4()}.err"
        with self.log.open("wb") as errors:
            self.process = world.spawn(command, env, stdout=subprocess.PIPE, stderr=errors)
        self.events, self._lines, self._barriers = [], queue.Queue(), set()
        threading.Thread(target=self._read, daemon=True).start()
        self.expect(event="ready")

    def _read(self):
        with self.process.stdout as output:
            for text in output:
                self._lines.put((time.perf_counter(), json.loads(text)))
        self._lines.put((0, None))

    def expect(self, **wanted):
        seen = iter(list(self.events))
        while True:
            if (event := next(seen, None)) is None:
                self.arrival, event = self._lines.get(timeout=60)
                assert event is not None, self.log.read_text()
                self.events.append(event)
            if wanted.items() <= event.items():
                return event

    def reported(self):
        """The ids reported so far, in order, once a session written now has been reported too."""
        self.settle()
        self._barriers.add(barrier := self.world.session(self.world.folder("barrier")).stem)
        self.expect(id=barrier)
        self.settle()
        return [e["id"] for e in self.events if e["event"] == "session" and e["id"] not in self._barriers]

    def settle(self):
        """Returns once the daemon has made a whole step, and the review that goes with it."""
        asked = time.time()
        inbox.DAEMON.send(inbox.REFRESH)
        until(lambda: (beat := heartbeat.read()) and beat.at >= asked and not beat.is_reviewing)

    def stop(self):
        stop_daemon()
        assert self.process.wait(30) == 0
