"""The real Claude Code as the Desktop app and editors run it: through `stream-json`."""

import json
import queue
import subprocess
import threading

FLAGS = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")


class App:
    def __init__(self, claude, folder, *arguments, entrypoint="claude-desktop"):
        self.claude = claude
        self.events = []
        self._results = queue.Queue()
        env = claude.env | {"CLAUDE_CODE_ENTRYPOINT": entrypoint}
        self._process = claude.world.spawn(
            ["env", "-i", *(f"{name}={value}" for name, value in env.items()), *claude.command, *FLAGS, *arguments],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self._process.stdout:
            event = json.loads(line)
            self.events.append(event)
            if event["type"] == "result":
                self._results.put(event)

    def send(self, text):
        """A prompt or a command. Returns the result that ends it."""
        message = {"type": "user", "message": {"role": "user", "content": text}}
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        self._process.stdin.flush()
        result = self._results.get(timeout=120)
        self.id = result["session_id"]
        return result

    def turn(self, prompt, *tool_calls):
        """Returns its last request."""
        self.claude.requests.clear()
        self.claude.tool_calls[:] = tool_calls
        self.send(prompt)
        return self.claude.requests[-1]

    def shown(self):
        return json.dumps(self.events, ensure_ascii=False)

    def close(self):
        self._process.stdin.close()
        self._process.wait(60)
        self._reader.join()
