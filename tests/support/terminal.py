"""A program on a real terminal, through a private tmux server."""

import subprocess
import time
import uuid

from tests.support.needs import program
from tests.support.world import until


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
        try:
            return until(lambda: text in (screen := self.screen()) and screen)
        except AssertionError:
            lines = filter(None, map(str.rstrip, self.screen().splitlines()))
            raise AssertionError("\n".join([f"{text!r} never appeared in:", *lines])) from None

    def type(self, text):
        self._call("send-keys", "-l", "--", text.replace(";", "\\;") if text.endswith(";") else text)

    def enter(self, text=""):
        if text:
            self.type(text)
            time.sleep(0.3)  # Claude Code takes an Enter that comes with the text for part of a paste.
        self.press("Enter")

    def press(self, *keys):
        """All in one write. Claude Code forgets the first key of a chord if the second comes late."""
        self._call("send-keys", *keys)
