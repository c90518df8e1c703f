"""One pool of connections for each event loop, which goes when its loop goes."""

import asyncio
import weakref
from collections.abc import AsyncGenerator
from contextvars import Context

import aiohttp

from mycomodel.transport.connector import Connector, Response
from mycomodel.transport.upload import Upload

_DAY = 86_400


class _Pool(Connector):
    """Only its loop holds it, so a loop that is dropped unclosed takes its sockets along."""

    def __init__(self) -> None:
        super().__init__()
        self._lifetime = weakref.finalize(self, lambda: None)
        self._lifetime.atexit = False
        self.session = aiohttp.ClientSession(
            connector=self,
            cookie_jar=aiohttp.DummyCookieJar(),
            request_class=Upload,
            response_class=Response,
        )
        self.keeper = self._close_at_shutdown()
        self._hold()

    @property
    def closed(self) -> bool:
        """Also while it is collected, or the session would log that nobody closed it."""
        return super().closed or not self._lifetime.alive

    def __del__(self, *_: object) -> None:
        """The transports close their own sockets."""

    def _hold(self) -> None:
        self._holder = self._loop.call_later(_DAY, self._hold, context=Context())

    async def _close_at_shutdown(self) -> AsyncGenerator[None, None]:
        """Parked at its `yield` until the loop shuts down, which finalises async generators."""
        try:
            yield
        finally:
            self._holder.cancel()
            _pools.pop(id(self._loop), None)
            await self.session.close()


# A pool holds its loop, so the loop's id is not reused while the entry lasts.
_pools: weakref.WeakValueDictionary[int, _Pool] = weakref.WeakValueDictionary()


async def shared_session(loop: asyncio.AbstractEventLoop) -> aiohttp.ClientSession:
    pool = _pools.get(id(loop))
    if pool is None:
        pool = _pools[id(loop)] = _Pool()
        await anext(pool.keeper)
    return pool.session
