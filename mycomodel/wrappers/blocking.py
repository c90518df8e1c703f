"""The same interface without `await`.

One daemon thread runs an event loop for all blocking calls, so they share its connections and
work inside another running loop. Threads are crossed once for each read, never for each event.
"""

import asyncio
import threading
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from queue import SimpleQueue
from typing import Self, Unpack

from mycomodel.accumulator import GenerateOutput
from mycomodel.config import Options
from mycomodel.generation import Generation, GenerativeModel
from mycomodel.generation.record import Batch, Record
from mycomodel.messages import AssistantMessage, Message
from mycomodel.parts import GenerationEvent, TextDelta
from mycomodel.usage import TokenUsage
from mycomodel.wrappers.background import background_loop, refuse_green_threads
from mycomodel.wrappers.wrapper import Wrapper, wrappable

_READS_AHEAD = 8
_CLOSE_SECONDS = 1.0


def blocking(model: GenerativeModel) -> "BlockingModel":
    """A model for code without `await`. It works in threads, after a fork and in Jupyter."""
    return BlockingModel(model)


class BlockingModel(Wrapper):
    """What `blocking` returns."""

    is_blocking = True

    def __init__(self, model: GenerativeModel) -> None:
        refuse_green_threads()
        self._model = wrappable(model)

    def generate(
        self, history: Sequence[Message], **options: Unpack[Options]
    ) -> "BlockingGeneration":
        """One attempt, with the history as it is now. It is sent when the result is first read."""
        return BlockingGeneration(self._model.generate(history, **options))


class BlockingGeneration:
    """A `Generation` for code without `await`.

    Dropping it, leaving its `with`, `close` and Ctrl-C all end the request.
    """

    def __init__(self, generation: Generation) -> None:
        self._unread: deque[GenerationEvent] = deque()
        self._record = Record()
        self._pump = _Pump(generation)
        self._ended = False
        self._reader: int | None = None  # The thread that last waited for events.
        self._reading = threading.Lock()
        weakref.finalize(self, self._pump.stop).atexit = False

    def __iter__(self) -> Iterator[GenerationEvent]:
        unread = self._unread
        while unread or self._refill():
            yield unread.popleft()

    def __next__(self) -> GenerationEvent:
        if self._unread or self._refill():
            return self._unread.popleft()
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def usage(self) -> TokenUsage | None:
        """The tokens that the server has reported so far, also after a failure or Ctrl-C."""
        return self._record.usage()

    def partial(self) -> AssistantMessage:
        """What has been read so far, as a message with no calls that any model can go on from."""
        return self._record.partial(len(self._unread))

    def text_deltas(self) -> Iterator[str]:
        """The answer's text as it arrives. Raises the cause if the attempt fails."""
        for event in self:
            if isinstance(event, TextDelta):
                yield event.delta
            else:
                event.into_result()

    def output(self) -> GenerateOutput:
        """Read the rest, and return the whole reply or raise the cause. It can be asked again."""
        self._unread.clear()
        while self._refill(whole=True):
            self._unread.clear()
        return self._record.output()

    def close(self) -> None:
        """End the request. Another thread that is reading gets a failure."""
        self._pump.stop()
        self._pump.join()
        if self._reader == threading.get_ident() and self._end():
            self._unread.clear()

    def _refill(self, whole: bool = False) -> bool:
        if self._ended:
            return False
        if not self._reading.acquire(blocking=False):
            raise RuntimeError("another thread is already reading this BlockingGeneration")
        try:
            self._reader = threading.get_ident()
            if (batch := self._pump.take(whole)) is not None:
                self._record.add(batch)
                self._unread += batch
                return True
            self._unread += self._end()
        except BaseException:
            self._unread += self._end()  # Also for a caller that catches Ctrl-C and reads on.
            raise
        finally:
            self._reading.release()
        return bool(self._unread)

    def _end(self) -> Batch:
        """Read no more. Returns the failure, if that cuts the reply short."""
        self._ended = True
        self._pump.stop()
        return self._record.close(len(self._unread))


class _Pump:
    """Reads a generation in the background loop, never far ahead of its consumer."""

    def __init__(self, generation: Generation) -> None:
        self._generation = generation
        self._queue: SimpleQueue[Batch | BaseException | None] = SimpleQueue()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._task: asyncio.Task[None] | None = None
        self._room = asyncio.Semaphore(2)  # Each unit is for half of the reads ahead.
        self._finished = threading.Event()
        self._taken = 0
        self._stopped = False

    def take(self, whole: bool) -> Batch | None:
        """Wait for the next batch; `None` at the end. The first read's `whole` holds for all."""
        if self._stopped:
            return None
        if self._loop is None:
            self._loop = background_loop()
            self._loop.call_soon_threadsafe(self._start, whole)
        elif self._loop is not background_loop():
            raise RuntimeError("a stream that began before a fork cannot be read after it")
        item = self._queue.get()
        if isinstance(item, BaseException):
            raise item
        if item is None:
            self._stopped = True
        self._taken += 1
        if self._taken % (_READS_AHEAD // 2) == 0:
            self._loop.call_soon_threadsafe(self._room.release)
        return item

    def stop(self) -> None:
        """Safe from any thread, and from a finaliser."""
        if not self._stopped:
            self._stopped = True
            self._queue.put(None)
            if self._loop and not self._loop.is_closed():
                self._loop.call_soon_threadsafe(self._cancel)

    def join(self) -> None:
        """After `stop`, wait until the socket is closed and the wrappers have finished."""
        if self._loop and self._loop.is_running():
            self._finished.wait(_CLOSE_SECONDS)

    def _start(self, whole: bool) -> None:
        self._task = asyncio.create_task(self._run(whole))
        self._task.add_done_callback(lambda _: self._finished.set())
        if self._stopped:
            self._task.cancel()

    def _cancel(self) -> None:
        if self._task:
            self._task.cancel()

    async def _run(self, whole: bool) -> None:
        given = 0
        try:
            async with self._generation as generation:
                async for batch in generation.batches(whole):
                    if given % (_READS_AHEAD // 2) == 0:
                        await self._room.acquire()
                    given += 1
                    self._queue.put(batch)
        except asyncio.CancelledError:
            raise
        except BaseException as error:  # Even SystemExit, which would end the loop for everyone.
            self._queue.put(error)
        finally:
            self._queue.put(None)
