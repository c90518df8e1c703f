"""Fitting a history into a token budget."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from mycomodel._util import json_text, media
from mycomodel.content import Document, Image, source_of
from mycomodel.errors import RequestTooLargeError
from mycomodel.history.transforms import with_sound_input
from mycomodel.history.validation import CONTINUE, blocks_of, each_message
from mycomodel.messages import AssistantMessage, Message, ToolResults, ToolUse, UserMessage

_GO_ON = UserMessage(CONTINUE)
_BYTES_PER_TOKEN = 3
_FRAMING_TOKENS = 4
_IMAGE_TOKENS = 1600
_PAGE_TOKENS = 3000
_BASE64_PER_PAGE = 64_000
_RECORDING_BASE64_PER_TOKEN = 160


def estimate_tokens(history: Iterable[Message]) -> int:
    """A rough count with no tokenizer, meant to err on the high side for prose and code.

    It takes a token for three bytes of UTF-8 (also in a text document), 1,600 for an image, one
    for 120 bytes of audio or video, and 3,000 for each 48 KB of another document. The system
    prompt and the tools are not part of a history, so allow for them.
    """
    tokens = 0
    for _, message in each_message(history):
        size = 0
        for block in blocks_of(message):
            if isinstance(block, Image):
                tokens += _IMAGE_TOKENS
            elif isinstance(block, Document):
                tokens += _document_tokens(block)
            else:
                size += len(block.text.encode(errors="replace"))
        if isinstance(message, AssistantMessage):
            size += sum(_call_size(call) for call in message.tool_uses)
            tokens += 2 * _FRAMING_TOKENS * len(message.tool_uses)
            for piece in message.replay.layout if message.replay else ():
                if piece.kind.startswith("server"):
                    size += len(json_text.encode(piece.state))
        tokens += _FRAMING_TOKENS + math.ceil(size / _BYTES_PER_TOKEN)
    return tokens


def _document_tokens(document: Document) -> int:
    try:
        source = source_of(document)
    except ValueError:
        return _PAGE_TOKENS  # No more than a note is sent.
    if source.text is not None:
        size = len(f"{document.name or 'Document'}:\n\n{source.text}".encode(errors="replace"))
        return math.ceil(size / _BYTES_PER_TOKEN)
    if media.is_recording(source.media_type):
        return _PAGE_TOKENS + len(source.base64) // _RECORDING_BASE64_PER_TOKEN
    return _PAGE_TOKENS * (1 + len(source.base64) // _BASE64_PER_PAGE)


def _call_size(call: ToolUse) -> int:
    try:
        return len(json_text.encode(call))
    except (TypeError, ValueError, RecursionError):
        return len(json_text.encode(with_sound_input(call)))  # As `repair` would make it.


def trim(
    history: Sequence[Message],
    max_tokens: int,
    count_tokens: Callable[[Sequence[Message]], int] = estimate_tokens,
) -> list[Message]:
    """Keep the newest turns that fit in `max_tokens`.

    The result starts on a user message, and no call is parted from its results. Neighbouring
    user messages open one turn. If the newest turn alone is too large, its last user message (the
    task) and its last round are kept; then, as far as they fit, its other user messages and its
    other rounds, the newest first. `count_tokens` is given short runs of messages, each message
    once, and its answers are added up.

    Raises:
        RequestTooLargeError: Not even the task and the last round fit.
    """
    if not history:
        return []
    starts, steps = _steps(history)
    asks = [n for n, step in enumerate(steps) if isinstance(step[0], UserMessage)]
    asks = [n for n in asks if _sets_task(steps[n][0])] or asks
    last = len(steps) - 1
    task = asks[-1] if asks else last
    tokens = cache(lambda n: count_tokens(steps[n]))

    used = sum(map(tokens, {task, last}))
    if used > max_tokens:
        raise RequestTooLargeError(
            f"nothing fits in {max_tokens} tokens: the least that can be kept takes {used}",
            message_index=len(history) - 1,
        )
    opening = task
    while _goes_on_asking(steps, opening) and used + tokens(opening - 1) <= max_tokens:
        opening -= 1
        used += tokens(opening)
    first = last
    for n in reversed(range(last)):
        if not opening <= n <= task and (used := used + tokens(n)) > max_tokens:
            break
        first = n

    if first > task:
        return [*history[starts[opening] : starts[task + 1]], *history[starts[first] :]]
    if asks:
        first = next((n for n in asks if n >= first and not _goes_on_asking(steps, n)), opening)
    return list(history[starts[first] :])


def split(
    history: Sequence[Message],
    keep_tokens: int,
    count_tokens: Callable[[Sequence[Message]], int] = estimate_tokens,
) -> tuple[list[Message], list[Message]]:
    """Cut a history into `(old, recent)`, so that a summary can take the place of `old`.

    `recent` is the newest turns that fit in `keep_tokens`, and starts on a user message. If the
    newest turn alone is too large, it is that turn's newest rounds. No call is parted from its
    results, nor a user message from its neighbours, and the last such group is recent whatever its
    size. `count_tokens` is as for `trim`.
    """
    if not history:
        return [], []
    starts, steps = _steps(history)
    cuts = [n for n in range(len(steps)) if not _goes_on_asking(steps, n)]
    first = cuts[-1]
    used = sum(map(count_tokens, steps[first:]))
    while first and (used := used + count_tokens(steps[first - 1])) <= keep_tokens:
        first -= 1
    if first:
        cuts = [n for n in cuts if n >= first]
        first = next((n for n in cuts if _sets_task(steps[n][0])), cuts[0])
    return list(history[: starts[first]]), list(history[starts[first] :])


def _steps(history: Sequence[Message]) -> tuple[list[int], list[Sequence[Message]]]:
    """Where each step starts, and the steps: user messages, and assistant messages with results."""
    starts = [i for i, m in each_message(history) if not i or not isinstance(m, ToolResults)]
    return starts, [history[a:b] for a, b in zip(starts, [*starts[1:], len(history)], strict=True)]


def _goes_on_asking(steps: Sequence[Sequence[Message]], n: int) -> bool:
    """Whether a step is a user message after another, like a question after its document."""
    return n > 0 and _sets_task(steps[n][0]) and _sets_task(steps[n - 1][0])


def _sets_task(message: Message) -> bool:
    return isinstance(message, UserMessage) and message != _GO_ON
