"""Fitting a history into a token budget."""

import math
from collections.abc import Callable, Iterable, Sequence

from mycomodel._util import json_text
from mycomodel.content import Document, Image
from mycomodel.errors import RequestTooLargeError
from mycomodel.history.validation import CONTINUE, blocks_of, each_message
from mycomodel.messages import AssistantMessage, Message, ToolResults, UserMessage

_GO_ON = UserMessage(CONTINUE)  # It sets no task.
_BYTES_PER_TOKEN = 3
_FRAMING_TOKENS = 4
_IMAGE_TOKENS = 1600
_PAGE_TOKENS = 3000
_BASE64_PER_PAGE = 64_000


def estimate_tokens(history: Iterable[Message]) -> int:
    """A rough count with no tokenizer, meant to err on the high side for prose and code.

    It takes a token for three bytes of UTF-8, 1,600 for an image, and 3,000 for each 48 KB of
    a document. The system prompt and the tools are not part of a history, so allow for them.
    """
    tokens = 0
    for _, message in each_message(history):
        size = 0
        for block in blocks_of(message):
            if isinstance(block, Image):
                tokens += _IMAGE_TOKENS
            elif isinstance(block, Document):
                tokens += _PAGE_TOKENS * (1 + len(block.source) // _BASE64_PER_PAGE)
            else:
                size += len(block.text.encode(errors="replace"))
        if isinstance(message, AssistantMessage):
            size += sum(len(json_text.encode(call)) for call in message.tool_uses)
            tokens += 2 * _FRAMING_TOKENS * len(message.tool_uses)
            for piece in message.replay.layout if message.replay else ():
                if piece.kind.startswith("server"):
                    size += len(json_text.encode(piece.state))
        tokens += _FRAMING_TOKENS + math.ceil(size / _BYTES_PER_TOKEN)
    return tokens


def trim(
    history: Sequence[Message],
    max_tokens: int,
    count_tokens: Callable[[Sequence[Message]], int] = estimate_tokens,
) -> list[Message]:
    """Keep the newest turns that fit in `max_tokens`.

    The result starts on a user message, and no call is parted from its results. If the newest
    turn alone is too large, its user message (the task) is kept with the newest rounds that
    fit. `count_tokens` is given short runs of messages, each message once, and its answers are
    added up.

    Raises:
        RequestTooLargeError: Not even the task and the last round fit.
    """
    if not history:
        return []
    # A step is a user message, or an assistant message with its results.
    starts = [i for i, m in each_message(history) if not i or not isinstance(m, ToolResults)]
    steps = [history[a:b] for a, b in zip(starts, [*starts[1:], len(history)], strict=True)]
    asks = [n for n, step in enumerate(steps) if isinstance(step[0], UserMessage)]
    asks = [n for n in asks if steps[n][0] != _GO_ON] or asks
    task = asks[-1] if asks else None

    used = 0 if task is None else count_tokens(steps[task])
    first = len(steps)
    for n in reversed(range(len(steps))):
        if n != task:
            used += count_tokens(steps[n])
        if used > max_tokens:
            break
        first = n
    if first == len(steps):
        raise RequestTooLargeError(
            f"nothing fits in {max_tokens} tokens: the least that can be kept takes {used}",
            message_index=len(history) - 1,
        )
    if task is None:
        return list(history[starts[first] :])
    if first > task:
        return [*steps[task], *history[starts[first] :]]
    return list(history[starts[next(n for n in asks if n >= first)] :])
