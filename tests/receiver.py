"""A webhook receiver on the loopback interface."""

import json
import queue
import threading
from contextlib import contextmanager
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Received(NamedTuple):
    headers: Message
    body: bytes

    @property
    def fields(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers = self.server.status, self.server.headers
        self.server.inbox.put(Received(self.headers, body))
        if status is None:
            self.server.closing.wait()
            return
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    """It answers with `status` and `headers`. With a status of None, it never answers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.status, self.headers = 200, {}
        self.inbox, self.closing = queue.Queue(), threading.Event()

    def taken(self):
        return [self.inbox.get() for _ in range(self.inbox.qsize())]

    def wait(self):
        return self.inbox.get(timeout=120)


@contextmanager
def receiving():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.closing.set()
            receiver.shutdown()
