"""Reads a response's body, gives up on a server that stays silent, and hangs up."""

import asyncio
import math
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress

import aiohttp

from mycomodel.errors import GenerateError
from mycomodel.transport import tls_close

# A connection is reused only if its body was read to the end, which may lag the last event.
_DRAIN_SECONDS = 0.1
# On bad chunk framing aiohttp drops the connection, but does not wake a read that is waiting.
_WATCH_SECONDS = 1.0

NETWORK_FAULTS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)


def hang_up(response: aiohttp.ClientResponse) -> None:
    """End the connection now. A plain close waits for the upload, and for the server's TLS."""
    transport = response.connection and response.connection.transport
    if transport and not transport.is_closing():
        if sock := transport.get_extra_info("socket"):
            with suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)  # A forked child may hold a copy.
        transport.abort()


class Body:
    """One timer and a timestamp watch all reads: a timeout for each would cost 40% more."""

    def __init__(
        self,
        response: aiohttp.ClientResponse,
        idle_timeout: float | None,
        loop: asyncio.AbstractEventLoop,
        explain: Callable[[Exception], GenerateError],
    ) -> None:
        self.status = response.status
        self.headers: Mapping[str, str] = response.headers
        self._explain = explain
        self._response = response
        self._content = response.content
        self._idle_timeout = idle_timeout or math.inf
        self._loop = loop
        self._waiting_since: float | None = None  # None while the consumer is away.
        self._timer: asyncio.Handle | None = None
        tls_close.guard(response)

    async def read(self) -> bytes:
        """Whatever has arrived; empty at the end. Raises `GenerateError`."""
        self._waiting_since = self._loop.time()
        if self._timer is None and not self._content.is_eof():
            self._watch(self._idle_timeout)
        try:
            return await self._content.readany()
        except RuntimeError:  # How aiohttp refuses to wait on a connection that it has dropped.
            raise self._explain(aiohttp.ClientPayloadError()) from None
        except NETWORK_FAULTS as error:
            # aiohttp reports a broken connection ahead of the bytes that came before the break.
            self._content.set_exception(None)  # type: ignore[arg-type]
            rest = self._content.read_nowait()
            self._content.set_exception(error)
            if rest:
                return rest
            raise self._explain(error) from None
        finally:
            self._waiting_since = None

    async def drain(self) -> None:
        if not self._content.is_eof():
            with suppress(GenerateError, TimeoutError):
                async with asyncio.timeout(_DRAIN_SECONDS):
                    while await self.read():
                        pass

    def close(self) -> None:
        """Close the socket, unless the body's end has already returned it to the pool."""
        if self._timer:
            self._timer.cancel()
        hang_up(self._response)
        self._response.close()

    def _watch(self, seconds: float) -> None:
        self._timer = self._loop.call_later(min(seconds, _WATCH_SECONDS), self._on_timer)

    def _on_timer(self) -> None:
        # One turn later, so that what came while other work blocked the loop is read first.
        self._timer = self._loop.call_soon(self._check)

    def _check(self) -> None:
        self._timer = None
        if self._waiting_since is None or self._content.is_eof() or self._content.exception():
            return  # The next read starts a new timer.
        left = self._waiting_since + self._idle_timeout - self._loop.time()
        if not (self._response.connection and self._response.connection.transport):
            self._content.set_exception(aiohttp.ClientPayloadError())
        elif left <= 0:
            self._content.set_exception(TimeoutError())
        else:
            self._watch(left)
