"""Backend-independent messages and streaming drivers for language model APIs."""

from typing import TYPE_CHECKING

from mycomodel import history
from mycomodel._util.late_imports import late_names
from mycomodel.accumulator import GenerateOutput, MessageAccumulator
from mycomodel.config import (
    AnthropicBackendConfig,
    AuthToken,
    BackendConfig,
    BedrockBackendConfig,
    Dialect,
    Effort,
    GeminiBackendConfig,
    GenerativeModelConfig,
    ModelSpec,
    OllamaBackendConfig,
    OpenAIBackendConfig,
    OpenAICompletionsBackendConfig,
    OpenAIResponsesBackendConfig,
    Options,
    Protocol,
    RetryPolicy,
    ThinkingMode,
)
from mycomodel.content import Citation, Content, Document, Image, Text, Thinking, answer_content
from mycomodel.errors import (
    AuthenticationError,
    ExecutionError,
    GenerateError,
    HistoryError,
    MalformedResponseError,
    ModelCreationError,
    MycoError,
    NetworkError,
    ParseError,
    QuotaError,
    RateLimitError,
    Recovery,
    RefusalError,
    ReplayRefusedError,
    RequestTooLargeError,
    StreamTimeoutError,
)
from mycomodel.messages import (
    AssistantMessage,
    Message,
    Replay,
    ToolResult,
    ToolResults,
    ToolUse,
    TurnEndReason,
    UserMessage,
)
from mycomodel.parts import (
    CitationDelta,
    ContentDelta,
    ContentKind,
    ContentStart,
    GenerationEvent,
    GenerationFailure,
    ImageDelta,
    MessagePart,
    MessageStart,
    TextDelta,
    ThinkingDelta,
    TokenUsage,
    ToolUseDelta,
    ToolUseStart,
    TurnEnd,
)
from mycomodel.response_info import ResponseInfo, TokenLogprob
from mycomodel.tools import ProviderTool, Tool, ToolSpec

# What needs asyncio or the protocols is loaded at its first use, so importing stays quick.
if TYPE_CHECKING:
    from mycomodel.auth.aws import AwsAuth
    from mycomodel.auth.google import GoogleAuth
    from mycomodel.generation import Generation, GenerativeModel
    from mycomodel.model import Model, count_tokens, new
    from mycomodel.presets import Settings, connect
    from mycomodel.preview import CallPreview, JsonPreview
    from mycomodel.protocols.codec import Codec
    from mycomodel.providers.capabilities import Capabilities
    from mycomodel.wrappers.blocking import BlockingGeneration, BlockingModel, blocking
    from mycomodel.wrappers.extraction import extract
    from mycomodel.wrappers.fallback import with_fallback
    from mycomodel.wrappers.limit import with_limit
    from mycomodel.wrappers.retry import with_retry
    from mycomodel.wrappers.tracing import with_tracing
else:
    _LATE = {
        "auth.aws": ("AwsAuth",),
        "auth.google": ("GoogleAuth",),
        "generation": ("Generation", "GenerativeModel"),
        "model": ("Model", "count_tokens", "new"),
        "presets": ("Settings", "connect"),
        "preview": ("CallPreview", "JsonPreview"),
        "protocols.codec": ("Codec",),
        "providers.capabilities": ("Capabilities",),
        "wrappers.blocking": ("BlockingGeneration", "BlockingModel", "blocking"),
        "wrappers.extraction": ("extract",),
        "wrappers.limit": ("with_limit",),
        "wrappers.fallback": ("with_fallback",),
        "wrappers.retry": ("with_retry",),
        "wrappers.tracing": ("with_tracing",),
    }

    __getattr__ = late_names(__name__, _LATE)

    def __dir__():
        return __all__


__all__ = [
    "AnthropicBackendConfig",
    "AssistantMessage",
    "AuthToken",
    "AuthenticationError",
    "AwsAuth",
    "BackendConfig",
    "BedrockBackendConfig",
    "BlockingGeneration",
    "BlockingModel",
    "CallPreview",
    "Capabilities",
    "Citation",
    "CitationDelta",
    "Codec",
    "Content",
    "ContentDelta",
    "ContentKind",
    "ContentStart",
    "Dialect",
    "Document",
    "Effort",
    "ExecutionError",
    "GeminiBackendConfig",
    "GenerateError",
    "GenerateOutput",
    "Generation",
    "GenerationEvent",
    "GenerationFailure",
    "GenerativeModel",
    "GenerativeModelConfig",
    "GoogleAuth",
    "HistoryError",
    "Image",
    "ImageDelta",
    "JsonPreview",
    "MalformedResponseError",
    "Message",
    "MessageAccumulator",
    "MessagePart",
    "MessageStart",
    "Model",
    "ModelCreationError",
    "ModelSpec",
    "MycoError",
    "NetworkError",
    "OllamaBackendConfig",
    "OpenAIBackendConfig",
    "OpenAICompletionsBackendConfig",
    "OpenAIResponsesBackendConfig",
    "Options",
    "ParseError",
    "Protocol",
    "ProviderTool",
    "QuotaError",
    "RateLimitError",
    "Recovery",
    "RefusalError",
    "Replay",
    "ReplayRefusedError",
    "RequestTooLargeError",
    "ResponseInfo",
    "RetryPolicy",
    "Settings",
    "StreamTimeoutError",
    "Text",
    "TextDelta",
    "Thinking",
    "ThinkingDelta",
    "ThinkingMode",
    "TokenLogprob",
    "TokenUsage",
    "Tool",
    "ToolResult",
    "ToolResults",
    "ToolSpec",
    "ToolUse",
    "ToolUseDelta",
    "ToolUseStart",
    "TurnEnd",
    "TurnEndReason",
    "UserMessage",
    "answer_content",
    "blocking",
    "connect",
    "count_tokens",
    "extract",
    "history",
    "new",
    "with_fallback",
    "with_limit",
    "with_retry",
    "with_tracing",
]
