"""The events of one attempt so far, and what can be told from them."""

from collections.abc import Sequence

from mycomodel.accumulator import GenerateOutput, MessageAccumulator
from mycomodel.errors import GenerateError
from mycomodel.messages import AssistantMessage
from mycomodel.parts import GenerationEvent, GenerationFailure, MessageStart, TextDelta, TurnEnd
from mycomodel.usage import TokenUsage

Batch = list[GenerationEvent]
"""The events of one read. Wrappers pass batches on, so that they cost nothing for each event.

An empty one says that a new attempt replaces the parts so far. Only a reader that has asked for
the whole reply is given one.
"""

_ENDINGS = frozenset({TurnEnd, GenerationFailure})


class Record:
    """It folds the events into an output only if that is asked for."""

    def __init__(self) -> None:
        self.events: Batch = []
        self._output: GenerateOutput | None = None

    @property
    def is_complete(self) -> bool:
        return not _ENDINGS.isdisjoint(map(type, reversed(self.events)))

    def add(self, batch: Batch) -> None:
        if batch:
            self.events += batch
        else:
            self.events.clear()

    def close(self, unread: int = 0) -> Batch:
        """Note that the stream was closed. Returns the failure, if that cut it short."""
        if self.is_complete:
            return []
        del self.events[len(self.events) - unread :]
        self.events.append(self.failure(GenerateError("the stream was closed before its end")))
        return self.events[-1:]

    def failure(self, error: GenerateError) -> GenerationFailure:
        error.partial_text = "".join(e.delta for e in self.events if isinstance(e, TextDelta))
        error.usage = self.usage()
        return GenerationFailure.of(error)

    def output(self) -> GenerateOutput:
        if self._output is None:
            self._output = _accumulated(self.events).finish()
        return self._output

    def partial(self, unread: int) -> AssistantMessage:
        """The message that the events make, leaving out the last `unread`."""
        seen = self.events[: len(self.events) - unread]
        return _accumulated([e for e in seen if type(e) is not GenerationFailure]).partial()

    def usage(self) -> TokenUsage | None:
        for event in reversed(self.events):
            match event:
                case TokenUsage():
                    return event
                case GenerationFailure(cause=GenerateError(usage=TokenUsage() as usage)):
                    return usage
                case MessageStart():
                    return event.usage
        return None


def _accumulated(events: Sequence[GenerationEvent]) -> MessageAccumulator:
    reply = MessageAccumulator()
    for event in events:
        reply.push(event)
    return reply
