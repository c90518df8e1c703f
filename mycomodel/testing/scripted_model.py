"""`ScriptedModel`: a model that plays a script, with no network.

Its options and endings go through the checks that every protocol uses, so it cannot disagree with
a real model about them.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Unpack

from mycomodel.config import ModelSpec, Options, Protocol, ThinkingMode
from mycomodel.config.options import snapshot_options
from mycomodel.content import Image, Text, Thinking
from mycomodel.errors import GenerateError
from mycomodel.generation import Batch, Generation
from mycomodel.history import estimate_tokens, validate
from mycomodel.history.validation import blocks_of
from mycomodel.messages import Message, ToolUse, TurnEndReason
from mycomodel.parts import ContentKind, GenerationFailure
from mycomodel.protocols.decoding.expectations import expectations_of
from mycomodel.protocols.decoding.reader import Reader, ReplyContext
from mycomodel.protocols.decoding.stop_reasons import COMMON_STOP_REASONS
from mycomodel.protocols.encoding.options import RequestRules, ResolvedOptions, resolve_options
from mycomodel.protocols.failures import classify
from mycomodel.providers.table import COMPATIBLE
from mycomodel.testing.fake.error_bodies import openai_error
from mycomodel.testing.fake.reply import arguments_of, halves, rough_usage, words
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
    WebSearch,
)
from mycomodel.usage import TokenUsage

_DEFAULTS = ResolvedOptions(
    spec=ModelSpec("scripted", "scripted", Protocol.OPENAI_COMPLETIONS, ThinkingMode.EFFORT),
    dialect=COMPATIBLE,
    rules=RequestRules(options=Options.__optional_keys__, reserved_fields=frozenset()),
)
_STOP_REASONS = COMMON_STOP_REASONS | {reason.value: reason for reason in TurnEndReason}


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
        options = snapshot_options(options)
        try:
            resolved = resolve_options(_DEFAULTS, options)
            validate(history)
        except GenerateError as error:
            return Generation(_failing(error))
        call = Call(list(history), options)
        self.calls.append(call)
        return Generation.from_batches(self._play(call, resolved))

    async def _play(self, call: Call, options: ResolvedOptions) -> AsyncIterator[Batch]:
        step = self._player.answer(call)
        reader = _ScriptReader(ReplyContext(options, expectations_of(options, _STOP_REASONS)))
        builder = reader.builder
        builder.model = "scripted"
        try:
            if isinstance(step, HttpError):
                raise _error_for(step)
            for block in step.blocks:
                if isinstance(block, Cut):
                    break
                if isinstance(block, Stall):
                    await asyncio.sleep(block.seconds)
                reader.on_event(block)
                parts, builder.parts = builder.parts, []
                for part in parts:
                    yield [part]
            else:
                usage = rough_usage(step, estimate_tokens(call.history), options.output_limit)
                reader.end(step.stop, usage)
            reader.finish()
        except GenerateError as error:
            error.partial_text = error.partial_text or builder.text()
            error.usage = reader.usage.total()
            builder.parts.append(GenerationFailure.of(error))
        yield builder.parts


class _ScriptReader(Reader[Block]):
    def on_event(self, block: Block) -> None:
        builder = self.builder
        if isinstance(block, ToolUse | RawCall):
            builder.open(call := builder.block(name=block.name))
            for half in halves(arguments_of(block)):
                builder.add(call, half)
            call.closed = True
        elif isinstance(block, Text | Commentary):
            text = builder.block(ContentKind.TEXT)
            for word in words(block.text):
                builder.add(text, word)
            for citation in block.citations if isinstance(block, Text) else ():
                builder.cite(text, citation)
        elif isinstance(block, Thinking):
            kind = ContentKind.REDACTED_THINKING if block.redacted else ContentKind.THINKING
            builder.open(thought := builder.block(kind))
            for word in words(block.text):
                builder.add(thought, word)
        elif isinstance(block, Image):
            builder.add(builder.block(ContentKind.IMAGE), block.source)
        elif isinstance(block, Refusal):
            self.refusal.append(block.text)
        elif isinstance(block, WebSearch):
            self.has_hidden_output = True
        elif isinstance(block, StreamError):
            raise _error_for(block)

    def end(self, stop: str, usage: TokenUsage) -> None:
        self.stops, self.terminated = [str(stop)], True
        self.usage.report(
            input=usage.input_tokens,
            output=usage.output_tokens,
            cached=usage.cached_input_tokens,
            written=usage.cache_write_tokens,
            reasoning=usage.reasoning_tokens,
        )


async def _failing(error: GenerateError) -> AsyncIterator[GenerationFailure]:
    yield GenerationFailure.of(error)


def _error_for(fault: HttpError | StreamError) -> GenerateError:
    body = json.dumps({"error": openai_error(fault.status, fault.message, fault.code)})
    headers = fault.all_headers() if isinstance(fault, HttpError) else {}
    return classify.from_status(fault.status, headers, body.encode())
