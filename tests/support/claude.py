"""The real Claude Code, offline: a scratch home, an environment built from nothing, and a stand-in API on loopback."""

import json
import subprocess
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import needs
from tests.support.terminal import Terminal
from tests.support.world import until

CURRENT = "2.1.358"
OLD = "2.0.65"
SUBTASK = "Do the SUBTASK."


def program(release):
    packages = needs.TOOLS / f"claude-{release}" / "node_modules" / "@anthropic-ai"
    if not packages.exists():
        needs.missing(f"Claude Code {release}, which .ci/tools installs")
    native = sorted(packages.glob("claude-code-*/claude"))
    return [str(native[0])] if native else [needs.program("node"), str(packages / "claude-code" / "cli.js")]


def make_the_plugin_patient(world):
    """So that when a memory arrives does not depend on how busy the machine is. `plugin on` undoes it."""
    module = world.claude_dir / "skills/tray-sentry/hooks/register.js"
    before, after = module.read_text().split("const WAITS_MS = 3000;")
    module.write_text(f"{before}const WAITS_MS = 60000;{after}")


def _tool_use(name, arguments):
    block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
    return block, {"type": "input_json_delta", "partial_json": json.dumps(arguments, default=str)}


class _Api(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def _reply(self, kind, text):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            return self._reply("application/json", '{"input_tokens":1}')
        self.server.requests.append(request)
        self.server.may_answer.wait(120)
        time.sleep(self.server.seconds_to_answer)
        tokens = self.server.tokens_used.pop(0) if self.server.tokens_used else 1
        usage = {"input_tokens": tokens, "output_tokens": 1}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
        is_a_subagents = SUBTASK in json.dumps(request["messages"][0])
        calls = self.server.subagent_calls if is_a_subagents else self.server.tool_calls
        blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": "Understood."})]
        stop = "end_turn"
        if calls and request.get("tools") and (call := calls.pop(0)):
            together = call if isinstance(call, list) else [call]
            blocks = [_tool_use(*each) for each in together]
            stop = "tool_use"
        events = [("message_start", {"message": message | {"model": request.get("model"), "usage": usage}})]
        for index, (block, delta) in enumerate(blocks):
            events.append(("content_block_start", {"index": index, "content_block": block}))
            events.append(("content_block_delta", {"index": index, "delta": delta}))
            events.append(("content_block_stop", {"index": index}))
        events.append(("message_delta", {"delta": {"stop_reason": stop}, "usage": usage}))
        events.append(("message_stop", {}))
        stream = (f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n" for name, data in events)
        return self._reply("text/event-stream", "".join(stream))


class Claude:
    def __init__(self, world, seconds_to_answer=0):
        self.world, self.command, self._seconds_to_answer = world, program(CURRENT), seconds_to_answer

    def __enter__(self):
        self._api = ThreadingHTTPServer(("127.0.0.1", 0), _Api)
        self._api.seconds_to_answer = self._seconds_to_answer
        self._api.requests = self.requests = []
        self._api.may_answer = self.may_answer = threading.Event()
        """Cleared, it keeps a turn in progress."""
        self.may_answer.set()
        self._api.tool_calls = self.tool_calls = []
        """What the model answers next: a tool's name and input, a list of those, or None for the end of a turn."""
        self._api.subagent_calls = self.subagent_calls = []
        """The same for a subagent whose prompt is SUBTASK."""
        self._api.tokens_used = self.tokens_used = []
        """What the next answers count as. A large number makes Claude Code compact the conversation."""
        threading.Thread(target=self._api.serve_forever, args=[0.05], daemon=True).start()
        temp = self.world.env["TMPDIR"]
        self.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.world.user),
            "COMPUTERNAME": "BOX",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), temp),
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self._api.server_port}",
            "ANTHROPIC_API_KEY": "placeholder",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        self.trust(self.world.home, self.world.elsewhere)
        return self

    def __exit__(self, *error):
        self.may_answer.set()
        self._api.shutdown()
        self._api.server_close()

    def ask(self, folder, *arguments, prompt="hello", release=CURRENT, **env):
        """One headless turn. Returns all that reached the model."""
        self._api.requests.clear()
        command = [*program(release), *arguments, "-p", prompt]
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 120, "check": True}
        subprocess.run(command, cwd=folder, env=self.env | env, **options)
        return self.sent()

    def sent(self):
        return json.dumps(self._api.requests, ensure_ascii=False)

    def trust(self, *folders):
        """Answers the questions of a first interactive start."""
        answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["placeholder"], "rejected": []},
            "projects": {str(folder): {"hasTrustDialogAccepted": True} for folder in folders},
        }
        self.world.write(self.world.user / ".claude.json", json.dumps(answers))

    def interactive(self, folder, *arguments, **env):
        return Terminal(self.world, [*self.command, *arguments], folder, self.env | env)

    def turn(self, terminal, prompt):
        """One turn of an interactive session. Returns its last request."""
        self.requests.clear()
        terminal.enter(prompt)
        return self.answered(terminal, prompt)

    def answered(self, terminal, prompt):
        until(lambda: "Understood." in terminal.screen().partition(prompt)[2] and not self.tool_calls)
        return [request for request in self.requests if request.get("tools") and prompt in json.dumps(request)][-1]
