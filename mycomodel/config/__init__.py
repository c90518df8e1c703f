"""Which model to call, where, and how."""

from mycomodel.config.dialect import Dialect
from mycomodel.config.enums import Effort, Protocol, ThinkingMode
from mycomodel.config.options import Options
from mycomodel.config.settings import (
    AnthropicBackendConfig,
    AuthToken,
    BackendConfig,
    BedrockBackendConfig,
    GeminiBackendConfig,
    GenerativeModelConfig,
    ModelSpec,
    OllamaBackendConfig,
    OpenAIBackendConfig,
    OpenAICompletionsBackendConfig,
    OpenAIResponsesBackendConfig,
    RetryPolicy,
)

__all__ = [
    "AnthropicBackendConfig",
    "AuthToken",
    "BackendConfig",
    "BedrockBackendConfig",
    "Dialect",
    "Effort",
    "GeminiBackendConfig",
    "GenerativeModelConfig",
    "ModelSpec",
    "OllamaBackendConfig",
    "OpenAIBackendConfig",
    "OpenAICompletionsBackendConfig",
    "OpenAIResponsesBackendConfig",
    "Options",
    "Protocol",
    "RetryPolicy",
    "ThinkingMode",
]
