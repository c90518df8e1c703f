"""Keeps the end of a reply that a TLS server sends together with its goodbye.

While a consumer is behind, aiohttp holds bytes back in its parser. asyncio's TLS layer reports
the close all the same, and aiohttp then drops them.
"""

import asyncio

import aiohttp

_MOST_BYTES = 2**24  # Far above one read of the socket, and a bound for a compressed one.


class _Guard(asyncio.Protocol):
    """Stands before aiohttp's protocol, for the life of one connection."""

    def __init__(self, inner: asyncio.Protocol) -> None:
        self._inner = inner
        self.content: aiohttp.StreamReader | None = None

    def data_received(self, data: bytes) -> None:
        self._inner.data_received(data)

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        content, self.content = self.content, None
        if content and not content.exception():
            parsed, most = -1, content.total_bytes + _MOST_BYTES
            while not content.is_eof() and parsed < content.total_bytes < most:
                parsed = content.total_bytes
                self._inner.data_received(b"")  # Parses more of what was held back.
        self._inner.connection_lost(exc)


def guard(response: aiohttp.ClientResponse) -> None:
    connection = response.connection
    if not connection or not (transport := connection.transport) or connection.protocol is None:
        return
    if transport.get_extra_info("sslcontext"):
        if not isinstance(protocol := transport.get_protocol(), _Guard):
            transport.set_protocol(protocol := _Guard(connection.protocol))
        protocol.content = response.content
