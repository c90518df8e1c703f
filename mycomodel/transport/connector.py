"""Makes connections on the transports of `sockets`, and decides how long each may be kept.

aiohttp has no public way to choose a transport, so this overrides private methods.
"""

import asyncio
import math
import re
import select
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from ssl import CertificateError
from time import monotonic
from typing import Any

import aiohappyeyeballs
import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.client_reqrep import ConnectionKey
from aiohttp.connector import Connection

from mycomodel.transport import sockets, workarounds

_KEEP_SECONDS = 90.0
_READ_BYTES = 2**16
# Probes keep a NAT from forgetting a connection while a model reasons in silence.
_TCP_KEEP_ALIVE = {
    "TCP_KEEPIDLE": 30,
    "TCP_KEEPALIVE": 30,  # The same on macOS.
    "TCP_KEEPINTVL": 15,
    "TCP_KEEPCNT": 9,
}


class _Handler(workarounds.LosslessHandler, asyncio.BufferedProtocol):
    """One connection. It reads into its pool's buffer, or else each read would allocate 256 KB."""

    def __init__(self, loop: asyncio.AbstractEventLoop, buffer: memoryview) -> None:
        super().__init__(loop)
        self.keep_seconds = _KEEP_SECONDS
        self.keep_until = math.inf
        self._read_buffer = buffer

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._readable = _readable_check(transport.get_extra_info("socket").fileno())

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._read_buffer

    def buffer_updated(self, nbytes: int) -> None:
        data = self._read_buffer[:nbytes].tobytes()
        if self._waiter:  # For a response's head. Its body gets a plain stream from the start.
            head, blank_line, data = data.partition(b"\r\n\r\n")
            self.data_received(head + blank_line)
            workarounds.make_plain(self._payload)
        if data:
            self.data_received(data)

    def is_connected(self) -> bool:
        """Asked before reuse. A request is never sent twice, so it must not get a dead one."""
        if not self.transport or self.transport.is_closing() or monotonic() > self.keep_until:
            return False
        # If a slow tool held up the loop, it has yet to see that the server closed.
        return not self._readable()

    def close(self) -> None:
        """Without waiting for the server to take the rest of an upload, or to end its TLS."""
        self.abort()


class Response(aiohttp.ClientResponse):
    """Tells its connection how long the server will keep it."""

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        handler = connection.protocol
        await super().start(connection)
        if isinstance(handler, _Handler):
            handler.keep_seconds = self._keep_seconds()
            if not self.connection:  # The whole body came with the headers.
                handler.keep_until = monotonic() + handler.keep_seconds
        return self

    def close(self) -> None:
        workarounds.hang_up(self)  # Also when aiohttp closes it, before the headers have come.
        super().close()

    def _keep_seconds(self) -> float:
        # llama.cpp offers to keep the connection, and closes it just after a stream's last byte.
        if self.headers.get("Server") == "llama.cpp":
            return -math.inf
        offer = self.headers.get("Keep-Alive")
        if offer and (found := re.search(r"(?i)\btimeout\s*=\s*\"?(\d+)", offer)):
            seconds = float(found[1])
            # The server's clock starts before ours, and the next request takes time to reach it.
            return min(max(seconds - 1, seconds / 2), _KEEP_SECONDS) or -math.inf
        return _KEEP_SECONDS


class Connector(aiohttp.TCPConnector):
    def __init__(self) -> None:
        super().__init__(limit=0, keepalive_timeout=_KEEP_SECONDS)
        self._new_handler = partial(_Handler, self._loop, memoryview(bytearray(_READ_BYTES)))

    def _release(self, key: ConnectionKey, protocol: Any, *, should_close: bool = False) -> None:
        protocol.keep_until = monotonic() + protocol.keep_seconds
        # A server that answered before it had read the request may never read the rest.
        has_unsent = bool(protocol.transport and protocol.transport.get_write_buffer_size())
        super()._release(key, protocol, should_close=should_close or has_unsent)

    async def _wrap_create_connection(
        self, *_: Any, addr_infos: list[Any], req: aiohttp.ClientRequest, **settings: Any
    ) -> tuple[asyncio.Transport, ResponseHandler]:
        """Connect to a server or a proxy."""
        with _as_connector_error(req):
            sock = await aiohappyeyeballs.start_connection(
                addr_infos, happy_eyeballs_delay=0.25, socket_factory=_keep_alive_socket
            )
            handler, host = self._new_handler(), settings["server_hostname"]
            return await sockets.attach(sock, handler, settings["ssl"], host), handler

    async def _start_tls_connection(
        self, underlying_transport: Any, req: aiohttp.ClientRequest, *_: Any, **__: Any
    ) -> tuple[asyncio.BaseTransport, ResponseHandler]:
        """Start TLS in a proxy's tunnel."""
        handler = self._new_handler()
        context: Any = self._get_ssl_context(req)
        with _as_connector_error(req):
            host = req.host.rstrip(".")
            return await sockets.start_tls(underlying_transport, handler, context, host), handler


def _readable_check(descriptor: int) -> Callable[[], object]:
    """A function whose result is true if the socket has something to read."""
    if not hasattr(select, "poll"):  # Windows, whose `select` takes descriptors above 1023.
        return lambda: select.select([descriptor], [], [], 0)[0]
    poller = select.poll()
    poller.register(descriptor, select.POLLIN)
    return partial(poller.poll, 0)


def _keep_alive_socket(address: aiohappyeyeballs.AddrInfoType) -> socket.socket:
    sock = socket.socket(*address[:3])
    with suppress(OSError):  # Some systems name an option and then refuse it.
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _TCP_KEEP_ALIVE.items():
            if option := getattr(socket, name, None):
                sock.setsockopt(socket.IPPROTO_TCP, option, value)
    return sock


@contextmanager
def _as_connector_error(request: aiohttp.ClientRequest) -> Iterator[None]:
    """The errors of aiohttp's own connector, which a caller's session raises too."""
    try:
        yield
    except CertificateError as error:
        raise aiohttp.ClientConnectorCertificateError(request.connection_key, error) from None
    except OSError as error:
        raise aiohttp.ClientConnectorError(request.connection_key, error) from None
