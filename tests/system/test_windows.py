"""Windows itself: these run on it, and under Wine."""

import contextlib
import ctypes
import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from tests.support.needs import windows_only
from tests.support.world import until
from tray_sentry import state, system
from tray_sentry.actions import processes
from tray_sentry.actions.result import Result
from tray_sentry.core import disk
from tray_sentry.core.disk import long_path
from tray_sentry.daemon.tray_reporter import TrayReporter
from tray_sentry.daemon.worker import Worker
from tray_sentry.integrations import autostart, program
from tray_sentry.state import heartbeat, inbox, records
from tray_sentry.storage import files
from tray_sentry.system.names import TRIAL
from tray_sentry.system.processes import output
from tray_sentry.system.tray import Entry, Notice, TrayState

pytestmark = windows_only


def test_the_run_key_round_trip_and_task_managers_switch(world):
    import winreg

    from tray_sentry.system.windows import registry

    host, command = system.current(), [r"C:\Users\Zoë O\pythonw.exe", "-m", "tray_sentry"]
    host.set_login_entry(command)
    assert host.login_entry().command == command
    assert host.login_entry().enabled
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, registry.APPROVED) as key:
        winreg.SetValueEx(key, "tray-sentry", 0, winreg.REG_BINARY, b"\3" + bytes(11))
    assert not host.login_entry().enabled
    world.cli("autostart", "on")
    assert host.login_entry().enabled
    assert host.login_entry().command[0].endswith("pythonw.exe")
    (shortcut,) = world.user.rglob("tray-sentry.lnk")
    assert "settings --start".encode("utf-16-le") in shortcut.read_bytes()
    world.cli("uninstall", "--yes")
    assert host.login_entry() is None
    assert not (shortcut.exists())


def test_without_windows_terminal_a_console_opens_in_the_folder(world, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: None)
    folder = world.folder("it's $(a); & é")
    script = "import os; open('started', 'w').write(os.environ['A'])"
    assert system.current().open_terminal(str(folder), [sys.executable, "-c", script], {"A": "b"})
    until(lambda: (folder / "started").exists() and (folder / "started").read_text() == "b")


@pytest.mark.parametrize("shell", [False, True], ids=["no shell", "cmd"])
def test_the_registered_hook_runs_for_a_user_name_with_a_space_and_an_accent(world, monkeypatch, shell):
    monkeypatch.setenv(state.VARIABLE, str(world.folder("Zoë Smith") / "state"))
    world.cli("hook", "on")
    (entry,) = json.loads(world.settings.read_text())["hooks"]["SessionStart"][0]["hooks"]
    assert "args" not in entry
    git_bash = "/" + world.home.as_posix().replace(":", "").lower()
    for folder, warns in ((world.elsewhere, True), (git_bash, False)):
        env = world.env | {"CLAUDE_PROJECT_DIR": str(folder)}
        done = subprocess.run(entry["command"], shell=shell, input=b"\xef\xbb\xbf{}", env=env, capture_output=True)
        assert done.returncode == 0
        assert (b"WARNING" in done.stdout) == warns


def is_wine():
    return hasattr(ctypes.windll.ntdll, "wine_get_version")


def test_the_login_command_runs_with_no_console_and_no_streams(world):
    process = world.spawn(autostart.wanted(), stdin=None, creationflags=subprocess.DETACHED_PROCESS)
    until(lambda: (beat := heartbeat.read()) and beat.tray)
    world.session(world.elsewhere)
    until(lambda: world.json("status")["unseen"])
    world.cli("quit")
    assert process.wait(30) == 0
    assert not re.search("ERROR|Traceback", (world.state / "daemon.log").read_text())


def test_a_replace_waits_out_a_sharing_violation(world):
    holder = world.config.open("rb")
    threading.Timer(0.2, holder.close).start()
    files.write(world.config, b"new")
    assert world.config.read_bytes() == b"new"


def hold_until_a_pause(path, monkeypatch):
    """As one does who is deleting or replacing it: nobody else can open it."""
    import _winapi

    handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    monkeypatch.setattr(disk, "time", SimpleNamespace(sleep=lambda seconds: _winapi.CloseHandle(handle)))


def test_a_request_can_be_repeated_while_the_first_is_being_taken(world, monkeypatch):
    hold_until_a_pause(world.write(inbox.DAEMON.folder / inbox.QUIT), monkeypatch)
    inbox.DAEMON.send(inbox.QUIT)
    assert inbox.DAEMON.take() == {inbox.QUIT: b""}


def test_a_read_waits_out_a_sharing_violation(world, monkeypatch):
    path = world.write(world.state / "record.json", '{"key": 1}')
    hold_until_a_pause(path, monkeypatch)
    assert records.load(str(path)) == {"key": 1}


