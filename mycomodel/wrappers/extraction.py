"""Structured output that is asked for again until it parses."""

from collections.abc import Coroutine, Sequence
from typing import Any, TypeVar, Unpack, overload

from mycomodel.accumulator import GenerateOutput
from mycomodel.config import Options
from mycomodel.config.options import snapshot_options
from mycomodel.errors import ParseError
from mycomodel.generation import GenerativeModel
from mycomodel.messages import Message, ToolResult, ToolResults, TurnEndReason, UserMessage
from mycomodel.wrappers.blocking import BlockingModel

T = TypeVar("T")

_NO_TOOLS = ToolResult("No tool can be run now. Answer with the JSON.", is_error=True)


@overload
def extract(
    model: BlockingModel,
    history: Sequence[Message],
    into: type[T],
    attempts: int = 3,
    **options: Unpack[Options],
) -> T: ...


@overload
def extract(
    model: GenerativeModel,
    history: Sequence[Message],
    into: type[T],
    attempts: int = 3,
    **options: Unpack[Options],
) -> Coroutine[Any, Any, T]: ...


def extract(
    model: GenerativeModel | BlockingModel,
    history: Sequence[Message],
    into: type[T],
    attempts: int = 3,
    **options: Unpack[Options],
) -> T | Coroutine[Any, Any, T]:
    """The model's answer as a type. Await it, unless the model is a blocking one.

    A reply that does not parse is sent back with the error, in up to `attempts` calls in all.
    `history` is left as it is.

    Raises:
        ParseError: The last reply does not fit, or one was cut by the token limit.
        GenerateError: A call failed. `with_retry` deals with those.
    """
    if attempts < 1:
        raise ValueError("attempts must be at least 1")
    exchange = _Exchange(history, attempts)
    options = snapshot_options(options)
    options["output_schema"] = options.get("output_schema") or into
    if not isinstance(model, BlockingModel):
        return _extract(model, exchange, into, options)
    while True:
        output = model.generate(exchange.history, **options).output()
        try:
            return output.parse(into)
        except ParseError as error:
            exchange.correct(output, error)


async def _extract(
    model: GenerativeModel, exchange: "_Exchange", into: type[T], options: Options
) -> T:
    while True:
        output = await model.generate(exchange.history, **options).output()
        try:
            return output.parse(into)
        except ParseError as error:
            exchange.correct(output, error)


class _Exchange:
    def __init__(self, history: Sequence[Message], attempts: int) -> None:
        self.history = history[:] if isinstance(history, list) else history
        self._attempts_left = attempts

    def correct(self, output: GenerateOutput, error: ParseError) -> None:
        """Add the reply and what is wrong with it, or raise the error if asking again is no use."""
        self._attempts_left -= 1
        if self._attempts_left <= 0 or output.turn_end_reason is TurnEndReason.MAX_TOKENS:
            raise error
        self.history = history = [*self.history, output.message]
        if output.tool_uses:
            history.append(ToolResults([_NO_TOOLS] * len(output.tool_uses)))
        elif output.turn_end_reason is not TurnEndReason.PAUSED:
            history.append(
                UserMessage(f"That cannot be used: {error}. Answer with corrected JSON only.")
            )
