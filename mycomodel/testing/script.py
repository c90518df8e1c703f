"""Scripts: what a `FakeProvider` or a `ScriptedModel` is to answer, one step for each request."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, TypeVar

from mycomodel.content import Image, Text, Thinking
from mycomodel.messages import AssistantMessage, ToolUse, TurnEndReason
from mycomodel.parts import TokenUsage


@dataclass(frozen=True)
class Commentary:
    """Text that is not the final answer. Only Responses marks it so; elsewhere it is plain text."""

    text: str


@dataclass(frozen=True)
class Refusal:
    """Text that the provider flags as a refusal."""

    text: str = "I cannot help with that."


@dataclass(frozen=True)
class RawCall:
    """A tool call whose arguments are sent exactly as given, even if they are not JSON."""

    name: str
    arguments: str


@dataclass(frozen=True)
class WebSearch:
    """A search that the provider runs itself. Chat Completions shows no trace of it."""

    query: str = "news"
    url: str = "https://example.com/"


@dataclass(frozen=True)
class Stall:
    """Silence for a while, or until the client hangs up."""

    seconds: float = 3600


@dataclass(frozen=True)
class Cut:
    """The body ends here, unfinished. With `reset`, the connection is dropped as well."""

    reset: bool = False


@dataclass(frozen=True)
class StreamError:
    """An error event after HTTP 200, of the kind that `status` would stand for."""

    status: int = 500
    message: str = "Scripted error"
    _: KW_ONLY
    code: str | None = None


@dataclass(frozen=True)
class HttpError:
    """An error status in place of a reply, with a body in the server's own shape."""

    status: int = 500
    message: str = "Scripted error"
    _: KW_ONLY
    code: str | None = None
    retry_after: float | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    def all_headers(self) -> dict[str, str]:
        """`headers` and `retry-after`, with names in lower case."""
        wait = {} if self.retry_after is None else {"retry-after": f"{self.retry_after:g}"}
        return wait | {name.lower(): value for name, value in self.headers.items()}


Fault = Stall | Cut | StreamError
Block = Text | Thinking | Image | ToolUse | Commentary | Refusal | RawCall | WebSearch | Fault


@dataclass(frozen=True, init=False)
class Turn:
    """A reply, block by block in the order of the stream. A fault strikes where it stands.

    `stop` is a `TurnEndReason`, or a string to send as the raw reason. By default it follows from
    the blocks, and `usage` is a rough count.
    """

    blocks: tuple[Block, ...]
    stop: TurnEndReason | str
    usage: TokenUsage | None

    def __init__(
        self,
        *blocks: Block | str,
        stop: TurnEndReason | str | None = None,
        usage: TokenUsage | None = None,
    ) -> None:
        for block in blocks:
            if not isinstance(block, Block | str):
                raise TypeError(f"a scripted turn cannot hold {block!r}")
        if stop is None:
            calls = any(isinstance(block, ToolUse | RawCall) for block in blocks)
            stop = TurnEndReason.TOOL_USE if calls else TurnEndReason.END_TURN
        kept = tuple(Text(block) if isinstance(block, str) else block for block in blocks)
        vars(self).update(blocks=kept, stop=stop, usage=usage)


Step = str | AssistantMessage | Turn | HttpError | Block
"""One answer. A string or any other single block is a turn with only that in it."""

Asked = TypeVar("Asked")
Script = Iterable[Step] | Callable[[Asked], Step]
"""The answers in order, or a function that makes each from its request."""


class Player(Generic[Asked]):
    """Hands out the steps of a script. Without one, every answer is "OK"."""

    def __init__(self, script: Script[Asked] | None) -> None:
        if isinstance(script, Step):
            raise TypeError(f"a script is a list of steps or a function: try [{script!r}]")
        self.pushed: deque[Step] = deque()
        self._source: Iterator[Step] | Callable[[Asked], Step]
        if script is None:
            self._source = itertools.repeat("OK")
        elif callable(script):
            self._source = script
        elif isinstance(script, list | tuple):
            self._source = iter([_normalise(step) for step in script])  # a bad step fails here
        else:
            self._source = iter(script)

    def answer(self, asked: Asked) -> Turn | HttpError:
        """The next step. When none is left, an error that is not worth retrying."""
        if self.pushed:
            return _normalise(self.pushed.popleft())
        if callable(self._source):
            return _normalise(self._source(asked))
        return _normalise(next(self._source, _USED_UP))


_USED_UP = HttpError(500, "The script has no step left", headers={"x-should-retry": "false"})


def _normalise(step: Step) -> Turn | HttpError:
    if isinstance(step, Turn | HttpError):
        return step
    if isinstance(step, AssistantMessage):
        blocks: tuple[Any, ...] = (*step.content, *step.tool_uses)
        return Turn(*blocks, stop=step.turn_end_reason)
    return Turn(step)
