# Generated from schemas/gemini.json by `make regen`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from msgspec import UNSET, Struct, UnsetType


class Text(Struct, gc=False, kw_only=True):
    text: str
    thought: bool | UnsetType = UNSET
    thoughtSignature: str | UnsetType = UNSET


class Blob(Struct, gc=False, kw_only=True):
    mimeType: str
    data: str


class Inline(Struct, gc=False, kw_only=True):
    inlineData: Blob
    thought: bool | UnsetType = UNSET
    thoughtSignature: str | UnsetType = UNSET


class FileData(Struct, gc=False, kw_only=True):
    mimeType: str
    fileUri: str


class File(Struct, gc=False, kw_only=True):
    fileData: FileData


class FunctionCall(Struct, gc=False, kw_only=True):
    name: str
    args: Any
    id: str | UnsetType = UNSET


class Call(Struct, gc=False, kw_only=True):
    functionCall: FunctionCall
    thoughtSignature: str | UnsetType = UNSET


class ResultMedia(Struct, gc=False, kw_only=True):
    inlineData: Blob


class FunctionResponse(Struct, gc=False, kw_only=True):
    name: str
    response: dict[str, Any]
    id: str | UnsetType = UNSET
    parts: list[ResultMedia] | UnsetType = UNSET


class Result(Struct, gc=False, kw_only=True):
    functionResponse: FunctionResponse


Part: TypeAlias = Text | Inline | File | Call | Result | dict[str, Any]


class Content(Struct, gc=False, kw_only=True):
    parts: list[Part]
    role: str | UnsetType = UNSET


class Function(Struct, gc=False, kw_only=True):
    name: str
    parametersJsonSchema: Any
    description: str | UnsetType = UNSET


class Functions(Struct, gc=False, kw_only=True):
    functionDeclarations: list[Function]


Tool: TypeAlias = Functions | dict[str, Any]


class CallingConfig(Struct, gc=False, kw_only=True):
    mode: Literal['MODE_UNSPECIFIED', 'AUTO', 'ANY', 'NONE', 'VALIDATED']
    allowedFunctionNames: list[str] | UnsetType = UNSET


class ToolConfig(Struct, gc=False, kw_only=True):
    includeServerSideToolInvocations: bool | UnsetType = UNSET
    functionCallingConfig: CallingConfig | UnsetType = UNSET


class ThinkingConfig(Struct, gc=False, kw_only=True):
    includeThoughts: bool | UnsetType = UNSET
    thinkingBudget: int | UnsetType = UNSET
    thinkingLevel: (
        Literal[
            'THINKING_LEVEL_UNSPECIFIED', 'MINIMAL', 'LOW', 'MEDIUM', 'HIGH', 'XHIGH'
        ]
        | UnsetType
    ) = UNSET


class GenerationConfig(Struct, gc=False, kw_only=True):
    maxOutputTokens: int | UnsetType = UNSET
    temperature: float | UnsetType = UNSET
    topP: float | UnsetType = UNSET
    stopSequences: list[str] | UnsetType = UNSET
    seed: int | UnsetType = UNSET
    responseLogprobs: bool | UnsetType = UNSET
    logprobs: int | UnsetType = UNSET
    responseMimeType: str | UnsetType = UNSET
    responseJsonSchema: Any | UnsetType = UNSET
    thinkingConfig: ThinkingConfig | UnsetType = UNSET


class Request(Struct, gc=False, kw_only=True):
    contents: list[Content]
    continuationToken: str | UnsetType = UNSET
    systemInstruction: Content | UnsetType = UNSET
    tools: list[Tool] | UnsetType = UNSET
    toolConfig: ToolConfig | UnsetType = UNSET
    generationConfig: GenerationConfig | UnsetType = UNSET


class ReplyBlob(Struct, gc=False, kw_only=True):
    data: str
    mimeType: str | None = None


class PartialArg(Struct, gc=False, kw_only=True):
    jsonPath: str
    stringValue: str | None = None
    boolValue: bool | None = None
    willContinue: bool | None = None
    numberValue: int | float | None = None


