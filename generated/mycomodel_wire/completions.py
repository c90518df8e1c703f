# Generated from schemas/completions.json by `make regen`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from msgspec import UNSET, Struct, UnsetType


class Function(Struct, gc=False, kw_only=True):
    name: str
    description: str | UnsetType = UNSET
    parameters: dict[str, Any] | UnsetType = UNSET


class FunctionTool(Struct, gc=False, kw_only=True):
    type: Literal['function'] | UnsetType = 'function'
    function: Function


Tool: TypeAlias = FunctionTool | dict[str, Any]


class TextPart(Struct, gc=False, kw_only=True, tag_field='type', tag='text'):
    text: str


class SystemMessage(Struct, gc=False, kw_only=True, tag_field='role', tag='system'):
    content: list[TextPart] | str


class ImageUrl(Struct, gc=False, kw_only=True):
    url: str


class ImagePart(Struct, gc=False, kw_only=True, tag_field='type', tag='image_url'):
    image_url: ImageUrl


class File(Struct, gc=False, kw_only=True):
    filename: str | UnsetType = UNSET
    file_data: str | UnsetType = UNSET


class FilePart(Struct, gc=False, kw_only=True, tag_field='type', tag='file'):
    file: File


UserPart: TypeAlias = TextPart | ImagePart | FilePart


class UserMessage(Struct, gc=False, kw_only=True, tag_field='role', tag='user'):
    content: list[UserPart] | str


class CalledFunction(Struct, gc=False, kw_only=True):
    name: str
    arguments: str


class ToolCall(Struct, gc=False, kw_only=True):
    type: Literal['function'] | UnsetType = 'function'
    id: str
    function: CalledFunction
    extra_content: dict[str, Any] | UnsetType = UNSET


class ThinkingPart(Struct, gc=False, kw_only=True):
    type: Literal['thinking'] | UnsetType = 'thinking'
    thinking: list[TextPart]


class AssistantMessage(
    Struct, gc=False, kw_only=True, tag_field='role', tag='assistant'
):
    tool_calls: list[ToolCall] | UnsetType = UNSET
    content: str | list[TextPart | ThinkingPart] | UnsetType = UNSET
    reasoning_content: str | UnsetType = UNSET
    reasoning: str | UnsetType = UNSET
    reasoning_details: list[dict[str, Any]] | UnsetType = UNSET


class ToolMessage(Struct, gc=False, kw_only=True, tag_field='role', tag='tool'):
    tool_call_id: str
    content: list[TextPart] | str


Message: TypeAlias = SystemMessage | UserMessage | AssistantMessage | ToolMessage


class ChosenFunction(Struct, gc=False, kw_only=True):
    name: str


class ChooseFunction(Struct, gc=False, kw_only=True):
    type: Literal['function'] | UnsetType = 'function'
    function: ChosenFunction


class JsonSchema(Struct, gc=False, kw_only=True):
    name: str
    schema: dict[str, Any] | UnsetType = UNSET
    strict: bool | UnsetType = UNSET


class Format(Struct, gc=False, kw_only=True):
    type: Literal['json_schema'] | UnsetType = 'json_schema'
    json_schema: JsonSchema


class StreamOptions(Struct, gc=False, kw_only=True):
    include_usage: bool | UnsetType = UNSET


class ReasoningConfig(Struct, gc=False, kw_only=True):
    effort: str


class ThinkingDisabled(Struct, gc=False, kw_only=True):
    type: Literal['disabled'] | UnsetType = 'disabled'


