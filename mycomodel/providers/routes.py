"""What holds for every model of a provider, but over one protocol only."""

from typing import Any

from mycomodel.config import Protocol
from mycomodel.providers.families import KIMI_CALL_ID, Fields

_MESSAGES = Protocol.ANTHROPIC_MESSAGES
_RESPONSES = Protocol.OPENAI_RESPONSES
_CHAT = Protocol.OPENAI_COMPLETIONS

_CARRY_AUDIO_AND_VIDEO = (Protocol.GEMINI_GENERATE_CONTENT, Protocol.BEDROCK_CONVERSE)
# Bedrock reserves the whole output limit from the account's rate limit.
_BEDROCK_OUTPUT = 16_384

# A protocol, some providers, and the fields that change.
_ROUTES: tuple[tuple[Protocol, str, dict[str, Any]], ...] = (
    (_CHAT, "azure groq cerebras xai together kimi zai vllm lmstudio", {"reads_documents": False}),
    (_CHAT, "deepseek zai", {"structured_output": "json_mode"}),
    (_CHAT, "kimi", {"call_id": KIMI_CALL_ID}),
    (_CHAT, "gemini", {"unsupported_options": ("seed",)}),
    (_CHAT, "groq", {"unsupported_options": ("logprobs",)}),
    (_CHAT, "ollama", {"unsupported_options": ("parallel_tool_calls",)}),
    (_RESPONSES, "openai azure", {"least_output_tokens": 16}),
    (_RESPONSES, "ollama", {"unsupported_options": ("parallel_tool_calls", "logprobs")}),
    (_RESPONSES, "llamacpp", {"structured_output": "none", "unsupported_options": ("logprobs",)}),
    (_MESSAGES, "ollama", {"unsupported_options": ("parallel_tool_calls",)}),
    (_MESSAGES, "ollama llamacpp", {"structured_output": "none"}),
    (_MESSAGES, "azure", {"tool_schemas": "any"}),
    (_MESSAGES, "bedrock vertex", {"fetches_images": False}),
    # Whether these read the schema is unknown, so the model is shown it too.
    (_MESSAGES, "deepseek kimi zai", {"structured_output": "grammar"}),
)


def apply_route_rules(fields: Fields, provider: str, protocol: Protocol) -> None:
    for served, providers, changes in _ROUTES:
        if served is protocol and provider in providers.split():
            unsupported = fields["unsupported_options"] + changes.get("unsupported_options", ())
            fields |= changes | {"unsupported_options": unsupported}
    if protocol not in _CARRY_AUDIO_AND_VIDEO:
        fields["reads_audio"] = fields["reads_video"] = False
    if protocol is Protocol.OLLAMA_CHAT:
        # The window is sent as `num_ctx`, and the server allocates all of it.
        fields["context_window_tokens"] = None
    if protocol is _MESSAGES and provider == "bedrock":
        fields["default_output_tokens"] = min(fields["default_output_tokens"], _BEDROCK_OUTPUT)
    if protocol is _MESSAGES and fields["thinking_off"]:
        # With no effort given, a model that has a switch is left as it is.
        fields["thinks_unasked"] = True
