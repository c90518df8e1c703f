"""Two rows about a model become one. Where they disagree, we take what cannot be refused."""

import re
from typing import Any

import msgspec

from mycomodel.providers.catalogue import MAKERS, ModelFacts
from mycomodel.providers.names import parse_name
from schemas.catalogue.extracts import Extract, Row
from schemas.catalogue.overrides import OVERRIDES
from schemas.slicing import DriftError

_LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
_USUAL_LEVELS = {"low", "medium", "high"}
# The clouds run a maker's own API, so what the maker refuses, they refuse.
_CLOUDS = ("azure", "vertex", "bedrock")
# For these, litellm leaves out only the flags that are false.
_FULLY_FLAGGED = ("openai", "anthropic", "deepseek", "groq", "cerebras", "mistral")
# These turn a PDF into text for a model that cannot see.
_EXTRACT_PDFS = ("openrouter", "mistral", "bedrock")


def merge(pi: Extract, litellm: Extract) -> Extract:
    catalogue: Extract = {}
    for provider in pi:
        ours, theirs = pi[provider], litellm[provider]
        catalogue[provider] = {
            api_id: _facts(provider, api_id, ours.get(api_id, {}), theirs.get(api_id, {}))
            for api_id in sorted(ours.keys() | theirs.keys())
        }
    for provider, models in catalogue.items():
        _complete_aliases(models, described=set(pi[provider]))
    _override(catalogue)
    for provider in (*_CLOUDS, "openrouter"):
        _add_makers_refusals(provider, catalogue)
    return {
        provider: {api_id: _checked(row) for api_id, row in models.items()}
        for provider, models in catalogue.items()
    }


def _facts(provider: str, api_id: str, pi: Row, lite: Row) -> Row:
    windows = [n for n in (pi.get("contextWindow"), lite.get("max_input_tokens")) if n]
    outputs = [n for n in (pi.get("maxTokens"), lite.get("max_output_tokens")) if n]
    return {
        "window": min(windows, default=None),
        "output": min(outputs, default=None),
        # One table may write 128,000 where the other has 131,072.
        "output_agreed": len(outputs) == 2 and max(outputs) < min(outputs) * 1.03,
        "efforts": _efforts(provider, api_id, pi, lite),
        "adaptive": bool(pi.get("forceAdaptiveThinking") or lite.get("supports_adaptive_thinking")),
        "between_tools": lite.get("supports_between_tools_thinking", False),
        "media": _media(provider, pi, lite),
        "refuses": _refusals(provider, pi, lite),
    }


def _efforts(provider: str, api_id: str, pi: Row, lite: Row) -> list[str] | None:
    flags = {
        level: lite[field]
        for level in _LEVELS
        if (field := f"supports_{level.replace('off', 'none')}_reasoning_effort") in lite
    }
    if listed := lite.get("reasoning_effort_levels"):
        flags |= {level: level.replace("off", "none") in listed for level in _LEVELS}
    if lite.get("thinking_always_on"):
        flags["off"] = False
    is_claude = parse_name(api_id).family == "claude"
    if pi:
        if not pi["reasoning"]:
            return []
        stated = {level: sent is not None for level, sent in pi.get("thinkingLevelMap", {}).items()}
        # On Bedrock, pi-ai controls only Claude's thinking, so its silence says nothing of others.
        is_controlled = is_claude or provider != "bedrock"
        if not (is_controlled or stated or flags):
            return None
        levels = {"off"} if is_controlled or flags.get("off") else set()
        if pi.get("supportsReasoningEffort", True):
            levels |= _USUAL_LEVELS | {level for level, is_taken in stated.items() if is_taken}
            if flags.get("minimal") and not stated:
                levels.add("minimal")
        levels -= {level for level, is_taken in stated.items() if not is_taken}
    elif not lite.get("supports_reasoning"):
        return [] if provider in _FULLY_FLAGGED or is_claude else None
    elif flags or is_claude or provider == "openai":
        levels = _USUAL_LEVELS | {level for level, is_taken in flags.items() if is_taken}
        if is_claude:
            levels.add("off")
    else:
        return None
    return [level for level in _LEVELS if level in levels and flags.get(level, True)]


def _media(provider: str, pi: Row, lite: Row) -> list[str]:
    modalities = lite.get("supported_modalities", ())
    if pi:
        sees = "image" in pi["input"] and lite.get("supports_vision", True)
    else:
        sees = lite.get("supports_vision", "image" in modalities or provider not in _FULLY_FLAGGED)
    reads = {
        "image": sees,
        "pdf": lite.get("supports_pdf_input", sees or provider in _EXTRACT_PDFS),
        "audio": lite.get("supports_audio_input", "audio" in modalities),
        "video": lite.get("supports_video_input", "video" in modalities),
    }
    return [kind for kind, is_read in reads.items() if is_read]


def _refusals(provider: str, pi: Row, lite: Row) -> list[str]:
    claims = {
        "forced_tools": [lite.get("supports_forced_tool_use"), lite.get("supports_tool_choice")],
        "sampling": [lite.get("supports_sampling_params"), pi.get("supportsTemperature")],
        "output_schema": [lite.get("supports_response_schema")],
        "logprobs": [lite.get("supports_logprobs", provider != "mistral")],
        "stop_sequences": [lite.get("supports_stop_sequences")],
    }
    return [feature for feature, said in claims.items() if False in said]


def _complete_aliases(models: dict[str, Row], described: set[str]) -> None:
    """pi-ai gives the efforts under one name of a model, and litellm lists its dated names too."""
    by_name = {parse_name(api_id): models[api_id] for api_id in sorted(described, reverse=True)}
    for api_id in models.keys() - described:
        name = parse_name(api_id)
        if name.version and (twin := by_name.get(name)):
            _narrow_efforts(models[api_id], twin)


def _add_makers_refusals(provider: str, catalogue: Extract) -> None:
    made = {
        name: row
        for maker in sorted(set(MAKERS.values()))
        for api_id, row in sorted(catalogue[maker].items(), reverse=True)
        if MAKERS.get((name := parse_name(api_id)).family) == maker
    }
    for api_id, row in catalogue[provider].items():
        name = parse_name(api_id)
        if name.family in ("claude", "gpt", "o", "gemini") and (original := made.get(name)):
            inherited = {"forced_tools", "sampling"} if provider in _CLOUDS else {"forced_tools"}
            row["refuses"] = [*{*row["refuses"], *inherited.intersection(original["refuses"])}]
            row["adaptive"] |= original["adaptive"]
            if provider in _CLOUDS and (name.family != "gemini" or row["efforts"] is None):
                _narrow_efforts(row, original)


def _narrow_efforts(row: Row, twin: Row) -> None:
    if twin["efforts"] is not None:
        own = twin["efforts"] if row["efforts"] is None else row["efforts"]
        row["efforts"] = [level for level in own if level in twin["efforts"]]


def _override(catalogue: Extract) -> None:
    for override in OVERRIDES:
        models = catalogue[override.provider]
        rows = [row for api_id, row in models.items() if re.fullmatch(override.models, api_id)]
        if not rows:
            raise DriftError(f"no model is left for the override: {override.reason}")
        for row in rows:
            row |= override.facts


def _checked(row: Row) -> Any:
    """In the shape that the library reads, without the defaults."""
    facts = msgspec.convert(row | {"refuses": sorted(row["refuses"])}, ModelFacts)
    plain = msgspec.structs.asdict(ModelFacts())
    return {name: v for name, v in msgspec.structs.asdict(facts).items() if v != plain[name]}
