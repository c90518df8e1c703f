"""Reads a response's body, gives up on a server that stays silent, and hangs up."""

import asyncio
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import monotonic

import aiohttp

from mycomodel.errors import GenerateError
from mycomodel.transport import workarounds
from mycomodel.transport.workarounds import next_arrival, take_buffered

# A connection is reused only if its body was read to the end, which may lag the last event.
_DRAIN_SECONDS = 0.1
# How long reads that need not wait may keep the loop from its timers and other tasks.
_TURN_SECONDS = 0.004


class Body:
    """One timer and a timestamp watch all reads: a timeout for each would cost 40% more."""

    def __init__(
        self,
        response: aiohttp.ClientResponse,
        idle_timeout: float | None,
        loop: asyncio.AbstractEventLoop,
        explain: Callable[[BaseException], GenerateError],
    ) -> None:
        self.status = response.status
        self.headers: Mapping[str, str] = response.headers
        self._explain = explain
        self._response = response
        self._content = response.content
        self._idle_timeout = idle_timeout or math.inf
        self._loop = loop
        self._turn_began: float | None = None  # The first read since the last wait.
        self._waiting_since: float | None = None  # None while the consumer is away.
        self._timer: asyncio.Handle | None = None
        workarounds.make_lossless(response)
        workarounds.make_plain(self._content)

    async def read(self) -> bytes:
        """Whatever has arrived; empty at the end. Raises `GenerateError`."""
        content = self._content
        while True:
            if arrival := next_arrival(content):
                self._waiting_since = monotonic()
                if self._timer is None:
                    self._watch(self._idle_timeout)
                try:
                    await arrival
                except Exception:
                    pass  # It is raised below, after the bytes that came before it.
                finally:
                    self._waiting_since = self._turn_began = None
            elif self._turn_began is None:
                self._turn_began = monotonic()  # uvloop's own clock stands still during a turn.
            elif monotonic() - self._turn_began > _TURN_SECONDS:
                await asyncio.sleep(0)
                self._turn_began = None
            if data := take_buffered(content):
                return data
            if fault := content.exception():
                raise self._explain(fault)
            if content.is_eof():
                return b""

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
        if self._response.connection:
            workarounds.hang_up(self._response)
            self._response.close()

    def _watch(self, seconds: float) -> None:
        self._timer = self._loop.call_later(min(seconds, workarounds.WATCH_SECONDS), self._on_timer)

    def _on_timer(self) -> None:
        # One turn later, so that what came while other work blocked the loop is read first.
        self._timer = self._loop.call_soon(self._check)

    def _check(self) -> None:
        self._timer = None
        if self._waiting_since is None or self._content.is_eof() or self._content.exception():
            return  # The next read starts a new timer.
        left = self._waiting_since + self._idle_timeout - monotonic()
        if workarounds.has_lost_connection(self._response):
            self._content.set_exception(aiohttp.ClientPayloadError())
        elif left <= 0:
            self._content.set_exception(TimeoutError())
        else:
            self._watch(left)
