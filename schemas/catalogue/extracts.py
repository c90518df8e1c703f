"""What we take from each table: the chat models of our providers, and no price or prose."""

import json
import re
from typing import Any

from mycomodel.providers.names import catalogue_id
from schemas.slicing import DriftError

Row = dict[str, Any]
Extract = dict[str, dict[str, Row]]
"""Rows by provider and model id, with the source's own field names."""

# Our name, pi-ai's file, and a pattern of litellm's provider names.
_PROVIDERS = (
    ("anthropic", "anthropic", "anthropic"),
    ("openai", "openai", "openai"),
    ("gemini", "google", "gemini"),
    ("xai", "xai", "xai"),
    ("deepseek", "deepseek", "deepseek"),
    ("kimi", "moonshotai", "moonshot"),
    ("zai", "zai", "zai"),
    ("mistral", "mistral", "mistral"),
    ("groq", "groq", "groq"),
    ("cerebras", "cerebras", "cerebras"),
    ("together", "together", "together_ai"),
    ("openrouter", "openrouter", "openrouter"),
    ("azure", "azure", "azure|azure_ai"),
    ("vertex", "google-vertex", "vertex_ai|vertex_ai-(anthropic_models|language-models)"),
    ("bedrock", "amazon-bedrock", "bedrock|bedrock_converse|bedrock_mantle"),
)
_PI_FIELDS = ("contextWindow", "maxTokens", "input", "reasoning", "thinkingLevelMap")
_PI_QUIRKS = ("forceAdaptiveThinking", "supportsTemperature", "supportsReasoningEffort")
_LITELLM_FIELDS = re.compile(
    r"max_(input|output)_tokens|supported_modalities|reasoning_effort_levels|thinking_always_on"
    r"|supports_(vision|(pdf|audio|video)_input|tool_choice|forced_tool_use|sampling_params"
    r"|response_schema|logprobs|stop_sequences|reasoning"
    r"|(none|minimal|low|xhigh|max)_reasoning_effort|(adaptive|between_tools)_thinking)"
)
_ONE_SEGMENT_IDS = ("azure", "bedrock")  # In litellm, a further segment is a region or a tariff.


def from_pi(files: dict[str, Any]) -> Extract:
    extract = {}
    for provider, file, _ in _PROVIDERS:
        rows = {}
        for models in files.get(file, {}).values():
            for model in models.values():
                if model.get("type", "chat") == "chat":
                    quirks = model.get("compat", {})
                    row = {name: model[name] for name in _PI_FIELDS if name in model}
                    row |= {name: quirks[name] for name in _PI_QUIRKS if name in quirks}
                    rows[model["id"]] = row
        extract[provider] = _by_catalogue_id("pi-ai", provider, rows)
    return extract


def from_litellm(table: dict[str, Row]) -> Extract:
    extract = {}
    for provider, _, names in _PROVIDERS:
        rows: dict[str, Row] = {}
        # Where a model is listed twice, as on Bedrock's two hosts, the shorter key wins.
        for key in sorted(table, key=len):
            model = table[key]
            is_chat = model.get("mode") in ("chat", "responses")
            if is_chat and re.fullmatch(names, model.get("litellm_provider", "")):
                api_id = re.sub(f"^({names})/", "", key)
                if "/" not in api_id or provider not in _ONE_SEGMENT_IDS:
                    fields = sorted(filter(_LITELLM_FIELDS.fullmatch, model))
                    rows.setdefault(api_id, {name: model[name] for name in fields})
        extract[provider] = _by_catalogue_id("litellm", provider, rows)
    return extract


def _by_catalogue_id(source: str, provider: str, rows: dict[str, Row]) -> dict[str, Row]:
    if not rows:
        raise DriftError(f"{source}: the models of {provider} are gone upstream")
    unique: dict[str, Row] = {}
    for api_id in sorted(rows, key=lambda api_id: (len(api_id), api_id)):
        unique.setdefault(catalogue_id(provider, api_id), rows[api_id])
    return dict(sorted(unique.items()))


def one_row_a_line(table: dict[str, Any]) -> str:
    """JSON in which a change to a model is a change to one line."""
    return _spread(table) + "\n"


def _spread(value: Any) -> str:
    if isinstance(value, dict) and value and all(isinstance(v, dict) for v in value.values()):
        lines = (f"{json.dumps(key)}: {_spread(each)}" for key, each in value.items())
        return "{\n" + ",\n".join(lines) + "\n}"
    return json.dumps(value, separators=(",", ":"))