class ReplyCall(Struct, gc=False, kw_only=True):
    id: str | None = None
    name: str | None = None
    args: dict[str, Any] | None = None
    willContinue: bool | None = None
    partialArgs: list[PartialArg] | None = None


class ReplyPart(Struct, gc=False, kw_only=True):
    text: str | None = None
    thought: bool | None = None
    thoughtSignature: str | None = None
    fileData: dict[str, Any] | None = None
    executableCode: dict[str, Any] | None = None
    codeExecutionResult: dict[str, Any] | None = None
    toolCall: dict[str, Any] | None = None
    toolResponse: dict[str, Any] | None = None
    audioTranscription: dict[str, Any] | None = None
    functionResponse: dict[str, Any] | None = None
    inlineData: ReplyBlob | None = None
    functionCall: ReplyCall | None = None


class ReplyContent(Struct, gc=False, kw_only=True):
    parts: list[ReplyPart] | None = None


class WebSource(Struct, gc=False, kw_only=True):
    uri: str | None = None
    title: str | None = None


class RetrievedSource(Struct, gc=False, kw_only=True):
    uri: str | None = None
    title: str | None = None
    text: str | None = None
    documentName: str | None = None


class MapsSource(Struct, gc=False, kw_only=True):
    uri: str | None = None
    title: str | None = None
    text: str | None = None


class ImageSource(Struct, gc=False, kw_only=True):
    sourceUri: str | None = None
    title: str | None = None


class GroundingChunk(Struct, gc=False, kw_only=True):
    web: WebSource | None = None
    retrievedContext: RetrievedSource | None = None
    maps: MapsSource | None = None
    image: ImageSource | None = None


class Segment(Struct, gc=False, kw_only=True):
    startIndex: int | None = None
    endIndex: int | None = None
    text: str | None = None


class GroundingSupport(Struct, gc=False, kw_only=True):
    groundingChunkIndices: list[int] | None = None
    segment: Segment | None = None


class Grounding(Struct, gc=False, kw_only=True):
    groundingChunks: list[GroundingChunk] | None = None
    groundingSupports: list[GroundingSupport] | None = None


class Quote(Struct, gc=False, kw_only=True):
    startIndex: int | None = None
    endIndex: int | None = None
    uri: str | None = None
    title: str | None = None


class Quotes(Struct, gc=False, kw_only=True):
    citations: list[Quote] | None = None
    citationSources: list[Quote] | None = None


class Token(Struct, gc=False, kw_only=True):
    token: str | None = None
    logProbability: float | None = None


class TopTokens(Struct, gc=False, kw_only=True):
    candidates: list[Token] | None = None


class Logprobs(Struct, gc=False, kw_only=True):
    chosenCandidates: list[Token] | None = None
    topCandidates: list[TopTokens] | None = None


class Candidate(Struct, gc=False, kw_only=True):
    index: int | None = None
    finishReason: str | None = None
    finishMessage: str | None = None
    continuationToken: str | None = None
    content: ReplyContent | None = None
    groundingMetadata: Any = None
    citationMetadata: Any = None
    logprobsResult: Any = None
    safetyRatings: Any = None
    urlContextMetadata: Any = None


class Feedback(Struct, gc=False, kw_only=True):
    blockReason: str | None = None
    blockReasonMessage: str | None = None


class Usage(Struct, gc=False, kw_only=True):
    promptTokenCount: int | None = None
    cachedContentTokenCount: int | None = None
    toolUsePromptTokenCount: int | None = None
    candidatesTokenCount: int | None = None
    thoughtsTokenCount: int | None = None
    totalTokenCount: int | None = None


class Chunk(Struct, gc=False, kw_only=True):
    modelVersion: str | None = None
    responseId: str | None = None
    candidates: list[Candidate] | None = None
    promptFeedback: Feedback | None = None
    usageMetadata: Usage | None = None
    error: dict[str, Any] | str | None = None


class Count(Struct, gc=False, kw_only=True):
    totalTokens: int
