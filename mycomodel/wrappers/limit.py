"""Bounds on how many requests run at once, and on how many start in a minute."""

import asyncio
import os
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import Future
from typing import Any, Unpack

from mycomodel.config import Options
from mycomodel.generation import Generation, GenerativeModel
from mycomodel.generation.feed import Demand
from mycomodel.generation.record import Batch
from mycomodel.messages import Message
from mycomodel.parts import GenerationFailure, TurnEnd
from mycomodel.wrappers.wrapper import Wrapper, wrappable

_MINUTE = 60.0


def with_limit(
    model: GenerativeModel, concurrency: int | None = None, per_minute: int | None = None
) -> GenerativeModel:
    """Make calls wait their turn, in the order of their first reads.

    A call holds its place until its last event arrives, or it is closed, cancelled or dropped.
    The limits hold across threads and event loops, but each process has its own. Put it inside
    `with_retry`, so that each attempt counts and a backoff holds no place.

    Args:
        concurrency: The most calls that run at once.
        per_minute: The most calls that start in any 60 seconds.
    """
    for name, limit in (("concurrency", concurrency), ("per_minute", per_minute)):
        if limit is not None and type(limit) is not int:
            raise TypeError(f"{name} must be an int, not {type(limit).__name__}")
        if limit is not None and limit < 1:
            raise ValueError(f"{name} must be at least 1")
    if concurrency is None and per_minute is None:
        raise ValueError("with_limit needs a concurrency, a per_minute or both")
    return _Limited(wrappable(model), concurrency, per_minute)


class _Limited(Wrapper):
    def __init__(
        self, model: GenerativeModel, concurrency: int | None, per_minute: int | None
    ) -> None:
        self._model = model
        self._concurrency = concurrency
        self._per_minute = per_minute
        self._reset()

    def generate(self, history: Sequence[Message], **options: Unpack[Options]) -> Generation:
        if self._process != os.getpid():  # A forked child's copies of open calls never end.
            self._reset()
        demand = Demand()
        return Generation.from_batches(
            self._limited(self._model.generate(history, **options), demand), demand
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _Limited, (self._model, self._concurrency, self._per_minute)

    def _reset(self) -> None:
        self._process = os.getpid()
        self._running = _Places(self._concurrency) if self._concurrency else None
        self._next_to_start = _Places(1)
        self._starts: deque[float] = deque(maxlen=self._per_minute)

    async def _limited(self, generation: Generation, demand: Demand) -> AsyncIterator[Batch]:
        place = await self._running.take() if self._running else _Place(None)
        try:
            if self._per_minute:
                await self._wait_to_start()
            async with generation:
                async for batch in generation.batches(demand.is_whole):
                    if batch and isinstance(batch[-1], TurnEnd | GenerationFailure):
                        place.free()  # Now, since the reader may never ask for more.
                    yield batch
        finally:
            place.free()

    async def _wait_to_start(self) -> None:
        place, starts = await self._next_to_start.take(), self._starts
        try:
            if len(starts) == starts.maxlen:
                await asyncio.sleep(starts[0] + _MINUTE - time.monotonic())
            starts.append(time.monotonic())
        finally:
            place.free()


class _Places:
    """A fair semaphore that any thread's event loop can wait on."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._waiting: deque[Future[None]] = deque()
        self._lock = threading.RLock()  # A place may be freed by the collector, at any line.

    async def take(self) -> "_Place":
        turn: Future[None] = Future()
        with self._lock:
            self._waiting.append(turn)
            self._hand_out()
        try:
            if not turn.done():
                await asyncio.wrap_future(turn)
        except BaseException:
            if not turn.cancel():  # Its turn came just as it gave up.
                self.give_back()
            raise
        return _Place(self)

    def give_back(self) -> None:
        with self._lock:
            self._free += 1
            self._hand_out()

    def _hand_out(self) -> None:
        while self._free and self._waiting:
            self._free -= 1
            if (turn := self._waiting.popleft()).set_running_or_notify_cancel():
                turn.set_result(None)
            else:
                self._free += 1


class _Place:
    def __init__(self, places: _Places | None) -> None:
        self._places = places

    def free(self) -> None:
        places, self._places = self._places, None
        if places:
            places.give_back()

    # A generator that is dropped after its loop has closed runs no `finally`.
    __del__ = free