def test_a_new_transcript_makes_the_real_icon_notify_and_its_clicks_work(world, monkeypatch):
    from pystray._util import win32

    from tray_sentry.system.windows import tray as backend

    shown, opened, real = [], [], win32.Shell_NotifyIcon

    def record(code, data):
        result = real(code, data)
        if data.uFlags & win32.NIF_INFO:
            shown.append((data.szInfoTitle, data.szInfo, bool(result), threading.current_thread()))
        return result

    monkeypatch.setattr(win32, "Shell_NotifyIcon", record)
    if not is_wine():  # Wine has no toasts by itself.
        monkeypatch.setitem(sys.modules, "winrt.windows.ui.notifications", None)
    monkeypatch.setattr(processes, "open_window", lambda *arguments: opened.append(arguments) or Result(""))
    icon = system.current().tray()
    worker = Worker(reporter := TrayReporter(icon))
    reporter.serve(worker)
    loop = threading.Thread(target=icon.run, args=[lambda icon: worker.run()], daemon=True)
    loop.start()
    post = lambda message: ctypes.windll.user32.PostMessageW(ctypes.c_void_p(icon._hwnd), win32.WM_NOTIFY, 0, message)  # noqa: E731
    try:
        until(lambda: icon.visible)
        world.session(world.folder("user/R&D 😀"))
        ((title, body, accepted, thread),) = until(lambda: shown)
        assert "wrong folder" in title
        assert "R&D 😀" in body
        assert accepted
        assert thread == loop
        until(lambda: any("R&&D" in item.text for item in icon.menu))
        post(backend.NIN_BALLOONUSERCLICK)
        assert until(lambda: opened) == [("sessions",)]
        post(win32.WM_LBUTTONUP)
        until(lambda: ctypes.windll.user32.FindWindowW("#32768", None))  # The window class of menus.
    finally:
        worker.stop()
        icon.close()
        loop.join(20)
    assert not loop.is_alive()


def test_what_the_daemon_spawns_has_no_console_window(world):
    script = "import ctypes; print(ctypes.windll.kernel32.GetConsoleWindow())"
    assert output([sys.executable, "-c", script]).strip() == b"0"
    assert os.path.basename(program.command("run")[0]) == "pythonw.exe"


@contextlib.contextmanager
def the_users_scheme_in_force(scheme):
    """Windows merges the user's classes with the machine's. Wine reads only the machine's."""
    if not is_wine():
        yield
        return
    own, machines = (rf"{hive}\Software\Classes\{scheme}" for hive in ("HKCU", "HKLM"))
    until(lambda: output(["reg", "query", rf"{own}\shell\open\command"]))
    assert output(["reg", "copy", own, machines, "/s", "/f"]) is not None
    try:
        yield
    finally:
        output(["reg", "delete", machines, "/f"])


def text_once_readable(path):
    """Windows refuses to open a file in the moment when it is replaced."""
    try:
        return path.read_text()
    except PermissionError:
        return ""


def test_a_toasts_button_reaches_its_action_through_the_link_scheme_and_uninstall_removes_that(world, monkeypatch):
    from tray_sentry.system.windows import registry, toasts

    shown = []
    monkeypatch.setenv(TRIAL, "1")  # A scheme works only in the real place, so this takes a name of its own.
    monkeypatch.setattr(registry, "CLASSES", r"Software\Classes")
    monkeypatch.setattr(toasts, "show", lambda xml, tag, link: shown.append(xml) or registry.register_for_toasts(link))
    lock, icon = inbox.DAEMON.claim(), system.current().tray()
    worker = Worker(reporter := TrayReporter(icon))
    reporter.serve(worker)
    loop = threading.Thread(target=icon.run, args=[lambda icon: worker.run()], daemon=True)
    loop.start()
    try:
        until(lambda: icon.visible)
        world.session(world.elsewhere)
        buttons = ElementTree.fromstring(until(lambda: shown)[0]).iter("action")
        until(system.current().is_registered)
        with the_users_scheme_in_force("tray-sentry-trial"):
            os.startfile(next(b.get("arguments") for b in buttons if b.get("content") == "Don't warn here"))
        until(lambda: "always_ok_dirs" in text_once_readable(world.config))
        ctypes.windll.user32.SendMessageW(ctypes.c_void_p(icon._hwnd), 0x16, 1, 0)  # The user logs off.
        assert not icon._setup_thread.is_alive()
    finally:
        worker.stop()
        icon.close()
        loop.join(20)
        lock.release()
        world.cli("uninstall", "--yes")
    assert not registry.handles_scheme("tray-sentry-trial")
    assert not system.current().is_registered()


def test_a_console_program_in_place_of_pythonw_is_noticed(world):
    host = system.current()
    assert "console" in host.login_problem([sys.executable]).cause
    assert host.login_problem([host.windowless(sys.executable)]) is None


