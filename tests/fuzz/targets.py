"""What must hold for any bytes, for each reader that we wrote. Both atheris and the quick property tests run these."""

import json
import os
import tempfile

from tests.support.fake_disk import FakeDisk
from tray_sentry.claude import running, transcript
from tray_sentry.core import config, jsonc
from tray_sentry.core.layout import Layout
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.paths import HOST, LINUX, WINDOWS
from tray_sentry.core.quickjson import load_object
from tray_sentry.hook import reply
from tray_sentry.hook.event import SESSION_START, Event
from tray_sentry.sessions.session import iso


def config_reader(data):
    for disk in (FakeDisk(LINUX, "/home/al"), FakeDisk(WINDOWS, "C:\\Users\\al")):
        try:
            result = config.interpret("config", data, disk)
        except config.ConfigError as error:
            assert str(error).isprintable() or any(c in str(error) for c in "\xa0\u3000\u200c\u200d")
        else:
            assert all(map(disk.flavour.is_absolute, result.homes + result.prefixes + result.dirs))
            assert bool(result.homes) == bool(result.entry) or result.entry == ""
    try:
        expected = json.loads(data.decode(), parse_constant=int)
        ours = jsonc.Document(data.decode()).root.value
    except jsonc.SyntaxProblem as problem:
        assert "nested" in str(problem)
    except (ValueError, RecursionError):
        return
    else:
        assert ours == expected


def hook_input(data):
    """Needs a config in the scratch home."""
    disk = FakeDisk(HOST, os.path.expanduser("~"))
    event = Event(SESSION_START, load_object(data), disk.env)
    output = reply.to(event, Layout(disk), OwnFiles(os.path.expanduser("~"))).as_bytes(SESSION_START)
    if output:
        assert output.isascii()
        assert "\n" not in json.loads(output)["hookSpecificOutput"]["additionalContext"]


def transcript_head(data):
    with tempfile.NamedTemporaryFile(delete=False) as file:
        file.write(data)
    try:
        head = transcript.read_head(file.name)
        assert "\0" not in head.cwd + "".join(transcript.relocations(file.name))
        assert head.started is None or iso(head.started)
    finally:
        os.unlink(file.name)


def registry_entry(data):
    if launch := running.parse(data):
        assert launch.pid > 0
        assert iso(launch.started)


SEEDS = {
    config_reader: b'{"nodes": {"BOX": ["~/a", "D:\\new\\"], /**/ "b": "\\u00e9"}, "always_ok_prefixes": ["%A%/*",]}',
    hook_input: b'{"session_id": "a", "cwd": "/a/b", "source": "compact", "transcript_path": "/p/-a/a.jsonl"}',
    transcript_head: b'{"m":{"cwd":"/x"},"timestamp":"2020-01-01T00:00:00Z","cwd":"/a"}\n'
    b'{"type":"relocated","relocatedCwd":"/b"}\n',
    registry_entry: b'{"pid": 1, "sessionId": "a", "cwd": "/a", "startedAt": 1700000000000, "procStart": "1"}',
}
