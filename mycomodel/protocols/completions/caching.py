"""Cache marks, which Claude needs behind a gateway too."""

from typing import Any

from msgspec.structs import replace

from mycomodel.errors import GenerateError
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel_wire import completions as wire

_MARKED_TURNS = 2


def cache_mark(options: ResolvedOptions) -> dict[str, str] | None:
    if not options.dialect.marks_cache:
        if options.cache:
            raise GenerateError(
                f"over {options.spec.protocol}, cache is only for Claude on OpenRouter, since other"
                " servers decide for themselves; leave it out, or give Dialect(marks_cache=True)"
            )
        return None
    # A caller who places a cache mark has taken caching over.
    if options.cache == "off" or "cache_control" in options.extra_body:
        return None
    return {"type": "ephemeral", "ttl": "1h"} if options.cache == "1h" else {"type": "ephemeral"}


def with_cache_marks(messages: list[Any], mark: dict[str, str]) -> list[Any]:
    """Mark the last text of the last two user turns, on copies: marks are no part of the prefix.

    A turn with no text goes unmarked. Those before the two may already be encoded.
    """
    marked, turns_passed, turn_is_marked = list(messages), 0, False
    for place in reversed(range(len(messages))):
        message = messages[place]
        if isinstance(message, wire.AssistantMessage):
            turns_passed, turn_is_marked = turns_passed + 1, False
            if turns_passed == _MARKED_TURNS:
                break
        elif not turn_is_marked and (parts := _with_mark(message.content, mark)):
            marked[place], turn_is_marked = replace(message, content=parts), True
    return marked


def _with_mark(content: str | list[Any], mark: dict[str, str]) -> list[Any] | None:
    """`None` if there is no text to carry it."""
    parts = [wire.TextPart(text=content)] if isinstance(content, str) else list(content)
    for place in reversed(range(len(parts))):
        if isinstance(part := parts[place], wire.TextPart) and part.text.strip():
            parts[place] = replace(part, cache_control=mark)
            return parts
    return None
