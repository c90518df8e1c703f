"""Anthropic Messages: the rules for everything in a request but the messages."""

import json
from collections.abc import Mapping
from typing import Any

from mycomodel.testing.fake.checks import (
    NUMBER,
    TEXT_OR_LIST,
    Fields,
    Json,
    check_strict_schema,
    check_tool_name,
    has,
    has_only,
    require,
    subschemas,
)
from mycomodel.testing.fake.families import Claude, always_reasons, claude

OLD_VERSION, NEW_VERSION = "2023-06-01", "2026-10-21"

_PROMPT: Fields = {
    "system": TEXT_OR_LIST,
    "tools": list,
    "tool_choice": dict,
    "thinking": dict,
    "output_config": dict,
    "cache_control": dict,
    "context_management": dict,
    "mcp_servers": list,
}
_SAMPLING: Fields = {"temperature": NUMBER, "top_p": NUMBER, "top_k": int}
_GENERATION: Fields = {
    **_PROMPT,
    **_SAMPLING,
    "stream": bool,
    "stop_sequences": list,
    "metadata": dict,
    "service_tier": str,
    "inference_geo": str,
    "container": (str, dict),
}
_TOOL_EXTRAS: Fields = {
    "type": str,
    "description": str,
    "strict": bool,
    "cache_control": dict,
    "defer_loading": bool,
    "eager_input_streaming": bool,
    "allowed_callers": list,
    "input_examples": list,
}
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength"}


def thinking_type(body: Json) -> str | None:
    """The kind of thinking that the request asks for, if it says."""
    kind: str | None = (body.get("thinking") or {}).get("type")
    return kind


def check_params(body: Json, headers: Mapping[str, str], *, counting: bool) -> None:
    """Refuse bad headers, fields, tools and combinations of settings."""
    version = headers.get("anthropic-version")
    require(version in (OLD_VERSION, NEW_VERSION), "anthropic-version", "missing or unknown")
    if counting:
        has_only(body, "body", {"model": str, "messages": list}, _PROMPT)
    else:
        has_only(body, "body", {"model": str, "messages": list, "max_tokens": int}, _GENERATION)
        require(body["max_tokens"] >= 1, "max_tokens", "must be at least 1")
    if version == NEW_VERSION:
        for name in _SAMPLING:
            require(name not in body, name, f"is not supported in version {version}")
    _check_tools(body)
    _check_thinking(body, headers.get("anthropic-beta", ""))
    _check_output(body)
    if model := claude(body["model"]):
        _check_model_limits(body, model)
        _check_model_thinking(body, model)
    elif "kimi-k2.7-code" in body["model"]:
        require(thinking_type(body) != "disabled", "thinking.type", "cannot be disabled")


def _check_tools(body: Json) -> None:
    tools = body.get("tools") or []
    for index, tool in enumerate(tools):
        where = f"tools.{index}"
        has(tool, where, {})
        if tool.get("type") not in (None, "custom"):
            continue
        has_only(tool, where, {"name": str, "input_schema": dict}, _TOOL_EXTRAS)
        check_tool_name(tool["name"], where, longest=128)
        schema = tool["input_schema"]
        require(schema.get("type") == "object", where, "input_schema must be of type 'object'")
        combined = schema.keys() & {"oneOf", "anyOf", "allOf"}
        require(not combined, where, "input_schema does not support a union at the top level")
        for each in subschemas(schema):
            bounds = (each.get("exclusiveMinimum"), each.get("exclusiveMaximum"))
            is_old = isinstance(each.get("items"), list) or bool in map(type, bounds)
            require(not is_old, where, "input_schema must match JSON Schema draft 2020-12")
        if tool.get("strict"):
            _check_grammar(schema, where)
    names = [tool["name"] for tool in tools if "name" in tool]
    require(len(set(names)) == len(names), "tools", "Tool names must be unique")
    require(sum(bool(tool.get("strict")) for tool in tools) <= 20, "tools", "too many are strict")

    if (choice := body.get("tool_choice")) is not None:
        optional: Fields = {"name": str, "disable_parallel_tool_use": bool}
        has_only(choice, "tool_choice", {"type": str}, optional)
        require(choice["type"] in ("auto", "none", "any", "tool"), "tool_choice", "unknown type")
        require(choice["type"] != "any" or tools, "tool_choice", "needs tools")
        named = choice["type"] != "tool" or choice.get("name") in names
        require(named, "tool_choice", "names no tool of the request")


def _forces_tool(body: Json) -> bool:
    return (body.get("tool_choice") or {}).get("type") in ("any", "tool")


