"""Where aiohttp falls short. Each workaround says what would retire it.

The private attributes used here and in `connector` are listed in `test_workarounds.py`.
"""

import asyncio
import io
import math
import socket
import ssl
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from yarl import URL

from mycomodel.transport.environment import certificate_places


@contextmanager
def _no_certificates_unless_verified() -> Iterator[None]:
    """At import aiohttp loads every authority twice: once for a context that verifies nothing.

    That takes tens of milliseconds. Retire when it makes that context only if asked.
    """
    kind, importer = ssl.SSLContext, threading.get_ident()
    load = kind.set_default_verify_paths
    if load.__name__ in vars(kind):  # Another library has replaced it.
        yield
        return

    def load_if_used(context: ssl.SSLContext) -> None:
        if context.verify_mode != ssl.CERT_NONE or threading.get_ident() != importer:
            load(context)

    setattr(kind, load.__name__, load_if_used)
    try:
        yield
    finally:
        delattr(kind, load.__name__)


LOADED_PLACES = (None, None) if "aiohttp" in sys.modules else certificate_places()
"""Where aiohttp's own TLS context has its authorities from, as far as can be known."""

with _no_certificates_unless_verified():
    import aiohttp
    from aiohttp.client_proto import ResponseHandler

WATCH_SECONDS = 1.0
"""How often a waiting read asks `has_lost_connection`."""

_LARGEST_PLAIN_BODY = 2**18
_MOST_HELD_BYTES = 2**24  # Far above one read of the socket, and a bound for a compressed one.


class _SharedBytesIO(io.BytesIO):
    def getbuffer(self) -> memoryview:
        """aiohttp asks only to learn the size, and a writable view would copy the whole body."""
        return memoryview(self.getvalue())


def as_upload(body: bytes) -> bytes | io.BytesIO:
    """aiohttp writes bytes at once, and warns if they are large. It writes a file in pieces.

    Retire when it writes bytes in pieces too.
    """
    return _SharedBytesIO(body) if len(body) > _LARGEST_PLAIN_BODY else body


def connect_limit(seconds: float | None, may_queue: bool) -> aiohttp.ClientTimeout:
    """aiohttp rounds limits up, which fails on `inf`. Only `connect` covers DNS, and it also
    counts the wait for a place in a full pool, which is no fault of the server's.

    Retire when it has a limit for the look-up and the connection alone.
    """
    if may_queue:
        return aiohttp.ClientTimeout(sock_connect=seconds, ceil_threshold=math.inf)
    return aiohttp.ClientTimeout(connect=seconds, ceil_threshold=math.inf)


def take_buffered(content: aiohttp.StreamReader) -> bytes:
    """The bytes that have arrived, also those before a broken connection.

    `readany` would report the break first, and it runs the parser again for each HTTP chunk.
    Retire when it does neither.
    """
    if content is aiohttp.EMPTY_PAYLOAD or not (buffer := content._buffer):
        return b""
    data = b"".join(buffer)
    buffer.clear()
    content._size = 0
    if chunk_ends := content._http_chunk_splits:
        chunk_ends.clear()
    # After the body's end, the connection may be serving another request.
    if content._protocol._reading_paused and not content._eof:
        content._protocol.resume_reading()
    return data


class _PlainStream(aiohttp.StreamReader):
    __slots__ = ()
    # A built-in that does nothing, since even an empty method costs a Python call for each event.
    begin_http_chunk_receiving = end_http_chunk_receiving = tuple  # type: ignore[assignment]

    def feed_data(self, data: bytes, size: int = 0) -> bool:
        self._buffer.append(data)
        self._size += len(data)
        if waiter := self._waiter:
            self._waiter = None
            if not waiter.cancelled():
                waiter.set_result(None)
        if self._size > self._high_water:
            self._protocol.pause_reading()
        return False


def make_plain(content: aiohttp.StreamReader | None) -> None:
    """Keep no totals and no ends of HTTP chunks, which are an eighth of the cost of a token.

    Retire when aiohttp keeps them only for a caller that asks.
    """
    if type(content) is aiohttp.StreamReader:
        content.__class__ = _PlainStream


def next_arrival(content: aiohttp.StreamReader) -> asyncio.Future[None] | None:
    """Done at the next bytes, the body's end or an error; `None` if one of them has come.

    Retire with `take_buffered`.
    """
    if content is aiohttp.EMPTY_PAYLOAD or content._buffer or content._eof or content._exception:
        return None
    waiter = content._waiter = asyncio.Future(loop=content._loop)
    return waiter


def has_lost_connection(response: aiohttp.ClientResponse) -> bool:
    """On bad chunk framing aiohttp drops the connection, but does not wake a waiting read.

    Retire when it sets the error on the body.
    """
    return not (response.connection and response.connection.transport)


def hang_up(response: aiohttp.ClientResponse) -> None:
    """End the connection now. A plain close waits for the upload, and for the server's TLS.

    Retire when `ClientResponse` can abort.
    """
    transport = response.connection and response.connection.transport
    if transport and not transport.is_closing():
        if borrowed := transport.get_extra_info("socket"):
            # A forked child may hold a copy. uvloop's stand-in for a socket has no `shutdown`.
            with suppress(OSError), borrowed.dup() as sock:
                sock.shutdown(socket.SHUT_RDWR)
        transport.abort()


def drop_idle_connections(session: aiohttp.ClientSession, url: URL) -> None:
    """What killed one kept connection, such as a restart or a NAT, has killed its neighbours.

    aiohttp would hand them out one by one. Retire when a connector can be told to drop them.
    """
    idle = session.connector._conns if session.connector else {}
    for key in [key for key in idle if (key.host, key.port) == (url.raw_host, url.port)]:
        for protocol, _ in idle.pop(key):
            protocol.abort()


class LosslessHandler(ResponseHandler):
    """Keeps the end of a reply that comes together with the server's TLS close_notify.

    While a consumer is behind, aiohttp holds bytes back in its parser. Every TLS layer reports the
    close all the same, and aiohttp then drops them. Retire when it parses them first.
    """

    def connection_lost(self, exc: BaseException | None) -> None:
        if (content := self._payload) and not content.is_eof() and not content.exception():
            parsed, most = -1, content._size + _MOST_HELD_BYTES
            while not content.is_eof() and parsed < content._size < most:
                parsed = content._size
                self.data_received(b"")
        super().connection_lost(exc)


def make_lossless(response: aiohttp.ClientResponse) -> None:
    """For a connection that a caller's session made. Retire with `LosslessHandler`."""
    handler = response.connection and response.connection.protocol
    if type(handler) is ResponseHandler:
        handler.__class__ = LosslessHandler
