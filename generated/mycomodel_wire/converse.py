# Generated from schemas/converse.json by `make regen`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from msgspec import UNSET, Struct, UnsetType


class S3Location(Struct, gc=False, kw_only=True):
    uri: str


class Source(Struct, gc=False, kw_only=True):
    bytes: str | UnsetType = UNSET
    s3Location: S3Location | UnsetType = UNSET


class Image(Struct, gc=False, kw_only=True):
    format: Literal['png', 'jpeg', 'gif', 'webp']
    source: Source


class Document(Struct, gc=False, kw_only=True):
    name: str
    source: Source
    format: (
        Literal['pdf', 'csv', 'doc', 'docx', 'xls', 'xlsx', 'html', 'txt', 'md']
        | UnsetType
    ) = UNSET


class Video(Struct, gc=False, kw_only=True):
    format: Literal[
        'mkv', 'mov', 'mp4', 'webm', 'flv', 'mpeg', 'mpg', 'wmv', 'three_gp'
    ]
    source: Source


class Audio(Struct, gc=False, kw_only=True):
    format: Literal[
        'mp3',
        'opus',
        'wav',
        'aac',
        'flac',
        'mp4',
        'ogg',
        'mkv',
        'mka',
        'x-aac',
        'm4a',
        'mpeg',
        'mpga',
        'pcm',
        'webm',
    ]
    source: Source


class ToolUse(Struct, gc=False, kw_only=True):
    toolUseId: str
    name: str
    input: Any


class ResultBlock(Struct, gc=False, kw_only=True):
    text: str | UnsetType = UNSET
    image: Image | UnsetType = UNSET
    document: Document | UnsetType = UNSET


class ToolResult(Struct, gc=False, kw_only=True):
    toolUseId: str
    content: list[ResultBlock]
    status: Literal['success', 'error'] | UnsetType = UNSET


class ReasoningText(Struct, gc=False, kw_only=True):
    text: str
    signature: str | UnsetType = UNSET


class Reasoning(Struct, gc=False, kw_only=True):
    redactedContent: str | UnsetType = UNSET
    reasoningText: ReasoningText | UnsetType = UNSET


class CachePoint(Struct, gc=False, kw_only=True):
    type: Literal['default'] | UnsetType = 'default'
    ttl: Literal['5m', '1h'] | UnsetType = UNSET


class Block(Struct, gc=False, kw_only=True):
    text: str | UnsetType = UNSET
    image: Image | UnsetType = UNSET
    document: Document | UnsetType = UNSET
    video: Video | UnsetType = UNSET
    audio: Audio | UnsetType = UNSET
    toolUse: ToolUse | UnsetType = UNSET
    toolResult: ToolResult | UnsetType = UNSET
    reasoningContent: Reasoning | UnsetType = UNSET
    cachePoint: CachePoint | UnsetType = UNSET


Content: TypeAlias = Block | dict[str, Any]


class Message(Struct, gc=False, kw_only=True):
    role: Literal['user', 'assistant', 'system']
    content: list[Content]


class SystemBlock(Struct, gc=False, kw_only=True):
    text: str | UnsetType = UNSET
    cachePoint: CachePoint | UnsetType = UNSET


class InputSchema(Struct, gc=False, kw_only=True):
    json: Any | UnsetType = UNSET


class ToolSpec(Struct, gc=False, kw_only=True):
    name: str
    inputSchema: InputSchema
    description: str | UnsetType = UNSET


class ToolEntry(Struct, gc=False, kw_only=True):
    toolSpec: ToolSpec | UnsetType = UNSET
    cachePoint: CachePoint | UnsetType = UNSET


Tool: TypeAlias = ToolEntry | dict[str, Any]


class ChosenTool(Struct, gc=False, kw_only=True):
    name: str


class ToolChoice(Struct, gc=False, kw_only=True):
    any: dict[str, Any] | UnsetType = UNSET
    tool: ChosenTool | UnsetType = UNSET


class ToolConfig(Struct, gc=False, kw_only=True):
    tools: list[Tool]
    toolChoice: ToolChoice | UnsetType = UNSET


class InferenceConfig(Struct, gc=False, kw_only=True):
    maxTokens: int | UnsetType = UNSET
    temperature: float | UnsetType = UNSET
    topP: float | UnsetType = UNSET
    stopSequences: list[str] | UnsetType = UNSET


class JsonSchema(Struct, gc=False, kw_only=True):
    schema: str
    name: str | UnsetType = UNSET


