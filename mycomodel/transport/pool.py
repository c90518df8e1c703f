"""One pool of connections for each event loop, which closes itself with its loop."""

import asyncio
from collections.abc import AsyncGenerator

import aiohttp

_pools: dict[asyncio.AbstractEventLoop, tuple[aiohttp.ClientSession, object]] = {}


async def shared_session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if pool := _pools.get(loop):
        return pool[0]
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
    )
    keeper = _keep(loop, session)
    _pools[loop] = (session, keeper)
    await anext(keeper)
    # A loop that was closed without finalising its generators has left its pool behind.
    for other in list(_pools):
        if other.is_closed() and (abandoned := _pools.pop(other, None)):
            await abandoned[0].close()
    return session


async def _keep(
    loop: asyncio.AbstractEventLoop, session: aiohttp.ClientSession
) -> AsyncGenerator[None, None]:
    """Parked at its `yield` until the loop shuts down, which finalises async generators."""
    try:
        yield
    finally:
        _pools.pop(loop, None)
        await session.close()
