"""Puts a protocol, with or without TLS, on a connected socket, through aiofastnet.

Its transports take a fraction of the memory and CPU of asyncio's own, and need no change to the
loop. Each workaround for it says what would retire it.
"""

import asyncio
import math
import socket
import ssl
import sys
from contextlib import suppress
from typing import Any

try:
    import aiofastnet
except ImportError:
    # It refuses to load where `_ssl` is a shared library that hides a static OpenSSL, and the
    # loop's own transports serve. Retire when it uses its fallback TLS engine there.
    aiofastnet = None  # type: ignore[assignment]

_TLS_BUFFER_BYTES = 4 * (2**14 + 64)  # Four records, for each direction of each connection.


class NoTlsError(OSError):
    """The server spoke before the handshake."""


async def attach(
    sock: socket.socket, protocol: asyncio.Protocol, context: ssl.SSLContext | None, host: str
) -> asyncio.Transport:
    """TLS is a layer of its own, so that the socket's last bytes can still be fed to it."""
    loop, before = asyncio.get_running_loop(), _BeforeTls()
    first = before if context else protocol
    plain: asyncio.Transport
    if aiofastnet:
        plain, _ = await aiofastnet.create_connection(loop, lambda: first, sock=sock)
    else:
        plain, _ = await loop.create_connection(lambda: first, sock=sock)
    if before.has_heard:
        plain.abort()
        raise NoTlsError
    if context:
        return await start_tls(plain, protocol, context, host)
    _add_last_read(plain)
    return plain


async def start_tls(
    lower: asyncio.Transport, protocol: asyncio.Protocol, context: ssl.SSLContext, host: str
) -> asyncio.Transport:
    """Shake hands on a socket's transport, or in a proxy's tunnel. The caller limits the time."""
    loop = asyncio.get_running_loop()
    settings: dict[str, Any] = {"server_hostname": host, "ssl_handshake_timeout": math.inf}
    transport: Any
    try:
        if lower.is_closing():
            raise ConnectionResetError("closed before the TLS handshake")
        if aiofastnet:
            _honour_custom_verification(context)
            for name in ("ssl_incoming_bio_size", "ssl_outgoing_bio_size"):
                settings[name] = _TLS_BUFFER_BYTES
            transport = await aiofastnet.start_tls(loop, lower, protocol, context, **settings)
            transport = _PausedBelow(transport, lower)
        else:
            transport = await loop.start_tls(lower, protocol, context, **settings)
    except BaseException:
        lower.abort()
        raise
    protocol.connection_made(transport)
    _add_last_read(lower)
    return transport  # type: ignore[no-any-return]


def _honour_custom_verification(context: ssl.SSLContext) -> None:
    """aiofastnet calls OpenSSL directly, past the checks of a subclass such as truststore's.

    Retire when it chooses its fallback TLS engine for such a context by itself.
    """
    if context.wrap_bio.__module__ != "ssl":
        context._aiofastnet_force_fallback_ssl = True  # type: ignore[attr-defined]


def _add_last_read(transport: asyncio.Transport) -> None:
    # Windows discards what is unread at a reset.
    is_on_socket = not isinstance(transport, _PausedBelow)
    if aiofastnet and is_on_socket and sys.platform != "win32" and not transport.is_closing():
        transport.set_protocol(_LastRead(transport))


class _BeforeTls(asyncio.Protocol):
    """Holds a socket until the handshake, which a TLS server waits for in silence."""

    has_heard = False

    def data_received(self, data: bytes) -> None:
        self.has_heard = True


class _PausedBelow:
    """A TLS transport whose reading is paused at the socket, and never in the TLS layer.

    aiofastnet's fallback TLS engine, which uv's Python gets for its built-in OpenSSL, raises
    `NotImplementedError` when it resumes, and the reply stalls. Retire when it can resume.
    """

    def __init__(self, transport: asyncio.Transport, lower: asyncio.Transport) -> None:
        self._inner = transport
        self.pause_reading = lower.pause_reading
        self.resume_reading = lower.resume_reading

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, method := getattr(self._inner, name))
        return method


class _LastRead(asyncio.BaseProtocol):
    """Stands before a socket's protocol, and gives it what is unread when a write fails.

    A server that refuses a large upload closes, and the transport gives up with the 413 or 401
    still in the socket. Retire when aiofastnet reads before it reports a failed write.
    """

    _PASSED_ON = ("data_received", "get_buffer", "buffer_updated", "eof_received")

    def __init__(self, transport: asyncio.Transport) -> None:
        self._inner: Any = transport.get_protocol()
        self._socket = transport.get_extra_info("socket")
        for name in (*self._PASSED_ON, "pause_writing", "resume_writing"):
            setattr(self, name, getattr(self._inner, name, None))  # A read costs no further call.

    def is_buffered_protocol(self) -> bool:
        return isinstance(self._inner, asyncio.BufferedProtocol)

    def connection_lost(self, exc: Exception | None) -> None:
        inner = self._inner
        if isinstance(exc, ConnectionError):
            with suppress(OSError), self._socket.dup() as sock:
                if self.is_buffered_protocol():
                    inner.buffer_updated(sock.recv_into(inner.get_buffer(-1)))
                else:
                    inner.data_received(sock.recv(2**16))
        inner.connection_lost(exc)
