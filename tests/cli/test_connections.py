from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from memoryhub.cli.http_server import MOST_CONNECTIONS
from tests.server import add_admin, serving


@pytest.mark.parametrize("start", ["a whole request", "half a request", "nothing"])
def test_idle_connections_keep_nobody_out(world, start):
    def health(connection):
        connection.request("GET", "/healthz")
        return connection.getresponse().read()

    def connect():
        # Waitress itself drops an idle connection only after two minutes.
        return stack.enter_context(closing(HTTPConnection(server.url.removeprefix("http://"), timeout=60)))

    add_admin(world)
    with serving(world) as server, ExitStack() as stack:
        for _ in range(MOST_CONNECTIONS + 20):
            (idle := connect()).connect()
            if start == "a whole request":
                assert health(idle) == b"ok\n"
            elif start == "half a request":
                idle.send(b"GET /healthz HTTP/1.1\r\n")
        latest = connect()
        assert health(latest) == health(latest) == b"ok\n"
