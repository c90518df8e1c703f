"""The event loop that serves blocking calls: one for each process, on a daemon thread."""

import asyncio
import atexit
import os
import threading

_EXIT_SECONDS = 2.0

# By process id, since a forked child inherits its parent's loop but not the thread that runs it.
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def background_loop() -> asyncio.AbstractEventLoop:
    loop = _loops.get(os.getpid()) or _start()
    if asyncio._get_running_loop() is loop:
        raise RuntimeError("a blocking call cannot be made from inside another blocking call")
    return loop


def _start() -> asyncio.AbstractEventLoop:
    pid, mine = os.getpid(), asyncio.new_event_loop()
    # No lock, which a fork could leave held: of two threads that race, one closes its loop.
    if (loop := _loops.setdefault(pid, mine)) is not mine:
        mine.close()
        return loop
    stopping = asyncio.Event()
    thread = threading.Thread(target=_serve, args=(loop, stopping), name="mycomodel", daemon=True)
    thread.start()

    @atexit.register
    def stop() -> None:
        if os.getpid() == pid:
            loop.call_soon_threadsafe(stopping.set)
            thread.join(_EXIT_SECONDS)

    return loop


def _serve(loop: asyncio.AbstractEventLoop, stopping: asyncio.Event) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.run(stopping.wait())