class Structure(Struct, gc=False, kw_only=True):
    jsonSchema: JsonSchema | UnsetType = UNSET


class TextFormat(Struct, gc=False, kw_only=True):
    type: Literal['json_schema'] | UnsetType = 'json_schema'
    structure: Structure


class OutputConfig(Struct, gc=False, kw_only=True):
    textFormat: TextFormat | UnsetType = UNSET


class Request(Struct, gc=False, kw_only=True):
    additionalModelRequestFields: Any | UnsetType = UNSET
    messages: list[Message] | UnsetType = UNSET
    system: list[SystemBlock] | UnsetType = UNSET
    toolConfig: ToolConfig | UnsetType = UNSET
    inferenceConfig: InferenceConfig | UnsetType = UNSET
    outputConfig: OutputConfig | UnsetType = UNSET


class CallStart(Struct, gc=False, kw_only=True):
    toolUseId: str | None = None
    name: str | None = None
    type: str | None = None


class ResultStart(Struct, gc=False, kw_only=True):
    toolUseId: str | None = None
    type: str | None = None
    status: str | None = None


class Start(Struct, gc=False, kw_only=True):
    image: dict[str, Any] | None = None
    toolUse: CallStart | None = None
    toolResult: ResultStart | None = None


class CallDelta(Struct, gc=False, kw_only=True):
    input: str | None = None


class ReasoningDelta(Struct, gc=False, kw_only=True):
    text: str | None = None
    signature: str | None = None
    redactedContent: str | None = None


class CitedText(Struct, gc=False, kw_only=True):
    text: str | None = None


class Citation(Struct, gc=False, kw_only=True):
    title: str | None = None
    source: str | None = None
    location: dict[str, Any] | None = None
    sourceContent: list[CitedText] | None = None


class ImageSource(Struct, gc=False, kw_only=True):
    bytes: str | None = None


class ImageBytes(Struct, gc=False, kw_only=True):
    error: dict[str, Any] | None = None
    source: ImageSource | None = None


class Delta(Struct, gc=False, kw_only=True):
    text: str | None = None
    toolResult: list[dict[str, Any]] | None = None
    toolUse: CallDelta | None = None
    reasoningContent: ReasoningDelta | None = None
    citation: Citation | None = None
    image: ImageBytes | None = None


class Usage(Struct, gc=False, kw_only=True):
    inputTokens: int | None = None
    outputTokens: int | None = None
    cacheReadInputTokens: int | None = None
    cacheWriteInputTokens: int | None = None


class Event(Struct, gc=False, kw_only=True):
    contentBlockIndex: int | None = None
    stopReason: str | None = None
    additionalModelResponseFields: Any = None
    start: Start | None = None
    delta: Delta | None = None
    usage: Any = None
    metrics: Any = None
    trace: Any = None
    serviceTier: Any = None
    performanceConfig: Any = None


class WholeCall(Struct, gc=False, kw_only=True):
    toolUseId: str | None = None
    name: str | None = None
    type: str | None = None
    input: Any = None


class WholeResult(Struct, gc=False, kw_only=True):
    toolUseId: str | None = None
    type: str | None = None
    status: str | None = None
    content: list[dict[str, Any]] | None = None


class WholeReasoningText(Struct, gc=False, kw_only=True):
    text: str | None = None
    signature: str | None = None


class WholeReasoning(Struct, gc=False, kw_only=True):
    redactedContent: str | None = None
    reasoningText: WholeReasoningText | None = None


class GeneratedText(Struct, gc=False, kw_only=True):
    text: str


class CitedContent(Struct, gc=False, kw_only=True):
    content: list[GeneratedText] | None = None
    citations: list[Citation] | None = None


class ReplyBlock(Struct, gc=False, kw_only=True):
    text: str | None = None
    toolUse: WholeCall | None = None
    toolResult: WholeResult | None = None
    reasoningContent: WholeReasoning | None = None
    citationsContent: CitedContent | None = None
    image: ImageBytes | None = None


class ReplyMessage(Struct, gc=False, kw_only=True):
    content: list[ReplyBlock]


class Output(Struct, gc=False, kw_only=True):
    message: ReplyMessage


class Reply(Struct, gc=False, kw_only=True):
    output: Output
    stopReason: str | None = None
    additionalModelResponseFields: Any = None
    usage: Any = None
    metrics: Any = None
    trace: Any = None
    serviceTier: Any = None
    performanceConfig: Any = None


class Count(Struct, gc=False, kw_only=True):
    inputTokens: int
