import json
import os
import subprocess

import pytest

from tests.support.needs import posix_only
from tests.support.world import shown
from tray_sentry import system
from tray_sentry.integrations import launcher
from tray_sentry.state import prefs

HOSTILE = 'a\nb\x1b[31m\u202e<b>&_[red]$(x)"q'


def context(output):
    assert output["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    return output["hookSpecificOutput"]["additionalContext"]


def test_silent_at_home_in_an_allowed_folder_and_without_a_config(world):
    world.configure(always_ok_dirs=[world.elsewhere])
    assert world.hook(world.home) is None
    assert world.hook(world.elsewhere) is None
    world.config.unlink()
    assert world.hook(world.user) is None


@posix_only
def test_the_warning_names_both_folders_the_loss_and_what_to_do(world):
    world.configure(home := world.folder("user/shop"))
    world.notes(home, a="", b="")
    output = world.hook(world.folder("user/Downloads"))
    assert output["systemMessage"] == context(output)
    assert context(output) == (
        '[workdir-sentry] WARNING: This session started in "~/Downloads", not in the project shop. '
        "Not loaded: shop's memory (2 notes) and history. Exit, then run `cd ~/shop && claude`. "
        "To take this conversation along, exit and run `tray-sentry rescue abcdef12`."
    )


def test_a_subfolder_of_a_repository_gets_a_note_that_claims_no_loss_of_memory(world):
    world.folder("w/proj/.git")
    text = context(world.hook(world.folder("w/proj/docs")))
    assert text.startswith("[workdir-sentry] NOTE:")
    assert "Not loaded: proj's history." in text


def test_the_launch_folder_is_judged_and_not_the_drifting_cwd(world):
    docs, transcript = world.folder("w/proj/docs"), str(world.bucket(world.home) / "x.jsonl")
    assert world.hook(docs, source="compact", env={"CLAUDE_PROJECT_DIR": str(world.home)}) is None
    assert world.hook(docs, source="compact", transcript_path=transcript) is None
    assert world.hook(world.elsewhere, source="compact", transcript_path=transcript) is None


def test_compaction_reminds_the_model_but_not_the_person(world):
    output = world.hook(world.elsewhere, source="compact")
    assert "systemMessage" not in output
    assert "WARNING" in context(output)


def test_after_cd_to_the_home_only_the_memory_is_still_lost(world):
    facts = {"transcript_path": str(world.bucket(world.home) / "x.jsonl"), "source": "clear"}
    output = world.hook(world.home, env={"CLAUDE_PROJECT_DIR": str(world.elsewhere)}, **facts)
    assert "Not loaded: proj's memory." in context(output)


def test_a_broken_config_is_told_to_the_person_only(world):
    world.write(world.config, '{"nodes":\n {"BOX" "x"}}')
    (message,) = world.hook(world.home).items()
    assert message[0] == "systemMessage"
    assert f"{shown(world.config)}: line 2: expected a colon" in message[1]


def test_a_preference_silences_headless_runs_only(world):
    headless = {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
    assert world.hook(world.elsewhere, env=headless)
    prefs.update(warn_headless=False)
    assert world.hook(world.elsewhere, env=headless) is None
    assert world.hook(world.elsewhere, env={"CLAUDE_CODE_ENTRYPOINT": "cli"})


@posix_only
def test_a_hostile_name_stays_one_line_of_text(world):
    text = context(world.hook(world.folder(HOSTILE)))
    assert text.isprintable()
    assert r'a\nb\x1b[31m\u202e<b>&_[red]$(x)\"q"' in text


def test_no_console_encoding_damages_a_name(world):
    world.configure(world.folder("w/新聞"), world.folder("w/café"))
    env = {"PYTHONIOENCODING": "cp1252", "LANG": "C"}
    assert world.hook(world.root / "w/café", env=env) is None
    assert "新聞" in world.hook(world.elsewhere, env=env)["systemMessage"]


def feed(world, stdin, **env):
    done = subprocess.run(world.hook_command(), input=stdin, env=world.env | env, capture_output=True)
    assert done.returncode == 0
    assert done.stderr == b""
    return done.stdout


def test_a_byte_order_mark_is_skipped(world):
    assert b"WARNING" in feed(world, json.dumps({"cwd": str(world.elsewhere)}).encode("utf-8-sig"))


@pytest.mark.parametrize(
    "stdin", [b"", b"[]", b'{"cwd": 1}', b'{"cwd": "a"}', b"\xff{", b'{"a":' * 99999], ids=range(6)
)
def test_input_that_names_no_folder_is_silence(world, stdin):
    assert feed(world, stdin) == b""


@pytest.mark.parametrize("sent", [b"", b'{"source": "startup"}'])
def test_stdin_that_never_closes(world, sent):
    env = {"CLAUDE_PROJECT_DIR": str(world.elsewhere)}
    process = world.spawn(world.hook_command(), env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with process.stdin, process.stdout:
        process.stdin.write(sent)
        process.stdin.flush()
        assert b"WARNING" in process.stdout.read()
        assert process.wait() == 0


@pytest.mark.skipif("sys.platform != 'linux'", reason="concerns Linux")
def test_200_megabytes_of_stdin_under_a_memory_cap(world):
    script = 'head -c 200000000 /dev/zero | (ulimit -d 65536; exec "$@")'
    env = world.env | {"CLAUDE_PROJECT_DIR": str(world.elsewhere)}
    done = subprocess.run(["sh", "-c", script, "sh", *world.hook_command()], env=env, capture_output=True)
    assert done.returncode == 0
    assert done.stderr == b""
    assert b"WARNING" in done.stdout


@posix_only
@pytest.mark.parametrize("redirection", [">&-", "<&-", "1</dev/null"])
def test_closed_streams(world, redirection):
    env = world.env | {"CLAUDE_PROJECT_DIR": str(world.elsewhere)}
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *world.hook_command()]
    done = subprocess.run(command, env=env, input=b"{}", capture_output=True)
    assert done.returncode == 0


@posix_only
def test_a_fifo_in_place_of_a_file_holds_nothing_up(world):
    os.mkfifo(world.settings)
    os.mkfifo(world.elsewhere / ".git")
    assert "WARNING" in context(world.hook(world.elsewhere))


def test_a_mount_that_hangs_is_judged_by_name(world):
    script = (
        "import os, sys, time; from tray_sentry import hook; stat = os.stat; hook.DISK_SECONDS = 0.2;"
        "os.stat = lambda p, **k: time.sleep(600) if 'other' in p else stat(p, **k); hook.main(sys.argv[1], [])"
    )
    event = json.dumps({"cwd": str(world.elsewhere)}).encode()
    done = subprocess.run([world.hook_command()[0], "-c", script, world.state], input=event, capture_output=True)
    assert b"WARNING" in done.stdout


@posix_only
@pytest.mark.parametrize("gone", [0, 3])
def test_a_missing_installation_is_silence(world, gone):
    command = world.hook_command()
    command[gone] += "-gone"
    done = subprocess.run(["sh", "-c", system.current().hook_command(command)], input=b"{}", capture_output=True)
    assert done.returncode == 0
    assert done.stdout == b""
    assert done.stderr == b""


@posix_only
def test_the_launcher_finds_a_package_that_an_upgrade_moved(world):
    command = world.hook_command()
    source = launcher.script_file().read_text()
    launcher.script_file().write_text(source.replace("append('", "append('/moved"))
    event = json.dumps({"cwd": str(world.elsewhere)}).encode()
    assert b"WARNING" in subprocess.run(command, input=event, capture_output=True).stdout


def test_it_imports_nothing_costly(world):
    python, *rest = world.hook_command()
    event = json.dumps({"cwd": str(world.elsewhere)}).encode()
    done = subprocess.run([python, "-X", "importtime", *rest], input=event, capture_output=True)
    imported = {text.rpartition(b"|")[2].strip().decode() for text in done.stderr.splitlines()}
    assert b"WARNING" in done.stdout
    assert "tray_sentry.hook" in imported
    assert not imported & {"re", "json", "typing", "pathlib", "dataclasses", "contextlib", "collections", "site"}
