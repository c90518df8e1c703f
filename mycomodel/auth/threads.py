"""Runs a blocking function where it holds up no event loop."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def run_in_thread(function: Callable[[], _Result], future: Future[_Result]) -> None:
    """Settle the future with the function's outcome, in a copy of the caller's context.

    The loop's executor will not do: it may be full, and its loop cannot close while a login hangs.
    """

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    context = contextvars.copy_context()
    thread = threading.Thread(target=context.run, args=[work], name="mycomodel-auth", daemon=True)
    try:
        thread.start()
    except RuntimeError as error:
        future.set_exception(error)


def call_when_done(future: Future[Any], callback: Callable[[], object]) -> None:
    """Call back on the running loop, unless it has closed by then."""
    loop = asyncio.get_running_loop()

    def schedule(_: Future[Any]) -> None:
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(callback)

    future.add_done_callback(schedule)


async def until_done(future: Future[Any]) -> None:
    """Cancelling this wait leaves the future alone."""
    done = asyncio.Event()
    call_when_done(future, done.set)
    await done.wait()
