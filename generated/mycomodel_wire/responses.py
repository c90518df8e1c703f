# Generated from schemas/responses.json by `make regen`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from msgspec import UNSET, Struct, UnsetType


class FunctionTool(Struct, gc=False, kw_only=True):
    type: Literal['function'] | UnsetType = 'function'
    name: str
    parameters: dict[str, Any]
    strict: bool
    description: str | UnsetType = UNSET


Tool: TypeAlias = FunctionTool | dict[str, Any]


class InputText(Struct, gc=False, kw_only=True, tag_field='type', tag='input_text'):
    text: str


class InputImage(Struct, gc=False, kw_only=True, tag_field='type', tag='input_image'):
    detail: Literal['low', 'high', 'auto', 'original']
    image_url: str | UnsetType = UNSET


class InputFile(Struct, gc=False, kw_only=True, tag_field='type', tag='input_file'):
    filename: str | UnsetType = UNSET
    file_data: str | UnsetType = UNSET
    file_url: str | UnsetType = UNSET


InputPart: TypeAlias = InputText | InputImage | InputFile


class Message(Struct, gc=False, kw_only=True):
    type: Literal['message'] | UnsetType = 'message'
    role: Literal['user', 'assistant', 'system', 'developer']
    content: list[InputPart] | str
    phase: Literal['commentary', 'final_answer'] | UnsetType = UNSET


class FunctionCall(Struct, gc=False, kw_only=True):
    type: Literal['function_call'] | UnsetType = 'function_call'
    call_id: str
    name: str
    arguments: str
    namespace: str | UnsetType = UNSET
    status: Literal['in_progress', 'completed', 'incomplete'] | UnsetType = UNSET


class FunctionCallOutput(Struct, gc=False, kw_only=True):
    type: Literal['function_call_output'] | UnsetType = 'function_call_output'
    call_id: str
    output: list[InputPart] | str


class SummaryText(Struct, gc=False, kw_only=True):
    type: Literal['summary_text'] | UnsetType = 'summary_text'
    text: str


class ReasoningText(Struct, gc=False, kw_only=True):
    type: Literal['reasoning_text'] | UnsetType = 'reasoning_text'
    text: str


class Reasoning(Struct, gc=False, kw_only=True):
    type: Literal['reasoning'] | UnsetType = 'reasoning'
    summary: list[SummaryText]
    id: str | UnsetType = UNSET
    encrypted_content: str | UnsetType = UNSET
    content: list[ReasoningText] | UnsetType = UNSET


InputItem: TypeAlias = (
    Message | FunctionCall | FunctionCallOutput | Reasoning | dict[str, Any]
)


class ChooseFunction(Struct, gc=False, kw_only=True):
    type: Literal['function'] | UnsetType = 'function'
    name: str


