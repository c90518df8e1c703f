"""A call and its reply in the words of the GenAI semantic conventions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from mycomodel._util import json_text
from mycomodel._util.redaction import public_url
from mycomodel.config import GenerativeModelConfig, Options
from mycomodel.content import Content, Image, Text, Thinking
from mycomodel.errors import GenerateError
from mycomodel.generation.record import Batch, Record
from mycomodel.messages import AssistantMessage, Message, ToolResults, TurnEndReason, UserMessage
from mycomodel.parts import MessageStart, TurnEnd
from mycomodel.protocols.registry import driver_for
from mycomodel.providers.resolution import provider_of
from mycomodel.providers.table import GENERIC

T = TypeVar("T")
Attributes = dict[str, Any]

# Where the conventions' words differ from ours.
_FINISH_REASONS = {
    TurnEndReason.END_TURN: "stop",
    TurnEndReason.MAX_TOKENS: "length",
    TurnEndReason.TOOL_USE: "tool_call",
}


def attributes_of_config(config: GenerativeModelConfig) -> Attributes:
    backend = config.backend_config
    url = urlsplit(backend.base_url.strip())
    provider = provider_of(backend)
    name: str | None = provider.tracing_name or provider.name
    if provider.name == GENERIC:  # The conventions then name the provider whose protocol it speaks.
        name = driver_for(config.model.protocol).tracing_name
    return _known(
        {
            "gen_ai.provider.name": name,
            "gen_ai.request.model": config.model.api_id,
            "gen_ai.request.max_tokens": backend.max_output_tokens,
            "server.address": url.hostname,
            "server.port": url.port or (443 if url.scheme == "https" else 80),
        }
    ) | attributes_of_options(cast(Options, config.options or {}))


def attributes_of_options(options: Options) -> Attributes:
    stops = options.get("stop_sequences")
    stops = [stops] if isinstance(stops, str) else stops
    return _known(
        {
            "gen_ai.request.max_tokens": options.get("max_output_tokens"),
            "gen_ai.request.temperature": options.get("temperature"),
            "gen_ai.request.seed": options.get("seed"),
            "gen_ai.request.top_p": options.get("top_p"),
            "gen_ai.request.stop_sequences": tuple(stops or ()) or None,
            "gen_ai.output.type": None if options.get("output_schema") is None else "json",
        }
    )


def attributes_of_prompt(
    config: GenerativeModelConfig | None, history: Sequence[Message], options: Options
) -> Attributes:
    fields = {}
    if (system_prompt := options.get("system_prompt")) is None and config:
        system_prompt = config.system_prompt
    if system_prompt:
        fields["gen_ai.system_instructions"] = _json([_part(Text(system_prompt))])
    with suppress(TypeError, ValueError, RecursionError):  # The model reports a bad history.
        fields["gen_ai.input.messages"] = _json(list(_messages(history)))
    return fields


def attributes_of_reply(
    record: Record, error: Exception | None, record_content: bool
) -> Attributes:
    events = record.events
    start = _last(MessageStart, events[:1]) or MessageStart()
    fields: Attributes = {"gen_ai.response.model": start.model}
    usage = record.usage()
    if error:
        fields["error.type"] = type(error).__name__
        if isinstance(error, GenerateError):
            fields["http.response.status_code"] = error.status
            usage = error.usage or usage
    elif end := _last(TurnEnd, events):
        reason = _FINISH_REASONS.get(end.reason, str(end.reason))
        fields["gen_ai.response.finish_reasons"] = (reason,)
        fields["gen_ai.response.id"] = end.response and end.response.id
        if record_content:
            with suppress(GenerateError):  # The reader learns of a reply that is not whole.
                (message,) = _messages([record.output().message])
                fields["gen_ai.output.messages"] = _json([message | {"finish_reason": reason}])
    if usage:
        fields |= {
            "gen_ai.usage.input_tokens": usage.input_tokens,
            "gen_ai.usage.output_tokens": usage.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": usage.cached_input_tokens,
            "gen_ai.usage.cache_write.input_tokens": usage.cache_write_tokens,
            "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens,
        }
    return _known(fields)


def _messages(history: Sequence[Message]) -> Iterator[Attributes]:
    """The conventions pair calls and results by id, so a call's place in its turn is its id."""
    for message in history:
        match message:
            case UserMessage(content):
                yield {"role": "user", "parts": list(map(_part, content))}
            case AssistantMessage(content, calls):
                parts: list[Attributes] = [
                    {"type": "tool_call", "id": str(n), "name": call.name, "arguments": call.input}
                    for n, call in enumerate(calls)
                ]
                yield {"role": "assistant", "parts": [*map(_part, content), *parts]}
            case ToolResults(results):
                answers = (list(map(_part, result.content)) for result in results)
                parts = [
                    {"type": "tool_call_response", "id": str(n), "response": answer}
                    for n, answer in enumerate(answers)
                ]
                yield {"role": "tool", "parts": parts}


def _part(block: Content) -> Attributes:
    if isinstance(block, Text | Thinking):
        return {"type": "text" if isinstance(block, Text) else "reasoning", "content": block.text}
    modality = "image" if isinstance(block, Image) else "document"
    if block.source[:8].lower().startswith(("http://", "https://")):
        return {"type": "uri", "modality": modality, "uri": public_url(block.source)}
    return {"type": "blob", "modality": modality, "content": ""}  # Collectors drop huge spans.


def _last(kind: type[T], events: Batch) -> T | None:
    return next((event for event in reversed(events) if isinstance(event, kind)), None)


def _known(fields: Attributes) -> Attributes:
    return {name: value for name, value in fields.items() if value is not None}


def _json(value: object) -> str:
    return json_text.encode(value).decode()
