"""The keywords of `generate`."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict, cast, get_origin

from mycomodel.config.enums import Effort
from mycomodel.tools import Tool, ToolSpec


class Options(TypedDict, total=False):
    """The keywords of `generate`. `None` means as configured.

    An option that the endpoint cannot carry fails the call; it is never dropped.

    Attributes:
        tool_choice: `"auto"`, `"none"`, `"required"`, or the tool to call (or its name).
        output_schema: A type or a JSON Schema that the reply must fit.
        extra_body: Merged into the request's JSON, after the backend's. It may not replace the
            model, the messages, the system prompt or the tools.
        logprobs: Ask for each token's log probability, with this many alternatives.
        parallel_tool_calls: `False` allows one call in a turn at most.
        headers: Added to, or put in place of, the backend's.
        cache: How long the prompt is cached, where the client has to mark it.
    """

    max_output_tokens: int | None
    effort: Effort | None
    temperature: float | None
    top_p: float | None
    stop_sequences: Iterable[str] | None
    tool_choice: str | ToolSpec | None
    output_schema: type | Mapping[str, Any] | None
    tools: Iterable[Tool] | None
    system_prompt: str | None
    extra_body: Mapping[str, Any] | None
    seed: int | None
    logprobs: int | None
    parallel_tool_calls: bool | None
    headers: Mapping[str, str] | None
    cache: Literal["off", "5m", "1h"] | None


def snapshot_options(options: Options) -> Options:
    """The options as they are now, fit to be read again. An iterator is read into a list."""
    return cast(Options, {name: _snapshot(value) for name, value in options.items()})


def _snapshot(value: object) -> object:
    if isinstance(value, Mapping):
        return {
            name: _snapshot(each) if isinstance(each, dict | list) else each
            for name, each in value.items()
        }
    # A type such as `list[str]` can be iterated over, and so can an enum.
    is_kept = isinstance(value, str | bytes | tuple | type) or get_origin(value)
    return list(value) if isinstance(value, Iterable) and not is_kept else value
