"""What the ways of reading one `Generation` share: its source, and the events not yet read.

                     refill                          close, from another task
    IDLE  ───────────────────────────────>  READING  ────────────────────────>  INTERRUPTING
     │ ^  <───────────────────────────────     │                                     │
     │ └─ start        a batch                 │ the source ends or raises           │ the reader
     │ close                                   v                                     │ is cancelled
     └─────────────────────────────────────> ENDED <─────────────────────────────────┘

- IDLE: `_source` is set, and `_reader` is not.
- READING: `_reader` is the task that waits for the source. A second one gets an error.
- INTERRUPTING: `_reader_left` is set too. The closer waits on it; the reader gets a failure, and
  does not see the cancellation.
- ENDED: `_source` is `None`, and the record ends in a `TurnEnd` or a failure. If a close cut the
  reply short, `_closer` is the task that did it, and any other task is given the failure once.

`unread` is always the end of the record.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator

from mycomodel.errors import MalformedResponseError
from mycomodel.generation.record import Batch, Record
from mycomodel.parts import GenerationEvent


class Demand:
    """How a generation is read. A wrapper looks at this once its own first read begins."""

    is_whole = False
    """No part is shown before the reply is complete, so a failed attempt can still be replaced."""


class Feed:
    def __init__(self, source: AsyncIterator[Batch], origin: object, demand: Demand | None) -> None:
        self.unread: deque[GenerationEvent] = deque()
        self.record = Record()
        self._demand = demand
        self._source: AsyncIterator[Batch] | None = source
        self._origin = origin  # What the source reads, and will close only if it has begun.
        self._loop: asyncio.AbstractEventLoop | None = None
        self._reader: asyncio.Task[object] | None = None
        self._reader_left: asyncio.Event | None = None  # Set up by a task that interrupts it.
        self._closer: asyncio.Task[object] | None = None

    def demand_whole(self) -> None:
        if self._demand and self._loop is None:  # Nothing has been read.
            self._demand.is_whole = True

    async def refill(self) -> bool:
        """Wait for more events. False if none will come."""
        if self._source is None:
            return self._tell_of_close()
        if self._reader:
            raise RuntimeError("another task is already reading this Generation")
        # Finding the loop takes a system call, so it is done once.
        self._loop = self._loop or asyncio.get_running_loop()
        self._reader = asyncio.current_task(self._loop)
        try:
            batch = await anext(self._source)
        except StopAsyncIteration:
            self._source = None
            if not (batch := self._missing_end()):
                return False
        except BaseException as error:
            self._source = None
            self.unread += self.record.close()  # Also for a caller that catches this and reads on.
            if not self._was_interrupted_by_close(error):
                raise
            return bool(self.unread)
        finally:
            self._reader = None
            if self._reader_left:
                self._reader_left.set()
        self.record.add(batch)
        self.unread += batch
        return True

    async def close(self) -> None:
        if self._reader:
            if not self._reader_left:
                self._reader_left = asyncio.Event()
                self._reader.cancel()
            await self._reader_left.wait()
        source, self._source = self._source, None
        if source is not None:
            outermost = source if self.record.events else self._origin
            if self.record.close(len(self.unread)):
                self._closer = asyncio.current_task()
                self.unread.clear()
            await close_iterator(outermost)

    def _was_interrupted_by_close(self, error: BaseException) -> bool:
        if not (self._reader and self._reader_left and isinstance(error, asyncio.CancelledError)):
            return False
        return self._reader.uncancel() == 0

    def _tell_of_close(self) -> bool:
        """A task that did not close the stream must not take the cut reply for a whole one."""
        closer, self._closer = self._closer, None
        if closer is None or closer is asyncio.current_task():
            return False
        self.unread += self.record.events[-1:]
        return True

    def _missing_end(self) -> Batch:
        """The failure for a source that stopped with no ending."""
        if self.record.is_complete:
            return []
        return [self.record.failure(MalformedResponseError("the stream ended before the turn did"))]


async def close_iterator(iterator: object) -> None:
    if aclose := getattr(iterator, "aclose", None):
        await aclose()
