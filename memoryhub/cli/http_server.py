"""Waitress, where connections that say nothing cannot keep others out."""

import resource
import socket
import time
from typing import Any

from waitress.channel import HTTPChannel
from waitress.server import TcpWSGIServer

MOST_CONNECTIONS = 500
_FILES_PER_CONNECTION = 4  # Waitress buffers in temporary files, and the site needs some of its own.
_IDLE_SECONDS = 1  # A new connection gets this long to send its request.
_SPARE = 8  # The listener and the trigger count too, and a closed connection goes only in the next round.


class _Server(TcpWSGIServer):
    active_channels: dict[int, HTTPChannel]  # type: ignore[assignment]  # Its stubs say one channel.

    def readable(self) -> bool:
        """Asked in each round. At its limit waitress stops accepting, however idle the rest are."""
        excess = len(self.active_channels) + _SPARE - self.adj.connection_limit
        if excess > 0:
            quiet_since = time.time() - _IDLE_SECONDS
            idle = [
                channel
                for channel in self.active_channels.values()
                if not (channel.requests or channel.total_outbufs_len) and channel.last_activity < quiet_since
            ]
            # Those in the middle of a request go last.
            for channel in sorted(idle, key=lambda c: (c.request is not None, c.last_activity))[:excess]:
                channel.will_close = True
        return super().readable()


def server_for(application: Any, listener: socket.socket, **options: Any) -> TcpWSGIServer:
    return _Server(
        application,
        _sock=listener,
        bind_socket=False,
        sockinfo=(listener.family, listener.type, listener.proto, listener.getsockname()),
        sockets=[listener],
        connection_limit=_allow_files(MOST_CONNECTIONS * _FILES_PER_CONNECTION) // _FILES_PER_CONNECTION,
        asyncore_use_poll=True,  # select() fails on a descriptor over 1,023.
        **options,
    )


def _allow_files(wanted: int) -> int:
    """As many as the system allows, up to `wanted`. macOS starts a process with 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed
