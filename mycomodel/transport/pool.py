"""One pool of connections for each event loop, which closes itself with its loop.

A request is never sent twice, so it must not be given a connection that is already dead.
"""

import asyncio
from collections.abc import AsyncGenerator

import aiohttp
from aiohttp.connector import Connection

from mycomodel.transport.body import hang_up

_RESTED_SECONDS = 0.25


class _Response(aiohttp.ClientResponse):
    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        protocol = connection.protocol
        await super().start(connection)
        # llama.cpp offers to keep the connection, and closes it just after a stream's last byte.
        if protocol is not None and self.headers.get("Server") == "llama.cpp":
            if self.connection:
                protocol.force_close()
            else:
                protocol.close()  # The whole body came with the headers.
        return self

    def close(self) -> None:
        hang_up(self)  # Also when aiohttp closes it for us, before the headers have come.
        super().close()


class _Pool:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=_Response,
        )
        self.last_used = loop.time()
        self.keeper = _keep(loop, self.session)


_pools: dict[asyncio.AbstractEventLoop, _Pool] = {}


async def shared_session(loop: asyncio.AbstractEventLoop) -> aiohttp.ClientSession:
    pool = _pools.get(loop) or await _open(loop)
    if loop.time() - pool.last_used > _RESTED_SECONDS:
        # If a slow tool held up the loop, it has yet to see which connections the server closed.
        await asyncio.sleep(0.001)
    pool.last_used = loop.time()
    return pool.session


async def _open(loop: asyncio.AbstractEventLoop) -> _Pool:
    pool = _pools[loop] = _Pool(loop)
    await anext(pool.keeper)
    # A loop that was closed without finalising its generators has left its pool behind.
    for other in list(_pools):
        if other.is_closed() and (abandoned := _pools.pop(other, None)):
            await abandoned.session.close()
    return pool


async def _keep(
    loop: asyncio.AbstractEventLoop, session: aiohttp.ClientSession
) -> AsyncGenerator[None, None]:
    """Parked at its `yield` until the loop shuts down, which finalises async generators."""
    try:
        yield
    finally:
        _pools.pop(loop, None)
        await session.close()
