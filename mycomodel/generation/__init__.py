"""The stream that `generate` returns."""

from collections.abc import AsyncIterable, AsyncIterator, Sequence
from typing import Protocol, Self, Unpack

from mycomodel.accumulator import GenerateOutput
from mycomodel.config import Options
from mycomodel.errors import GenerateError
from mycomodel.generation.feed import Demand, Feed, close_iterator
from mycomodel.generation.record import Batch as Batch
from mycomodel.messages import AssistantMessage, Message
from mycomodel.parts import GenerationEvent, GenerationFailure, TextDelta
from mycomodel.usage import TokenUsage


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
            self._feed: Feed = events._feed
        else:
            iterator = aiter(events)
            self._feed = Feed(_one_by_one(iterator), iterator, None)

    @classmethod
    def from_batches(cls, batches: AsyncIterator[Batch], demand: Demand | None = None) -> Self:
        """Wrap a source that gives several events at a time. No batch may be empty.

        A wrapper that gives a `demand` finds in it whether the whole reply is asked for.
        """
        generation = cls.__new__(cls)
        generation._feed = Feed(batches, batches, demand)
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

    @property
    def usage(self) -> TokenUsage | None:
        """The tokens that the server has reported so far, also after a failure or a cancel."""
        return self._feed.record.usage()

    def partial(self) -> AssistantMessage:
        """What has been read so far, as a message with no calls that any model can go on from."""
        return self._feed.record.partial(len(self._feed.unread))

    def batches(self, whole: bool = False) -> AsyncIterator[Batch]:
        """The remaining events, as many at a time as have arrived. For wrappers.

        With `whole`, an empty batch may come: a new attempt then replaces the parts so far.
        """
        if whole:
            self._feed.demand_whole()
        return _each_batch(self._feed)

    def text_deltas(self) -> AsyncIterator[str]:
        """The answer's text as it arrives. Raises the cause if the attempt fails."""
        return _each_text(self._feed)

    async def output(self) -> GenerateOutput:
        """Read the rest, and return the whole reply or raise the cause. It can be asked again."""
        feed = self._feed
        feed.demand_whole()
        feed.unread.clear()
        while await feed.refill():
            feed.unread.clear()
        return feed.record.output()

    async def aclose(self) -> None:
        """End the request. Another task that is reading gets a failure."""
        await self._feed.close()


async def _each_event(feed: Feed) -> AsyncIterator[GenerationEvent]:
    unread = feed.unread
    while unread or await feed.refill():
        yield unread.popleft()


async def _each_batch(feed: Feed) -> AsyncIterator[Batch]:
    unread = feed.unread
    try:
        while unread or await feed.refill():
            batch = list(unread)
            unread.clear()
            yield batch
    finally:
        await feed.close()


async def _each_text(feed: Feed) -> AsyncIterator[str]:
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
        await close_iterator(iterator)
