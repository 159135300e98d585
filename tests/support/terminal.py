"""A program on a real terminal, through a private tmux server."""

import subprocess
import time
import uuid

from tests.support.needs import program
from tests.support.world import until

_RECOGNISED_BY = 12


class Terminal:
    def __init__(self, world, command, folder=None, env=None):
        self._world = world
        socket = world.root / f"t/{uuid.uuid4().hex[:4]}"
        self._tmux = [program("tmux"), "-u", "-f", "/dev/null", "-S", str(socket)]
        world.spawn([*self._tmux, "-D"], stdout=subprocess.DEVNULL)
        until(socket.exists)
        variables = [f"{name}={value}" for name, value in ({"TERM": "xterm-256color"} | (env or world.env)).items()]
        staying = ["/bin/sh", "-c", 'cd "$1" && shift && "$@"; echo "exited with $?"; exec sleep 600', "sh"]
        self._call(
            "new", "-d", "-x", "250", "-y", "50", *staying, folder or world.root, "env", "-i", *variables, *command
        )

    def _call(self, *arguments):
        command = [*self._tmux, *map(str, arguments)]
        return subprocess.run(command, env=self._world.env, capture_output=True, text=True, check=True).stdout

    def screen(self):
        return self._call("capture-pane", "-p", "-J")

    def foreground(self):
        """The name that tmux gives the window."""
        return self._call("display-message", "-p", "#{pane_current_command}").strip()

    def expect(self, text):
        return self._wait(lambda: text in (screen := self.screen()) and screen, f"{text!r} never appeared")

    def _wait(self, condition, failure):
        try:
            return until(condition)
        except AssertionError:
            lines = filter(None, map(str.rstrip, self.screen().splitlines()))
            raise AssertionError("\n".join([f"{failure} in:", *lines])) from None

    def type(self, text):
        self._call("send-keys", "-l", "--", text.replace(";", "\\;") if text.endswith(";") else text)

    def enter(self, text=""):
        if text:
            self._type_and_see(text)
        self.press("Enter")

    def _type_and_see(self, text):
        """Claude Code takes an Enter that it reads together with the text for part of a paste."""
        beginning = text.removeprefix("!").strip()[:_RECOGNISED_BY]  # Claude Code shows "!" as its prompt.
        before = self._lines_with(beginning)
        self.type(text)
        time.sleep(0.3)  # For its suggestions, and in case a line that scrolls is taken for the echo.
        self._wait(lambda: self._lines_with(beginning) - before, f"{text!r} was never echoed")

    def _lines_with(self, text):
        return {(row, line.rstrip()) for row, line in enumerate(self.screen().splitlines()) if text in line}

    def press(self, *keys):
        """All in one write. Claude Code forgets the first key of a chord if the second comes late."""
        self._call("send-keys", *keys)