def test_files_past_260_characters_move_and_come_back(world):
    session = world.session(world.elsewhere)
    name = os.path.join("subagents", "a" * 150, "b" * 100 + ".jsonl")
    world.write(Path(long_path(str(session.with_suffix("") / name))), "x")
    world.cli("rescue", session.stem, "--yes")
    assert os.path.exists(long_path(str(world.bucket(world.home) / session.stem / name)))
    steps = json.loads(next(world.state.glob("journals/*/done.json")).read_text())["steps"]
    assert not [step for step in steps if len(step["path"]) > 247 and not step["path"].startswith("\\\\?\\")]
    world.cli("undo", "--yes")
    assert os.path.exists(long_path(str(session.with_suffix("") / name)))


def test_each_powershell_gets_the_guard_if_its_policy_allows_it(world, monkeypatch):
    policies = {"pwsh": b"RemoteSigned\r\n", "powershell": b"Restricted\r\n"}
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("tray_sentry.system.processes.output", lambda command, **_: policies.get(command[0]))
    profiles = system.current().powershell_profiles()
    setup = ("setup", "--yes", "--no-start", "--no-autostart", "--shell")
    assert "Set-ExecutionPolicy" in world.cli(*setup, code=1).stderr
    assert [path.exists() for path in profiles.values()] == [True, False]
    policies["powershell"] = b"RemoteSigned\r\n"
    world.cli(*setup)
    assert all(path.exists() for path in profiles.values())


def test_only_running_distributions_count(monkeypatch):
    def wsl(command, env):
        return "Ubuntu\r\n".encode("utf-8" if env.get("WSL_UTF8") == "1" else "utf-16-le")

    monkeypatch.setattr("tray_sentry.system.processes.output", wsl)
    host = type(system.current())()
    assert [host.is_guest_running(rf"\\wsl$\{name}") for name in ("ubuntu", "Debian")] == [True, False]


def test_git_bash_is_looked_for_where_claude_code_looks_first(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: r"D:\portable\cmd\git.exe")
    monkeypatch.setattr("os.path.isfile", bool)
    assert system.current().hook_shell()[0] == r"C:\Program Files\Git\bin\bash.exe"


def test_a_balloon_is_withdrawn_by_its_tag(monkeypatch):
    from pystray._util import win32

    texts = []
    real = win32.Shell_NotifyIcon

    def record(code, data):
        if data.uFlags & win32.NIF_INFO:
            texts.append(data.szInfo)
        return real(code, data)

    monkeypatch.setattr(win32, "Shell_NotifyIcon", record)
    monkeypatch.setitem(sys.modules, "winrt.windows.ui.notifications", None)
    icon = system.current().tray()

    def act(icon):
        icon.present(TrayState("guarding", 0, "tip", [Entry("Quit", print)]))
        icon.announce(Notice("Title", "first", tag="a"))
        icon.withdraw("b")
        icon.announce(Notice("Title", "second", tag="a"))
        icon.withdraw("a")
        icon.close()

    loop = threading.Thread(target=icon.run, args=[act], daemon=True)
    loop.start()
    loop.join(30)
    assert texts == ["first", "second", ""]


def test_a_notification_needs_no_tray_and_leaves_its_links_alone(monkeypatch):
    from tray_sentry.system.windows import registry, toasts

    shown = []

    def show(xml, tag, link_command):
        shown.append(ElementTree.fromstring(xml))
        registry.register_for_toasts(link_command)

    monkeypatch.setattr(toasts, "show", show)
    assert system.current().notify("Title", "Body")
    assert [text.text for text in shown[0].iter("text")] == ["Title", "Body"]
    assert shown[0].get("launch") is None
    assert system.current().is_registered()


def test_no_folder_is_made_for_its_owner_alone(world, monkeypatch):
    modes = set()
    real = os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: modes.add(mode) or real(path, mode))
    world.cli("setup", "--yes", "--no-start", "--no-autostart")
    inbox.DAEMON.claim().release()
    world.cli("rescue", world.session(world.elsewhere).stem, "--yes")
    assert modes == {0o777}


def test_arguments_reach_the_config_as_they_were_meant(world):
    for name in ("a", "b"):
        world.folder(f"agents/{name}")
    spaced = world.folder("My Project")
    for arguments in ([rf"{world.root}\agents\*"], [f'{spaced}"'], ["--machine", "OTHER", "~/app"]):
        assert world.run("home", "add", *arguments).returncode == 0
    assert world.json("home", "list") == [str(world.home), rf"{world.root}\agents\*", str(spaced)]
    assert json.loads(world.config.read_text())["nodes"]["OTHER"] == "~/app"