class ReasoningConfig(Struct, gc=False, kw_only=True):
    effort: (
        Literal['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] | UnsetType
    ) = UNSET
    summary: Literal['auto', 'concise', 'detailed'] | UnsetType = UNSET


class Format(Struct, gc=False, kw_only=True):
    type: Literal['json_schema'] | UnsetType = 'json_schema'
    name: str
    schema: dict[str, Any]
    strict: bool | UnsetType = UNSET


class TextConfig(Struct, gc=False, kw_only=True):
    format: Format | UnsetType = UNSET


class Request(Struct, gc=False, kw_only=True):
    stream: bool
    model: str | UnsetType = UNSET
    instructions: str | UnsetType = UNSET
    store: bool | UnsetType = UNSET
    include: (
        list[
            Literal[
                'file_search_call.results',
                'web_search_call.results',
                'web_search_call.action.sources',
                'message.input_image.image_url',
                'computer_call_output.output.image_url',
                'code_interpreter_call.outputs',
                'reasoning.encrypted_content',
                'message.output_text.logprobs',
            ]
        ]
        | UnsetType
    ) = UNSET
    max_output_tokens: int | UnsetType = UNSET
    temperature: float | UnsetType = UNSET
    top_p: float | UnsetType = UNSET
    top_logprobs: int | UnsetType = UNSET
    parallel_tool_calls: bool | UnsetType = UNSET
    tools: list[Tool] | UnsetType = UNSET
    input: list[InputItem] | str | UnsetType = UNSET
    tool_choice: Literal['none', 'auto', 'required'] | ChooseFunction | UnsetType = (
        UNSET
    )
    reasoning: ReasoningConfig | UnsetType = UNSET
    text: TextConfig | UnsetType = UNSET


class Opening(Struct, gc=False, kw_only=True):
    model: str | None = None


class Created(Struct, gc=False, kw_only=True, tag_field='type', tag='response.created'):
    response: Opening | None = None


class Annotation(Struct, gc=False, kw_only=True):
    url: str | None = None
    title: str | None = None
    start_index: int | None = None
    end_index: int | None = None
    file_id: str | None = None
    filename: str | None = None


class MessagePart(Struct, gc=False, kw_only=True):
    type: str | None = None
    text: str | None = None
    refusal: str | None = None
    annotations: list[Annotation] | None = None
    logprobs: Any = None


class MessageItem(Struct, gc=False, kw_only=True, tag_field='type', tag='message'):
    id: str | None = None
    phase: str | None = None
    status: str | None = None
    content: list[MessagePart] | None = None


class CallItem(Struct, gc=False, kw_only=True, tag_field='type', tag='function_call'):
    id: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: str | None = None
    namespace: str | None = None
    status: str | None = None


class Thought(Struct, gc=False, kw_only=True):
    text: str | None = None


class ReasoningItem(Struct, gc=False, kw_only=True, tag_field='type', tag='reasoning'):
    id: str | None = None
    encrypted_content: str | None = None
    summary: list[Thought] | None = None
    content: list[Thought] | None = None


class ImageItem(
    Struct, gc=False, kw_only=True, tag_field='type', tag='image_generation_call'
):
    id: str | None = None
    result: str | None = None
    output_format: str | None = None


Item: TypeAlias = MessageItem | CallItem | ReasoningItem | ImageItem


class ItemAdded(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.output_item.added'
):
    item: dict[str, Any]
    output_index: int | None = None


class ItemDone(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.output_item.done'
):
    item: dict[str, Any]
    output_index: int | None = None


class TextDelta(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.output_text.delta'
):
    delta: str
    item_id: str | None = None
    output_index: int | None = None


class TextDone(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.output_text.done'
):
    text: str | None = None
    item_id: str | None = None
    output_index: int | None = None
    content_index: int | None = None
    logprobs: Any = None


class DonePart(Struct, gc=False, kw_only=True):
    type: str | None = None
    text: str | None = None
    refusal: str | None = None


class PartDone(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.content_part.done'
):
    item_id: str | None = None
    output_index: int | None = None
    content_index: int | None = None
    part: DonePart | None = None


class RefusalDone(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.refusal.done'
):
    refusal: str | None = None


class SummaryDone(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.reasoning_summary_text.done',
):
    text: str | None = None
    item_id: str | None = None
    output_index: int | None = None
    summary_index: int | None = None


class ReasoningDone(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.reasoning_text.done'
):
    text: str | None = None
    item_id: str | None = None
    output_index: int | None = None


class AudioDelta(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.audio.delta'
):
    pass


class TranscriptDelta(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.audio.transcript.delta',
):
    pass


class RefusalDelta(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.refusal.delta'
):
    delta: str
    item_id: str | None = None
    output_index: int | None = None


class ArgumentsDelta(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.function_call_arguments.delta',
):
    delta: str
    item_id: str | None = None
    output_index: int | None = None


class ArgumentsDone(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.function_call_arguments.done',
):
    arguments: str | None = None
    item_id: str | None = None
    output_index: int | None = None


class SummaryDelta(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.reasoning_summary_text.delta',
):
    delta: str
    item_id: str | None = None
    output_index: int | None = None
    summary_index: int | None = None


class ReasoningDelta(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.reasoning_text.delta',
):
    delta: str
    item_id: str | None = None
    output_index: int | None = None


class AnnotationAdded(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.output_text.annotation.added',
):
    item_id: str | None = None
    output_index: int | None = None
    annotation: Annotation | None = None


class InputDetails(Struct, gc=False, kw_only=True):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class OutputDetails(Struct, gc=False, kw_only=True):
    reasoning_tokens: int | None = None


class Usage(Struct, gc=False, kw_only=True):
    input_tokens: int | None = None
    output_tokens: int | None = None
    total_tokens: int | None = None
    input_tokens_details: InputDetails | None = None
    output_tokens_details: OutputDetails | None = None


class IncompleteDetails(Struct, gc=False, kw_only=True):
    reason: str | None = None


class Response(Struct, gc=False, kw_only=True):
    id: str | None = None
    model: str | None = None
    status: str | None = None
    service_tier: str | None = None
    output: list[dict[str, Any]] | None = None
    usage: Any = None
    incomplete_details: IncompleteDetails | None = None
    error: Any = None
    input_transformations: Any = None


class Completed(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.completed'
):
    response: Response


class Incomplete(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.incomplete'
):
    response: Response


class Failed(Struct, gc=False, kw_only=True, tag_field='type', tag='response.failed'):
    response: Response


class Error(Struct, gc=False, kw_only=True, tag_field='type', tag='error'):
    pass


class Keepalive(Struct, gc=False, kw_only=True, tag_field='type', tag='keepalive'):
    pass


class SkippedResponseAudioDone(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.audio.done'
):
    pass


class SkippedResponseAudioTranscriptDone(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.audio.transcript.done',
):
    pass


class SkippedResponseCodeInterpreterCallCompleted(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.code_interpreter_call.completed',
):
    pass


class SkippedResponseCodeInterpreterCallInProgress(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.code_interpreter_call.in_progress',
):
    pass


class SkippedResponseCodeInterpreterCallInterpreting(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.code_interpreter_call.interpreting',
):
    pass


class SkippedResponseCodeInterpreterCallCodeDelta(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.code_interpreter_call_code.delta',
):
    pass


class SkippedResponseCodeInterpreterCallCodeDone(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.code_interpreter_call_code.done',
):
    pass


class SkippedResponseCompactionCompacting(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.compaction.compacting',
):
    pass


class SkippedResponseContentPartAdded(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.content_part.added'
):
    pass


class SkippedResponseCustomToolCallInputDelta(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.custom_tool_call_input.delta',
):
    pass


class SkippedResponseCustomToolCallInputDone(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.custom_tool_call_input.done',
):
    pass


class SkippedResponseFileSearchCallCompleted(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.file_search_call.completed',
):
    pass


class SkippedResponseFileSearchCallInProgress(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.file_search_call.in_progress',
):
    pass


class SkippedResponseFileSearchCallSearching(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.file_search_call.searching',
):
    pass


class SkippedResponseImageGenerationCallCompleted(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.image_generation_call.completed',
):
    pass


class SkippedResponseImageGenerationCallGenerating(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.image_generation_call.generating',
):
    pass


class SkippedResponseImageGenerationCallInProgress(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.image_generation_call.in_progress',
):
    pass


class SkippedResponseImageGenerationCallPartialImage(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.image_generation_call.partial_image',
):
    pass


class SkippedResponseInProgress(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.in_progress'
):
    pass


class SkippedResponseMcpCallCompleted(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.mcp_call.completed'
):
    pass


class SkippedResponseMcpCallFailed(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.mcp_call.failed'
):
    pass


class SkippedResponseMcpCallInProgress(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.mcp_call.in_progress',
):
    pass


class SkippedResponseMcpCallArgumentsDelta(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.mcp_call_arguments.delta',
):
    pass


class SkippedResponseMcpCallArgumentsDone(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.mcp_call_arguments.done',
):
    pass


class SkippedResponseMcpListToolsCompleted(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.mcp_list_tools.completed',
):
    pass


class SkippedResponseMcpListToolsFailed(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.mcp_list_tools.failed',
):
    pass


class SkippedResponseMcpListToolsInProgress(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.mcp_list_tools.in_progress',
):
    pass


class SkippedResponseQueued(
    Struct, gc=False, kw_only=True, tag_field='type', tag='response.queued'
):
    pass


class SkippedResponseReasoningSummaryPartAdded(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.reasoning_summary_part.added',
):
    pass


class SkippedResponseReasoningSummaryPartDone(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.reasoning_summary_part.done',
):
    pass


class SkippedResponseShellCallCommandAdded(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.shell_call_command.added',
):
    pass


class SkippedResponseShellCallCommandDelta(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.shell_call_command.delta',
):
    pass


class SkippedResponseShellCallCommandDone(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.shell_call_command.done',
):
    pass


class SkippedResponseShellCallOutputContentDelta(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.shell_call_output_content.delta',
):
    pass


class SkippedResponseShellCallOutputContentDone(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.shell_call_output_content.done',
):
    pass


class SkippedResponseWebSearchCallCompleted(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.web_search_call.completed',
):
    pass


class SkippedResponseWebSearchCallInProgress(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.web_search_call.in_progress',
):
    pass


class SkippedResponseWebSearchCallSearching(
    Struct,
    gc=False,
    kw_only=True,
    tag_field='type',
    tag='response.web_search_call.searching',
):
    pass


Event: TypeAlias = (
    Created
    | ItemAdded
    | ItemDone
    | TextDelta
    | TextDone
    | PartDone
    | RefusalDone
    | SummaryDone
    | ReasoningDone
    | AudioDelta
    | TranscriptDelta
    | RefusalDelta
    | ArgumentsDelta
    | ArgumentsDone
    | SummaryDelta
    | ReasoningDelta
    | AnnotationAdded
    | Completed
    | Incomplete
    | Failed
    | Error
    | Keepalive
    | SkippedResponseAudioDone
    | SkippedResponseAudioTranscriptDone
    | SkippedResponseCodeInterpreterCallCompleted
    | SkippedResponseCodeInterpreterCallInProgress
    | SkippedResponseCodeInterpreterCallInterpreting
    | SkippedResponseCodeInterpreterCallCodeDelta
    | SkippedResponseCodeInterpreterCallCodeDone
    | SkippedResponseCompactionCompacting
    | SkippedResponseContentPartAdded
    | SkippedResponseCustomToolCallInputDelta
    | SkippedResponseCustomToolCallInputDone
    | SkippedResponseFileSearchCallCompleted
    | SkippedResponseFileSearchCallInProgress
    | SkippedResponseFileSearchCallSearching
    | SkippedResponseImageGenerationCallCompleted
    | SkippedResponseImageGenerationCallGenerating
    | SkippedResponseImageGenerationCallInProgress
    | SkippedResponseImageGenerationCallPartialImage
    | SkippedResponseInProgress
    | SkippedResponseMcpCallCompleted
    | SkippedResponseMcpCallFailed
    | SkippedResponseMcpCallInProgress
    | SkippedResponseMcpCallArgumentsDelta
    | SkippedResponseMcpCallArgumentsDone
    | SkippedResponseMcpListToolsCompleted
    | SkippedResponseMcpListToolsFailed
    | SkippedResponseMcpListToolsInProgress
    | SkippedResponseQueued
    | SkippedResponseReasoningSummaryPartAdded
    | SkippedResponseReasoningSummaryPartDone
    | SkippedResponseShellCallCommandAdded
    | SkippedResponseShellCallCommandDelta
    | SkippedResponseShellCallCommandDone
    | SkippedResponseShellCallOutputContentDelta
    | SkippedResponseShellCallOutputContentDone
    | SkippedResponseWebSearchCallCompleted
    | SkippedResponseWebSearchCallInProgress
    | SkippedResponseWebSearchCallSearching
)


class Count(Struct, gc=False, kw_only=True):
    input_tokens: int