def _check_thinking(body: Json, betas: str) -> None:
    thinking = body.get("thinking")
    if thinking is None:
        return
    kind = thinking.get("type")
    known = kind in ("enabled", "adaptive", "disabled", "between_tools")
    require(known, "thinking.type", "unknown type")
    required: Fields = {"type": str, "budget_tokens": int} if kind == "enabled" else {"type": str}
    optional: Fields = {} if kind == "disabled" else {"display": str, "block_binding": dict}
    has_only(thinking, "thinking", required, optional)
    display = thinking.get("display")
    require(display in (None, "summarized", "omitted"), "thinking.display", "unknown value")
    if "block_binding" in thinking:
        require("thinking-binding-controls" in betas, "thinking.block_binding", "needs its beta")
    if kind == "enabled":
        budget = thinking["budget_tokens"]
        require(budget >= 1024, "thinking.budget_tokens", "must be at least 1024")
        fits = budget < body.get("max_tokens", budget + 1) or "interleaved-thinking" in betas
        require(fits, "max_tokens", "must be greater than `thinking.budget_tokens`")
        require(not _forces_tool(body), "tool_choice", "may not force a tool with thinking enabled")
    if kind != "disabled":
        require(body.get("temperature", 1) == 1, "temperature", "must be 1 with thinking")
        require("top_k" not in body, "top_k", "must be unset with thinking")
        require(body.get("top_p", 1) >= 0.95, "top_p", "must be at least 0.95 with thinking")


def _effort(body: Json) -> Any:
    return (body.get("output_config") or {}).get("effort")


def _check_output(body: Json) -> None:
    config = body.get("output_config") or {}
    has_only(config, "output_config", {}, {"effort": str, "format": dict})
    known = _effort(body) in (None, "low", "medium", "high", "xhigh", "max")
    require(known, "output_config.effort", "unknown level")
    if (form := config.get("format")) is not None:
        has_only(form, "output_config.format", {"type": str, "schema": dict}, {})
        require(form["type"] == "json_schema", "output_config.format", "unknown type")
        _check_grammar(form["schema"], "output_config.format.schema")


def _check_grammar(schema: Json, where: str) -> None:
    check_strict_schema(schema, where, all_required=False)
    for each in subschemas(schema):
        require(not each.keys() & _BOUNDS, where, "numeric and length bounds are not supported")
    require(not _recurs(schema, schema, ("#",)), where, "recursive schemas are not supported")


def _recurs(root: Json, schema: Json, seen: tuple[str, ...]) -> bool:
    body = {key: value for key, value in schema.items() if key not in ("$defs", "definitions")}
    for each in subschemas(body):
        if (reference := each.get("$ref")) is None:
            continue
        target = root
        for step in reference.split("/")[1:]:
            require(step in target, "schema", f"cannot resolve {json.dumps(reference)}")
            target = target[step]
        if reference in seen or _recurs(root, target, (*seen, reference)):
            return True
    return False


def _check_model_limits(body: Json, model: Claude) -> None:
    most = 128_000 if model.version >= (4, 6) else 64_000
    within = body.get("max_tokens", 0) <= most
    require(within, "max_tokens", f"{most} is the maximum allowed number of output tokens")
    if model.version >= (4, 7):
        for name in _SAMPLING:
            require(body.get(name, 1) == 1, name, "is not supported by this model")
    elif model.version >= (4, 5):
        both = "temperature" in body and "top_p" in body
        require(not both, "top_p", "cannot be given together with `temperature`")
    never_forced = model.version >= (5, 1) if model.frontier else _is_late_opus_or_sonnet(model)
    require(not (never_forced and _forces_tool(body)), "tool_choice", "this model cannot be forced")


def _is_late_opus_or_sonnet(model: Claude) -> bool:
    return model.line in ("opus", "sonnet") and model.version >= (5, 5)


def _check_model_thinking(body: Json, model: Claude) -> None:
    effort = _effort(body)
    above_high = effort in ("xhigh", "max")
    thinks_when_pressed = model in (Claude("opus", (5, 0)), Claude("haiku", (5, 5)))
    supported = {
        None: True,
        "enabled": model.version <= (4, 6),
        "adaptive": model.version >= (4, 6),
        "between_tools": model == Claude("sonnet", (5, 5)) and not above_high,
        "disabled": not (always_reasons(body["model"]) or (thinks_when_pressed and above_high)),
    }
    kind = thinking_type(body)
    require(supported[kind], "thinking.type", f"{kind!r} is not supported by this model")
    if effort is not None:
        since = {"xhigh": (4, 7), "max": (4, 6)}.get(
            effort, (4, 5) if model.line == "opus" else (4, 6)
        )
        require(model.version >= since, "output_config.effort", "is not supported by this model")