class Request(Struct, gc=False, kw_only=True):
    model: str
    stream: bool
    messages: list[Message]
    max_tokens: int | UnsetType = UNSET
    max_completion_tokens: int | UnsetType = UNSET
    temperature: float | UnsetType = UNSET
    top_p: float | UnsetType = UNSET
    stop: list[str] | str | UnsetType = UNSET
    reasoning_effort: (
        Literal['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] | UnsetType
    ) = UNSET
    tools: list[Tool] | UnsetType = UNSET
    tool_choice: Literal['none', 'auto', 'required'] | ChooseFunction | UnsetType = (
        UNSET
    )
    response_format: Format | UnsetType = UNSET
    stream_options: StreamOptions | UnsetType = UNSET
    reasoning: ReasoningConfig | UnsetType = UNSET
    thinking: ThinkingDisabled | UnsetType = UNSET


class FunctionDelta(Struct, gc=False, kw_only=True):
    name: str | None | UnsetType = UNSET
    arguments: str | dict[str, Any] | None | UnsetType = UNSET


class CallDelta(Struct, gc=False, kw_only=True):
    index: int | None | UnsetType = UNSET
    id: str | None | UnsetType = UNSET
    function: FunctionDelta | None | UnsetType = UNSET
    extra_content: dict[str, Any] | None | UnsetType = UNSET


class Thought(Struct, gc=False, kw_only=True):
    text: str | None | UnsetType = UNSET


class Part(Struct, gc=False, kw_only=True):
    text: str | None | UnsetType = UNSET
    thinking: str | list[Thought] | None | UnsetType = UNSET


class UrlCitation(Struct, gc=False, kw_only=True):
    url: str | None | UnsetType = UNSET
    title: str | None | UnsetType = UNSET
    content: str | None | UnsetType = UNSET
    start_index: int | None | UnsetType = UNSET
    end_index: int | None | UnsetType = UNSET


class Annotation(Struct, gc=False, kw_only=True):
    url_citation: UrlCitation | None | UnsetType = UNSET
    url: str | None | UnsetType = UNSET
    title: str | None | UnsetType = UNSET


class GeneratedUrl(Struct, gc=False, kw_only=True):
    url: str | None | UnsetType = UNSET


class GeneratedImage(Struct, gc=False, kw_only=True):
    image_url: GeneratedUrl | None | UnsetType = UNSET


class Delta(Struct, gc=False, kw_only=True):
    refusal: str | None | UnsetType = UNSET
    tool_calls: list[CallDelta] | None | UnsetType = UNSET
    function_call: FunctionDelta | None | UnsetType = UNSET
    content: str | list[Part] | None | UnsetType = UNSET
    reasoning_content: str | None | UnsetType = UNSET
    reasoning: str | None | UnsetType = UNSET
    reasoning_details: list[dict[str, Any]] | None | UnsetType = UNSET
    annotations: list[Annotation] | None | UnsetType = UNSET
    images: list[GeneratedImage] | None | UnsetType = UNSET


class PromptDetails(Struct, gc=False, kw_only=True):
    cached_tokens: int | None | UnsetType = UNSET
    cache_write_tokens: int | None | UnsetType = UNSET
    audio_tokens: int | None | UnsetType = UNSET


class CompletionDetails(Struct, gc=False, kw_only=True):
    reasoning_tokens: int | None | UnsetType = UNSET


class Usage(Struct, gc=False, kw_only=True):
    prompt_tokens: int | None | UnsetType = UNSET
    completion_tokens: int | None | UnsetType = UNSET
    total_tokens: int | None | UnsetType = UNSET
    prompt_tokens_details: PromptDetails | None | UnsetType = UNSET
    completion_tokens_details: CompletionDetails | None | UnsetType = UNSET
    prompt_cache_hit_tokens: int | None | UnsetType = UNSET
    cached_tokens: int | None | UnsetType = UNSET
    cache_creation_input_tokens: int | None | UnsetType = UNSET
    reasoning_tokens: int | None | UnsetType = UNSET


class Groq(Struct, gc=False, kw_only=True):
    usage: Usage | None | UnsetType = UNSET
    error: Any | None | UnsetType = UNSET


class Choice(Struct, gc=False, kw_only=True):
    index: int | None | UnsetType = UNSET
    finish_reason: str | None | UnsetType = UNSET
    delta: Delta | None | UnsetType = UNSET
    native_finish_reason: str | None | UnsetType = UNSET
    usage: Usage | None | UnsetType = UNSET
    error: Any | None | UnsetType = UNSET


class Chunk(Struct, gc=False, kw_only=True):
    id: str | None | UnsetType = UNSET
    model: str | None | UnsetType = UNSET
    choices: list[Choice] | None | UnsetType = UNSET
    usage: Usage | None | UnsetType = UNSET
    error: Any | None | UnsetType = UNSET
    message: Any | None | UnsetType = UNSET
    x_groq: Groq | None | UnsetType = UNSET
    citations: list[Any] | None | UnsetType = UNSET
