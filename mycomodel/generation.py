"""The stream that `generate` returns."""

import asyncio
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from typing import Protocol, Self, Unpack

from mycomodel.accumulator import GenerateOutput, MessageAccumulator
from mycomodel.config import Options
from mycomodel.errors import GenerateError, MalformedResponseError
from mycomodel.messages import Message
from mycomodel.parts import GenerationEvent, GenerationFailure, TextDelta, TurnEnd

Batch = list[GenerationEvent]
"""The events of one read. Wrappers pass batches on, so that they cost nothing for each event."""

_ENDINGS = frozenset({TurnEnd, GenerationFailure})


class GenerativeModel(Protocol):
    """Anything that can answer a history: a model from `new`, a wrapper, or your own."""

    def generate(self, history: Sequence[Message], **options: Unpack[Options]) -> "Generation":
        """One attempt, which starts when the result is first read."""
        ...


class Generation:
    """The events of one attempt, to be read once. It remembers them for `output`.

    A bad history or a failed attempt does not raise: the last event is a `GenerationFailure`.
    Dropping it, leaving its `async with`, `aclose` and cancellation all end the request.
    `Generation(events)` wraps any async iterable of events, so that you can write a model.
    """

    def __init__(self, events: AsyncIterable[GenerationEvent]) -> None:
        # The generators hold the feed and not this object: with no cycle, a drop closes at once.
        if isinstance(events, Generation):
            self._feed: _Feed = events._feed
        else:
            iterator = aiter(events)
            self._feed = _Feed(_one_by_one(iterator), iterator)

    @classmethod
    def from_batches(cls, batches: AsyncIterator[Batch]) -> Self:
        """Wrap a source that gives several events at a time. No batch may be empty."""
        generation = cls.__new__(cls)
        generation._feed = _Feed(batches, batches)
        return generation

    def __aiter__(self) -> AsyncIterator[GenerationEvent]:
        return _each_event(self._feed)

    async def __anext__(self) -> GenerationEvent:
        feed = self._feed
        if feed.unread or await feed.refill():
            return feed.unread.popleft()
        raise StopAsyncIteration

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def batches(self) -> AsyncIterator[Batch]:
        """The remaining events, as many at a time as have arrived. For wrappers."""
        return _each_batch(self._feed)

    def text_deltas(self) -> AsyncIterator[str]:
        """The answer's text as it arrives. Raises the cause if the attempt fails."""
        return _each_text(self._feed)

    async def output(self) -> GenerateOutput:
        """Read the rest, and return the whole reply or raise the cause. It can be asked again."""
        feed = self._feed
        while await feed.refill():
            feed.unread.clear()
        feed.unread.clear()
        return feed.record.output()

    async def aclose(self) -> None:
        """End the request. Another task that is reading gets a failure."""
        await self._feed.close()


class Record:
    """The events of one attempt so far, folded into its output only if that is asked for."""

    def __init__(self) -> None:
        self.events: Batch = []
        self._output: GenerateOutput | None = None

    @property
    def is_complete(self) -> bool:
        return not _ENDINGS.isdisjoint(map(type, reversed(self.events)))

    def close(self) -> Batch:
        """Note that the stream was closed. Returns the failure, if that cut it short."""
        if self.is_complete:
            return []
        self.events.append(self.failure(GenerateError("the stream was closed before its end")))
        return self.events[-1:]

    def failure(self, error: GenerateError) -> GenerationFailure:
        error.partial_text = "".join(e.delta for e in self.events if isinstance(e, TextDelta))
        return GenerationFailure.of(error)

    def output(self) -> GenerateOutput:
        if self._output is None:
            reply = MessageAccumulator()
            for event in self.events:
                reply.push(event)
            self._output = reply.finish()
        return self._output


class _Feed:
    """What the ways of reading a `Generation` share."""

    def __init__(self, source: AsyncIterator[Batch], origin: object) -> None:
        self.unread: deque[GenerationEvent] = deque()
        self.record = Record()
        self._source: AsyncIterator[Batch] | None = source
        self._origin = origin  # What the source reads, and will close only if it has begun.
        self._loop: asyncio.AbstractEventLoop | None = None
        self._reader: asyncio.Task[object] | None = None
        self._reader_left: asyncio.Event | None = None  # Set up by a task that interrupts it.
        self._closer: asyncio.Task[object] | None = None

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
            batch = self._missing_end()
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
        self.record.events += batch
        self.unread += batch
        return bool(batch)

    async def close(self) -> None:
        if self._reader:
            if not self._reader_left:
                self._reader_left = asyncio.Event()
                self._reader.cancel()
            await self._reader_left.wait()
        source, self._source = self._source, None
        if source is not None:
            outermost = source if self.record.events else self._origin
            if self.record.close():
                self._closer = asyncio.current_task()
                self.unread.clear()
            await _close(outermost)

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


async def _each_event(feed: _Feed) -> AsyncIterator[GenerationEvent]:
    unread = feed.unread
    while unread or await feed.refill():
        yield unread.popleft()


async def _each_batch(feed: _Feed) -> AsyncIterator[Batch]:
    unread = feed.unread
    try:
        while unread or await feed.refill():
            batch = list(unread)
            unread.clear()
            yield batch
    finally:
        await feed.close()


async def _each_text(feed: _Feed) -> AsyncIterator[str]:
    unread = feed.unread
    while unread or await feed.refill():
        event = unread.popleft()
        if isinstance(event, TextDelta):
            yield event.delta
        else:
            event.into_result()


async def _one_by_one(iterator: AsyncIterator[GenerationEvent]) -> AsyncIterator[Batch]:
    try:
        async for event in iterator:
            yield [event]
            if isinstance(event, GenerationFailure):
                return
    except GenerateError as error:
        yield [GenerationFailure.of(error)]
    finally:
        await _close(iterator)


async def _close(iterator: object) -> None:
    if aclose := getattr(iterator, "aclose", None):
        await aclose()
