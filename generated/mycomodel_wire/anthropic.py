# Generated from schemas/anthropic.json by `make regen`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from msgspec import UNSET, Struct, UnsetType


class CacheControl(Struct, gc=False, kw_only=True):
    type: Literal['ephemeral'] | UnsetType = 'ephemeral'
    ttl: Literal['5m', '1h'] | UnsetType = UNSET


class Text(Struct, gc=False, kw_only=True, tag_field='type', tag='text'):
    text: str
    citations: list[dict[str, Any]] | UnsetType = UNSET
    cache_control: CacheControl | UnsetType = UNSET


class CustomTool(Struct, gc=False, kw_only=True):
    name: str
    input_schema: dict[str, Any]
    description: str | UnsetType = UNSET


Tool: TypeAlias = CustomTool | dict[str, Any]


class Base64Source(Struct, gc=False, kw_only=True, tag_field='type', tag='base64'):
    data: str
    media_type: str


class UrlSource(Struct, gc=False, kw_only=True, tag_field='type', tag='url'):
    url: str


Source: TypeAlias = Base64Source | UrlSource


class Image(Struct, gc=False, kw_only=True, tag_field='type', tag='image'):
    source: Source
    cache_control: CacheControl | UnsetType = UNSET


class Document(Struct, gc=False, kw_only=True, tag_field='type', tag='document'):
    source: Source
    title: str | UnsetType = UNSET
    cache_control: CacheControl | UnsetType = UNSET


ResultBlock: TypeAlias = Text | Image | Document


class ToolResult(Struct, gc=False, kw_only=True, tag_field='type', tag='tool_result'):
    tool_use_id: str
    is_error: bool | UnsetType = UNSET
    content: list[ResultBlock] | str | UnsetType = UNSET
    cache_control: CacheControl | UnsetType = UNSET


UserBlock: TypeAlias = Text | Image | Document | ToolResult


class UserMessage(Struct, gc=False, kw_only=True, tag_field='role', tag='user'):
    content: list[UserBlock] | str


class ToolUse(Struct, gc=False, kw_only=True):
    type: Literal['tool_use'] | UnsetType = 'tool_use'
    id: str
    name: str
    input: Any
    caller: dict[str, Any] | UnsetType = UNSET


class Thinking(Struct, gc=False, kw_only=True):
    type: Literal['thinking'] | UnsetType = 'thinking'
    thinking: str
    signature: str


class RedactedThinking(Struct, gc=False, kw_only=True):
    type: Literal['redacted_thinking'] | UnsetType = 'redacted_thinking'
    data: str


AssistantBlock: TypeAlias = (
    Text | ToolUse | Thinking | RedactedThinking | dict[str, Any]
)


class AssistantMessage(
    Struct, gc=False, kw_only=True, tag_field='role', tag='assistant'
):
    content: list[AssistantBlock] | str


Message: TypeAlias = UserMessage | AssistantMessage


class ThinkingEnabled(Struct, gc=False, kw_only=True, tag_field='type', tag='enabled'):
    budget_tokens: int
    display: Literal['summarized', 'omitted'] | UnsetType = UNSET


class ThinkingAdaptive(
    Struct, gc=False, kw_only=True, tag_field='type', tag='adaptive'
):
    display: Literal['summarized', 'omitted'] | UnsetType = UNSET


class ThinkingDisabled(
    Struct, gc=False, kw_only=True, tag_field='type', tag='disabled'
):
    pass


class ThinkingBetweenTools(
    Struct, gc=False, kw_only=True, tag_field='type', tag='between_tools'
):
    pass


ThinkingConfig: TypeAlias = (
    ThinkingEnabled | ThinkingAdaptive | ThinkingDisabled | ThinkingBetweenTools
)


class ChooseAuto(Struct, gc=False, kw_only=True, tag_field='type', tag='auto'):
    disable_parallel_tool_use: bool | UnsetType = UNSET


class ChooseNone(Struct, gc=False, kw_only=True, tag_field='type', tag='none'):
    pass


class ChooseAny(Struct, gc=False, kw_only=True, tag_field='type', tag='any'):
    disable_parallel_tool_use: bool | UnsetType = UNSET


class ChooseTool(Struct, gc=False, kw_only=True, tag_field='type', tag='tool'):
    name: str
    disable_parallel_tool_use: bool | UnsetType = UNSET


ToolChoice: TypeAlias = ChooseAuto | ChooseNone | ChooseAny | ChooseTool


class Format(Struct, gc=False, kw_only=True):
    type: Literal['json_schema'] | UnsetType = 'json_schema'
    schema: dict[str, Any]


