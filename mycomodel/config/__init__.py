"""Which model to call, where, and how."""

from mycomodel.config.dialect import Dialect
from mycomodel.config.enums import Effort, Protocol, ThinkingMode
from mycomodel.config.options import Options
from mycomodel.config.settings import (
    AnthropicBackendConfig,
    AuthToken,
    BackendConfig,
    GenerativeModelConfig,
    ModelSpec,
    OpenAIBackendConfig,
    OpenAICompletionsBackendConfig,
    OpenAIResponsesBackendConfig,
    RetryPolicy,
)

__all__ = [
    "AnthropicBackendConfig",
    "AuthToken",
    "BackendConfig",
    "Dialect",
    "Effort",
    "GenerativeModelConfig",
    "ModelSpec",
    "OpenAIBackendConfig",
    "OpenAICompletionsBackendConfig",
    "OpenAIResponsesBackendConfig",
    "Options",
    "Protocol",
    "RetryPolicy",
    "ThinkingMode",
]
