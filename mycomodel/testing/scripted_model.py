"""`ScriptedModel`: a model that plays a script, with no network."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Unpack

from mycomodel import errors, parts
from mycomodel.config import Options
from mycomodel.content import Image, Text, Thinking
from mycomodel.generation import Generation
from mycomodel.history import estimate_tokens, validate
from mycomodel.history.validation import blocks_of
from mycomodel.messages import Message, ToolUse, TurnEndReason
from mycomodel.protocols.failures import classify
from mycomodel.testing.fake.error_bodies import openai_error
from mycomodel.testing.fake.reply import arguments_of, halves, output_tokens, words
from mycomodel.testing.script import (
    Block,
    Commentary,
    Cut,
    HttpError,
    Player,
    RawCall,
    Refusal,
    Script,
    Stall,
    Step,
    StreamError,
    Turn,
)
from mycomodel.tools import checked_tool


@dataclass(frozen=True)
class Call:
    """One call of `ScriptedModel.generate`."""

    history: list[Message]
    options: Options

    @property
    def last_text(self) -> str:
        """The last text in the last message, which may be that of a tool result."""
        blocks = blocks_of(self.history[-1]) if self.history else ()
        return ["", *(block.text for block in blocks if isinstance(block, Text))][-1]


class ScriptedModel:
    """A `GenerativeModel` that answers from a script, as `FakeProvider` does, but in process.

    Like a real model, it fails an invalid history with `HistoryError`, and gives scripted faults
    the same errors. It has no protocol, so its turns have no `Replay`.

    Args:
        script: The answers in order, or a function from a `Call` to its answer. Without one,
            every answer is "OK".
    """

    def __init__(self, script: Script[Call] | None = None) -> None:
        self._player = Player(script)
        self.calls: list[Call] = []
        """Every call so far, with its history as it was then."""

    def push(self, *steps: Step) -> None:
        """Queue answers, to be given before the rest of the script."""
        self._player.pushed.extend(steps)

    def generate(self, history: Sequence[Message], **options: Unpack[Options]) -> Generation:
        """One attempt. It takes its step of the script when the result is first read."""
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unknown option {min(unknown)!r}")
        for tool in options.get("tools") or ():
            checked_tool(tool)
        try:
            validate(history)
        except errors.HistoryError as error:
            return Generation(_failing(error))
        call = Call(list(history), options)
        self.calls.append(call)
        return Generation(self._play(call))

    async def _play(self, call: Call) -> AsyncIterator[parts.MessagePart]:
        step = self._player.answer(call)
        if isinstance(step, HttpError):
            raise _error_for(step)
        text: list[str] = []
        try:
            for event in _events(step, call):
                if isinstance(event, Stall):
                    await asyncio.sleep(event.seconds)
                    continue
                if isinstance(event, parts.TextDelta):
                    text.append(event.delta)
                yield event
        except errors.GenerateError as error:
            error.partial_text = error.partial_text or "".join(text)
            raise


async def _failing(error: errors.GenerateError) -> AsyncIterator[parts.GenerationFailure]:
    yield parts.GenerationFailure.of(error)


def _error_for(fault: HttpError | StreamError) -> errors.GenerateError:
    body = json.dumps({"error": openai_error(fault.status, fault.message, fault.code)})
    headers = fault.all_headers() if isinstance(fault, HttpError) else {}
    return classify.from_status(fault.status, headers, body.encode())


def _events(turn: Turn, call: Call) -> Iterator[parts.MessagePart | Stall]:
    start = [parts.MessageStart("scripted", None)]  # held back until there is output
    content_index, call_index = count(), count()
    for block in turn.blocks:
        _raise_if_failure(block)
        if isinstance(block, Stall):
            yield block
        elif new := [*_parts(block, content_index, call_index)]:
            yield from start + new
            start = []
    yield from start
    yield turn.usage or parts.TokenUsage(estimate_tokens(call.history), output_tokens(turn))
    reason = turn.stop if isinstance(turn.stop, TurnEndReason) else TurnEndReason.OTHER
    if reason is TurnEndReason.END_TURN and next(call_index):
        reason = TurnEndReason.TOOL_USE
    yield parts.TurnEnd(reason, str(turn.stop))


def _raise_if_failure(block: Block) -> None:
    if isinstance(block, StreamError):
        raise _error_for(block)
    if isinstance(block, Cut):
        raise errors.NetworkError("the stream ended before the reply did", retryable=True)
    if isinstance(block, Refusal):
        raise errors.RefusalError(f"the model refused: {block.text}", partial_text=block.text)
    if isinstance(block, RawCall):
        try:
            whole = isinstance(json.loads(block.arguments or "{}"), dict | None)
        except ValueError:
            whole = False
        if not whole:
            fault = f"the arguments of {block.name!r} are not a JSON object"
            raise errors.MalformedResponseError(fault)


def _parts(
    block: Block, content_index: Iterator[int], call_index: Iterator[int]
) -> Iterator[parts.MessagePart]:
    kinds = parts.ContentKind
    if isinstance(block, ToolUse | RawCall):
        yield parts.ToolUseStart(index := next(call_index), block.name)
        yield from (parts.ToolUseDelta(index, half) for half in halves(arguments_of(block)))
    elif isinstance(block, Text | Commentary):
        yield parts.ContentStart(index := next(content_index), kinds.TEXT)
        yield from (parts.TextDelta(index, word) for word in words(block.text))
        if isinstance(block, Text):
            yield from (parts.CitationDelta(index, citation) for citation in block.citations)
    elif isinstance(block, Thinking):
        kind = kinds.REDACTED_THINKING if block.redacted else kinds.THINKING
        yield parts.ContentStart(index := next(content_index), kind)
        yield from (parts.ThinkingDelta(index, word) for word in words(block.text))
    elif isinstance(block, Image):
        yield parts.ContentStart(index := next(content_index), kinds.IMAGE)
        yield parts.ImageDelta(index, block.source)