class OutputConfig(Struct, gc=False, kw_only=True):
    effort: Literal['low', 'medium', 'high', 'xhigh', 'max'] | UnsetType = UNSET
    format: Format | UnsetType = UNSET


class Request(Struct, gc=False, kw_only=True):
    model: str
    max_tokens: int
    stream: bool
    messages: list[Message]
    stop_sequences: list[str] | UnsetType = UNSET
    container: dict[str, Any] | str | UnsetType = UNSET
    system: list[Text] | str | UnsetType = UNSET
    tools: list[Tool] | UnsetType = UNSET
    thinking: ThinkingConfig | UnsetType = UNSET
    tool_choice: ToolChoice | UnsetType = UNSET
    output_config: OutputConfig | UnsetType = UNSET
    temperature: float | UnsetType = UNSET
    top_p: float | UnsetType = UNSET


class TextBlock(Struct, gc=False, kw_only=True, tag_field='type', tag='text'):
    text: str | None = None
    citations: list[dict[str, Any]] | None = None


class ThinkingBlock(Struct, gc=False, kw_only=True, tag_field='type', tag='thinking'):
    thinking: str | None = None
    signature: str | None = None


class RedactedThinkingBlock(
    Struct, gc=False, kw_only=True, tag_field='type', tag='redacted_thinking'
):
    data: str


class ToolUseBlock(Struct, gc=False, kw_only=True, tag_field='type', tag='tool_use'):
    name: str
    id: str | None = None
    input: dict[str, Any] | None = None
    caller: dict[str, Any] | None = None


Block: TypeAlias = TextBlock | ThinkingBlock | RedactedThinkingBlock | ToolUseBlock


class OutputDetails(Struct, gc=False, kw_only=True):
    thinking_tokens: int | None = None


class Iteration(Struct, gc=False, kw_only=True):
    type: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class Usage(Struct, gc=False, kw_only=True):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens_details: OutputDetails | None = None
    iterations: list[Iteration] | None = None


class StopDetails(Struct, gc=False, kw_only=True):
    category: str | None = None
    explanation: str | None = None


class Container(Struct, gc=False, kw_only=True):
    id: str | None = None


class Reply(Struct, gc=False, kw_only=True):
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    stop_sequence: str | None = None
    content: list[dict[str, Any]] | None = None
    usage: Any = None
    stop_details: StopDetails | None = None
    container: Container | None = None
    input_transformations: Any = None


class MessageStart(
    Struct, gc=False, kw_only=True, tag_field='type', tag='message_start'
):
    message: Reply


class BlockStart(
    Struct, gc=False, kw_only=True, tag_field='type', tag='content_block_start'
):
    index: int
    content_block: dict[str, Any]


class TextDelta(Struct, gc=False, kw_only=True, tag_field='type', tag='text_delta'):
    text: str


class ThinkingDelta(
    Struct, gc=False, kw_only=True, tag_field='type', tag='thinking_delta'
):
    thinking: str


class SignatureDelta(
    Struct, gc=False, kw_only=True, tag_field='type', tag='signature_delta'
):
    signature: str


class InputJsonDelta(
    Struct, gc=False, kw_only=True, tag_field='type', tag='input_json_delta'
):
    partial_json: str


class CitationsDelta(
    Struct, gc=False, kw_only=True, tag_field='type', tag='citations_delta'
):
    citation: dict[str, Any]


Delta: TypeAlias = (
    TextDelta | ThinkingDelta | SignatureDelta | InputJsonDelta | CitationsDelta
)


class BlockDelta(
    Struct, gc=False, kw_only=True, tag_field='type', tag='content_block_delta'
):
    index: int
    delta: Delta


class Stop(Struct, gc=False, kw_only=True):
    stop_reason: str | None = None
    stop_sequence: str | None = None
    stop_details: StopDetails | None = None
    container: Container | None = None


class MessageDelta(
    Struct, gc=False, kw_only=True, tag_field='type', tag='message_delta'
):
    delta: Stop | None = None
    usage: Any = None
    input_transformations: Any = None


class BlockStop(
    Struct, gc=False, kw_only=True, tag_field='type', tag='content_block_stop'
):
    index: int | None = None


class MessageStop(Struct, gc=False, kw_only=True, tag_field='type', tag='message_stop'):
    pass


class Ping(Struct, gc=False, kw_only=True, tag_field='type', tag='ping'):
    pass


class Error(Struct, gc=False, kw_only=True, tag_field='type', tag='error'):
    pass


Event: TypeAlias = (
    MessageStart
    | BlockStart
    | BlockDelta
    | MessageDelta
    | BlockStop
    | MessageStop
    | Ping
    | Error
)


class Count(Struct, gc=False, kw_only=True):
    input_tokens: int
