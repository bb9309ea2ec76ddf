"""One session of the real PizzaPi against a mock model.

Run as a script, so that both share one isolated loopback. It reads a job as JSON on stdin: `binary`, `home`,
`agent_dirs`, `cwd`, `env` and the tool `calls` that the model makes. It prints the last request's messages.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

PATIENCE_SECONDS = 90
OFFLINE = {
    "PI_OFFLINE": "1",
    "PI_SKIP_VERSION_CHECK": "1",
    "PI_TELEMETRY": "0",
    "PIZZAPI_RELAY_URL": "off",
    "PIZZAPI_NO_RELAY": "1",
    "PIZZAPI_NO_MCP": "1",
    "PIZZAPI_WORKER_INITIAL_PROMPT": "hi",
}


class Model(HTTPServer):
    """Answers each request with the next tool call, and keeps the request that follows the last."""

    timeout = 0.1

    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), Completion)
        self.calls = calls
        self.messages = None


class Completion(BaseHTTPRequestHandler):
    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        done = sum(message["role"] == "tool" for message in messages)
        if done == len(self.server.calls):
            self.server.messages = messages
            return
        call = self.server.calls[done]
        function = {"name": call["tool"], "arguments": json.dumps(call["args"])}
        delta = {"tool_calls": [{"index": 0, "id": f"call{done}", "type": "function", "function": function}]}
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls"}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *arguments):
        pass


def point_at_mock(agent_dir, port):
    provider = {
        "baseUrl": f"http://127.0.0.1:{port}/v1",
        "api": "openai-completions",
        "apiKey": "dummy",
        "models": [{"id": "m", "contextWindow": 10_000_000, "maxTokens": 1000}],
    }
    settings = {"defaultProvider": "mock", "defaultModel": "m", "enableInstallTelemetry": False}
    agent_dir.mkdir(parents=True, exist_ok=True)
    (agent_dir / "models.json").write_text(json.dumps({"providers": {"mock": provider}}))
    (agent_dir / "settings.json").write_text(json.dumps(settings))


def capture(job):
    home = Path(job["home"])
    log = home / "pizzapi.log"
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home), "LANG": "C.UTF-8"}
    with Model(job["calls"]) as model, log.open("wb") as output:
        for agent_dir in job["agent_dirs"]:
            point_at_mock(Path(agent_dir), model.server_port)
        worker = subprocess.Popen(
            [job["binary"], "_worker"],
            cwd=job["cwd"],
            env=env | OFFLINE | job["env"],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        deadline = time.monotonic() + PATIENCE_SECONDS
        try:
            while model.messages is None and worker.poll() is None and time.monotonic() < deadline:
                model.handle_request()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()
    return model.messages or sys.exit(f"PizzaPi sent no prompt: {log.read_text(errors='replace')[-600:]}")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))  # So that the worker ends too.
    json.dump(capture(json.load(sys.stdin)), sys.stdout)
