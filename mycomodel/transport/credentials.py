"""Fetches the credential for one attempt."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any
from weakref import WeakValueDictionary

from mycomodel.auth.signer import Signer
from mycomodel.auth.threads import call_when_done, run_in_thread, until_done
from mycomodel.config import BackendConfig
from mycomodel.errors import AuthenticationError

_locks: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, object], asyncio.Lock]
_locks = WeakValueDictionary()


async def credential_of(backend: BackendConfig) -> str | Signer | None:
    """`None` stands for the configured token."""
    if backend.auth:
        return await backend.auth.signer()
    return await _ask(backend.auth_token) if callable(backend.auth_token) else None


async def _ask(for_token: Callable[[], Any]) -> str:
    try:
        token = for_token() if _is_async(for_token) else (await _call_in_turn(for_token)).result()
        token = await token if inspect.isawaitable(token) else token
    except Exception as error:
        raise AuthenticationError(f"the auth_token function raised {error!r}") from error
    if token is None:
        raise AuthenticationError("the auth_token function returned None")
    return token  # type: ignore[no-any-return]


def _is_async(function: Callable[[], Any]) -> bool:
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


async def _call_in_turn(function: Callable[[], Any]) -> Future[Any]:
    """Run it in a thread, after this loop's earlier calls of it, and return the finished future.

    A function that caches its token then refreshes it once, and needs no lock of its own.
    """
    # A function may be unhashable, and a bound method is a new object each time it is named.
    identity = function if inspect.ismethod(function) else id(function)
    lock = _locks.setdefault((asyncio.get_running_loop(), identity), asyncio.Lock())
    await lock.acquire()
    call: Future[Any] = Future()
    call_when_done(call, lock.release)  # Not sooner, even if this caller is cancelled.
    run_in_thread(function, call)
    await until_done(call)
    return call
