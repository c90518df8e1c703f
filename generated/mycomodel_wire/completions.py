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
    cache_control: dict[str, Any] | UnsetType = UNSET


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


class DocumentPart(
    Struct, gc=False, kw_only=True, tag_field='type', tag='document_url'
):
    document_url: str


UserPart: TypeAlias = TextPart | ImagePart | FilePart | DocumentPart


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


class SummaryText(Struct, gc=False, kw_only=True):
    type: Literal['summary_text'] | UnsetType = 'summary_text'
    text: str
    signature: str | UnsetType = UNSET


class ReasoningPart(Struct, gc=False, kw_only=True):
    type: Literal['reasoning'] | UnsetType = 'reasoning'
    summary: list[SummaryText] | UnsetType = UNSET
    text: str | UnsetType = UNSET


class AssistantMessage(
    Struct, gc=False, kw_only=True, tag_field='role', tag='assistant'
):
    tool_calls: list[ToolCall] | UnsetType = UNSET
    content: str | list[TextPart | ThinkingPart | ReasoningPart] | None | UnsetType = (
        UNSET
    )
    reasoning_content: str | UnsetType = UNSET
    reasoning: str | UnsetType = UNSET
    reasoning_details: list[dict[str, Any]] | UnsetType = UNSET
    thinking_blocks: list[dict[str, Any]] | UnsetType = UNSET
    reasoning_text: str | UnsetType = UNSET
    reasoning_opaque: str | UnsetType = UNSET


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


class Format(Struct, gc=False, kw_only=True, tag_field='type', tag='json_schema'):
    json_schema: JsonSchema


class JsonMode(Struct, gc=False, kw_only=True, tag_field='type', tag='json_object'):
    pass


ResponseFormat: TypeAlias = Format | JsonMode


class StreamOptions(Struct, gc=False, kw_only=True):
    include_usage: bool | UnsetType = UNSET


class ReasoningConfig(Struct, gc=False, kw_only=True):
    effort: str | UnsetType = UNSET
    enabled: bool | UnsetType = UNSET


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
    seed: int | UnsetType = UNSET
    logprobs: bool | UnsetType = UNSET
    top_logprobs: int | UnsetType = UNSET
    parallel_tool_calls: bool | UnsetType = UNSET
    tools: list[Tool] | UnsetType = UNSET
    tool_choice: Literal['none', 'auto', 'required'] | ChooseFunction | UnsetType = (
        UNSET
    )
    response_format: ResponseFormat | UnsetType = UNSET
    stream_options: StreamOptions | UnsetType = UNSET
    random_seed: int | UnsetType = UNSET
    chat_template_kwargs: dict[str, Any] | UnsetType = UNSET
    reasoning: ReasoningConfig | UnsetType = UNSET
    thinking: ThinkingDisabled | UnsetType = UNSET


class FunctionDelta(Struct, gc=False, kw_only=True):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class CallDelta(Struct, gc=False, kw_only=True):
    index: int | None = None
    id: str | None = None
    function: FunctionDelta | None = None
    extra_content: dict[str, Any] | None = None
    custom: Any = None


class Thought(Struct, gc=False, kw_only=True):
    text: str | None = None
    signature: str | None = None


class GeneratedUrl(Struct, gc=False, kw_only=True):
    url: str | None = None


class Part(Struct, gc=False, kw_only=True):
    type: str | None = None
    text: str | None = None
    refusal: str | None = None
    thinking: str | list[Thought] | None = None
    summary: list[Thought] | None = None
    image_url: GeneratedUrl | None = None


class UrlCitation(Struct, gc=False, kw_only=True):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    start_index: int | None = None
    end_index: int | None = None


class Annotation(Struct, gc=False, kw_only=True):
    url_citation: UrlCitation | None = None
    url: str | None = None
    title: str | None = None


class GeneratedImage(Struct, gc=False, kw_only=True):
    image_url: GeneratedUrl | None = None


class Delta(Struct, gc=False, kw_only=True):
    refusal: str | None = None
    tool_calls: list[CallDelta] | None = None
    function_call: FunctionDelta | None = None
    content: str | list[Part] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    thinking_blocks: list[dict[str, Any]] | None = None
    reasoning_text: str | None = None
    reasoning_opaque: str | None = None
    audio: Any = None
    annotations: list[Annotation] | None = None
    images: list[GeneratedImage] | None = None


class Choice(Struct, gc=False, kw_only=True):
    index: int | None = None
    finish_reason: str | None = None
    delta: Delta | None = None
    native_finish_reason: str | None = None
    usage: Any = None
    error: Any = None
    message: Delta | None = None
    logprobs: Any = None


class PromptDetails(Struct, gc=False, kw_only=True):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    audio_tokens: int | None = None


class CompletionDetails(Struct, gc=False, kw_only=True):
    reasoning_tokens: int | None = None


class Usage(Struct, gc=False, kw_only=True):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: PromptDetails | None = None
    completion_tokens_details: CompletionDetails | None = None
    prompt_cache_hit_tokens: int | None = None
    cached_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    reasoning_tokens: int | None = None


class Groq(Struct, gc=False, kw_only=True):
    usage: Any = None
    error: Any = None


class Chunk(Struct, gc=False, kw_only=True):
    model: str | None = None
    choices: list[Choice] | None = None
    usage: Any = None
    error: Any = None
    x_groq: Groq | None = None
    citations: Any = None
