"""Other programs' files keep their encoding, their byte order and every byte that is not ours."""

import pytest

from tray_sentry.claude import settings_mistakes
from tray_sentry.integrations import shell
from tray_sentry.system.windows.terminals import WindowsTerminal

UNICODE = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
FORMS = [("", "cp1252"), *((mark, encoding) for encoding in UNICODE for mark in ("", "\ufeff"))]
pytestmark = pytest.mark.parametrize(("mark", "encoding"), FORMS)


def test_claude_codes_settings(world, mark, encoding):
    world.write(world.settings, f'{mark}{{"a": "é"}}'.encode(encoding))
    world.cli("hook", "on", code=None)
    text = world.settings.read_bytes().decode(encoding)
    assert text.startswith(f'{mark}{{"a": "é",')
    assert "tray_sentry_hook" in text
    world.write(world.settings, f"{text}\n".encode(encoding))
    world.cli("uninstall", "--yes")
    assert world.settings.read_bytes() == f'{mark}{{"a": "é"}}\n'.encode(encoding)


def test_corrected_settings(mark, encoding):
    mistake = settings_mistakes.find(f'{mark}{{"a": "é",}}'.encode(encoding))
    assert mistake.corrected == f'{mark}{{"a": "é"}}'.encode(encoding)
    assert settings_mistakes.find(mistake.corrected) is None


def test_a_powershell_profile(world, mark, encoding):
    profile = world.write(shell.profile_of("powershell"), f"{mark}# é\r\n".encode(encoding))
    shell.install("powershell")
    assert shell.is_current("powershell")
    text = profile.read_bytes().decode(encoding)
    assert text.startswith(f"{mark}# é\r\n# >>> tray-sentry >>>\r\n")
    world.write(profile, f"{text}# ü\r\n".encode(encoding))
    shell.remove()
    assert profile.read_bytes() == f"{mark}# é\r\n# ü\r\n".encode(encoding)


def test_windows_terminals_settings(world, mark, encoding):
    terminal = WindowsTerminal("Windows Terminal", world.root / "settings.json")
    before = f'{mark}{{"a": "é", "profiles": {{"defaults": {{}}}}}}'.encode(encoding)
    after = terminal.put(before, "D:\\Zoë")
    assert terminal.get(after) == "D:\\Zoë"
    assert terminal.put(after, None) == before
