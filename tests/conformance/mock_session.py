"""One session of a terminal agent against a mock model.

Run as a script, so that both share one isolated loopback. It reads a job as JSON on stdin, and prints the
outcome as JSON. `session` in terminal_agents.py describes both.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATIENCE_SECONDS = 120


class Model(ThreadingHTTPServer):
    def __init__(self, job):
        super().__init__(("127.0.0.1", 0), Request)
        self.job = job
        self.bodies = []
        self.finished = threading.Event()

    def handle_error(self, request, client_address):
        if not self.finished.is_set():  # After that, the agent is ended in the middle of its requests.
            super().handle_error(request, client_address)


class Request(BaseHTTPRequestHandler):
    def do_POST(self):
        job, bodies = self.server.job, self.server.bodies
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not re.search(job["endpoint"], self.path):
            self.send_error(404)
            return
        bodies.append(json.loads(data))
        if job["until"] and job["until"].encode() in data:
            self.server.finished.set()
        reply = job["replies"][min(len(bodies), len(job["replies"])) - 1].encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass


def capture(job):
    with Model(job) as model, tempfile.TemporaryFile() as log:
        url = f"http://127.0.0.1:{model.server_port}"
        threading.Thread(target=model.serve_forever, daemon=True).start()
        agent = subprocess.Popen(
            [part.replace("@URL@", url) for part in job["command"]],
            cwd=job["cwd"],
            env={name: value.replace("@URL@", url) for name, value in job["env"].items()},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        threading.Thread(target=lambda: (agent.wait(), model.finished.set()), daemon=True).start()
        try:
            stalled = not model.finished.wait(PATIENCE_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(agent.pid, signal.SIGKILL)
            agent.wait()
        log.seek(0)
        return {"bodies": model.bodies, "output": log.read().decode(errors="replace"), "stalled": stalled}


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))  # So that the agent ends too.
    json.dump(capture(json.load(sys.stdin)), sys.stdout)
