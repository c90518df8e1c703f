"""The event loop that serves blocking calls: one for each process, on a daemon thread."""

import asyncio
import atexit
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, TypeVar, TypeVarTuple

_Args = TypeVarTuple("_Args")
_Result = TypeVar("_Result")

_EXIT_SECONDS = 2.0


class _DaemonThreads(Executor):
    """The usual executor refuses to look up a host once the main thread has ended."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        def work() -> None:
            try:
                future.set_result(function(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()
        threading.Thread(target=work, daemon=True).start()
        return future


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        super().__init__()
        self.stopping = asyncio.Event()
        self.thread = threading.Thread(target=self._serve, name="mycomodel", daemon=True)

    def run_in_executor(
        self, executor: Executor | None, func: Callable[[*_Args], _Result], *args: *_Args
    ) -> asyncio.Future[_Result]:
        return super().run_in_executor(executor or _DaemonThreads(), func, *args)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self) as runner:
            runner.run(self.stopping.wait())


# By process id, since a forked child inherits its parent's loop but not the thread that runs it.
_loops: dict[int, _Loop] = {}


def background_loop() -> asyncio.AbstractEventLoop:
    loop = _loops.get(os.getpid()) or _start()
    if threading.current_thread() is loop.thread:
        raise RuntimeError("a blocking call cannot be made from inside another blocking call")
    return loop


def refuse_green_threads() -> None:
    """There the loop would count as running in every greenlet, and break other code."""
    monkey = sys.modules.get("gevent.monkey")
    if monkey and any(map(monkey.is_module_patched, ("threading", "socket", "select"))):
        raise RuntimeError(
            "blocking cannot run under gevent's monkey patching; use real threads, or"
            " mycomodel.Codec with an HTTP client that gevent supports"
        )


def _start() -> _Loop:
    refuse_green_threads()
    mine = _Loop()
    mine.thread.start()
    # No lock, which a fork could leave held: of two threads that race, one stops its loop.
    if (loop := _loops.setdefault(os.getpid(), mine)) is not mine:
        mine.call_soon_threadsafe(mine.stopping.set)
    return loop


@atexit.register
def _stop() -> None:
    # The loop is forgotten, so that an exit handler that runs later can start another.
    if loop := _loops.pop(os.getpid(), None):
        loop.call_soon_threadsafe(loop.stopping.set)
        loop.thread.join(_EXIT_SECONDS)
