"""Reads a response's body, and gives up on a server that stays silent."""

import asyncio
from contextlib import suppress

import aiohttp

# A connection is reused only if its body was read to the end, which may lag the last event.
_DRAIN_SECONDS = 0.1


class Body:
    """One timer and a timestamp watch all reads: a timeout for each would cost 40% more."""

    def __init__(self, response: aiohttp.ClientResponse, idle_timeout: float | None) -> None:
        self._response = response
        self._content = response.content
        self._idle_timeout = idle_timeout
        self._loop = asyncio.get_running_loop()
        self._waiting_since: float | None = None  # None while the consumer is away.
        self._timer: asyncio.TimerHandle | None = None

    async def read(self) -> bytes:
        """Whatever has arrived; empty at the end. Raises `TimeoutError` after a silence."""
        self._waiting_since = self._loop.time()
        if self._timer is None and self._idle_timeout and not self._content.is_eof():
            self._timer = self._loop.call_later(self._idle_timeout, self._check_idle)
        try:
            return await self._content.readany()
        except aiohttp.ClientError as error:
            # aiohttp reports a broken connection ahead of the bytes that came before the break.
            self._content.set_exception(None)  # type: ignore[arg-type]
            rest = self._content.read_nowait()
            self._content.set_exception(error)
            if rest:
                return rest
            raise
        finally:
            self._waiting_since = None

    async def drain(self) -> None:
        if not self._content.is_eof():
            with suppress(TimeoutError, aiohttp.ClientError):
                async with asyncio.timeout(_DRAIN_SECONDS):
                    while await self._content.readany():
                        pass

    def close(self) -> None:
        """Close the socket, unless the body's end has already returned it to the pool."""
        if self._timer:
            self._timer.cancel()
        self._response.close()

    def _check_idle(self) -> None:
        assert self._idle_timeout
        self._timer = None
        if self._waiting_since is None:
            return  # The next read starts a new timer.
        left = self._waiting_since + self._idle_timeout - self._loop.time()
        if left > 0:
            self._timer = self._loop.call_later(left, self._check_idle)
        else:
            self._content.set_exception(TimeoutError())
