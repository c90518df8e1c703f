"""Bedrock Converse: the rules for everything in a request but the messages."""

import json
from typing import Any

from mycomodel.testing.fake.anthropic.params import OLD_VERSION
from mycomodel.testing.fake.anthropic.params import check_params as check_messages_params
from mycomodel.testing.fake.checks import (
    NUMBER,
    Fields,
    Json,
    Refused,
    check_strict_schema,
    check_tool_name,
    has_only,
    require,
)
from mycomodel.testing.fake.converse.models import Habits
from mycomodel.testing.fake.families import claude

PROMPT: Fields = {"system": list, "toolConfig": dict, "additionalModelRequestFields": dict}
GENERATION: Fields = {
    **PROMPT,
    **dict.fromkeys(("inferenceConfig", "outputConfig", "guardrailConfig"), dict),
    **dict.fromkeys(("requestMetadata", "performanceConfig", "serviceTier"), dict),
    "promptVariables": dict,
    "additionalModelResponseFieldPaths": list,
    "projectIdentifier": str,
}
_INFERENCE: Fields = {
    "maxTokens": int,
    "temperature": NUMBER,
    "topP": NUMBER,
    "stopSequences": list,
}
_LOW_TO_HIGH = ("low", "medium", "high")


def member(union: Any, where: str, kinds: Fields) -> tuple[str, Any]:
    """The one member that a union holds."""
    has_only(union, where, {}, kinds)
    require(len(union) == 1, where, f"must set exactly one of: {', '.join(kinds)}")
    [(kind, value)] = union.items()
    require(value is not None, f"{where}.{kind}", "must not be null")
    return kind, value


def supports(holds: object, what: str) -> None:
    if not holds:
        raise Refused(f"This model doesn't support {what}.")


def check_params(body: Json, model: str, habits: Habits, *, streams: bool) -> None:
    _check_inference(body.get("inferenceConfig") or {}, habits)
    if "toolConfig" in body:
        supports(habits.tools, "tool use")
        supports(habits.streams_tools or not streams, "tool use in streaming mode")
        _check_tools(body["toolConfig"], habits)
    if "outputConfig" in body:
        _check_output(body["outputConfig"], habits)
    if claude(model):
        _check_as_messages(body, model)
    elif habits.fields is not None:
        _check_model_fields(body, habits.fields, model)


def tool_specs(body: Json) -> list[Json]:
    tools = (body.get("toolConfig") or {}).get("tools", ())
    return [tool["toolSpec"] for tool in tools if "toolSpec" in tool]


def _check_inference(config: Json, habits: Habits) -> None:
    has_only(config, "inferenceConfig", {}, _INFERENCE)
    require(config.get("maxTokens", 1) >= 1, "inferenceConfig.maxTokens", "must be at least 1")
    for name in config.keys() & {"temperature", "topP"}:
        require(0 <= config[name] <= 1, f"inferenceConfig.{name}", "must be from 0 to 1")
        supports(habits.sampling, f"the {name} field")
    if stops := config.get("stopSequences"):
        supports(habits.stop_sequences, "the stopSequences field")
        require(all(stops), "inferenceConfig.stopSequences", "may not hold an empty string")


def _check_tools(config: Json, habits: Habits) -> None:
    has_only(config, "toolConfig", {"tools": list}, {"toolChoice": dict})
    require(config["tools"], "toolConfig.tools", "must have at least 1 member")
    names = []
    for index, tool in enumerate(config["tools"]):
        where = f"toolConfig.tools.{index}"
        kinds = dict.fromkeys(("toolSpec", "systemTool", "cachePoint"), dict)
        kind, spec = member(tool, where, kinds)
        if kind == "systemTool":
            supports(habits.server_tools, "the systemTool field")
            has_only(spec, where, {"name": str}, {})
        elif kind == "toolSpec":
            optional: Fields = {"description": str, "strict": bool}
            has_only(spec, where, {"name": str, "inputSchema": dict}, optional)
            check_tool_name(spec["name"], where)
            require(spec.get("description") != "", f"{where}.description", "must not be empty")
            _, schema = member(spec["inputSchema"], f"{where}.inputSchema", {"json": dict})
            require(schema.get("type") == "object", where, "the schema's type must be 'object'")
            names.append(spec["name"])
    require(len(set(names)) == len(names), "toolConfig.tools", "a tool is defined twice")
    if "toolChoice" in config:
        kinds = dict.fromkeys(("auto", "any", "tool"), dict)
        kind, choice = member(config["toolChoice"], "toolConfig.toolChoice", kinds)
        supports(habits.tool_choice or kind == "auto", f"the toolConfig.toolChoice.{kind} field")
        named = kind != "tool" or choice.get("name") in names
        require(named, "toolConfig.toolChoice", "names no tool of the request")


def _check_output(config: Json, habits: Habits) -> None:
    has_only(config, "outputConfig", {}, {"textFormat": dict, "effort": str})
    if "textFormat" not in config:
        return
    supports(habits.structured_output, "the outputConfig.textFormat field")
    form, where = config["textFormat"], "outputConfig.textFormat"
    has_only(form, where, {"type": str, "structure": dict}, {})
    require(form["type"] == "json_schema", where, "unknown type")
    _, named = member(form["structure"], f"{where}.structure", {"jsonSchema": dict})
    has_only(named, where, {"schema": str}, {"name": str, "description": str})
    try:
        schema = json.loads(named["schema"])
    except ValueError:
        raise Refused(f"{where}: the schema is not JSON") from None
    check_strict_schema(schema, where, all_required=False)


def _check_model_fields(body: Json, known: tuple[str, ...], model: str) -> None:
    for name, value in (body.get("additionalModelRequestFields") or {}).items():
        where = f"additionalModelRequestFields.{name}"
        require(name in known or name == "top_k", where, "extraneous key is not permitted")
        if name == "reasoningConfig":
            has_only(value, where, {"type": str}, {"maxReasoningEffort": str})
            effort = value.get("maxReasoningEffort")
            require(effort in _LOW_TO_HIGH or value["type"] == "disabled", where, "unknown effort")
            is_limited = "maxTokens" in (body.get("inferenceConfig") or {})
            require(not (effort == "high" and is_limited), where, "maxTokens must be unset")
        elif name == "reasoning":
            known_levels = ("none", *_LOW_TO_HIGH, "xhigh", "max")
            require(value.get("effort") in known_levels, where, "unknown effort")
        elif name in ("reasoning_effort", "reasoning_config"):
            others = () if "gpt-oss" in model else ("none", "xhigh", "max")
            require(value in (*_LOW_TO_HIGH, *others), where, "unknown effort")


def _check_as_messages(body: Json, model: str) -> None:
    """Bedrock passes Claude's requests on to Messages."""
    config = body.get("inferenceConfig") or {}
    fields = dict(body.get("additionalModelRequestFields") or {})
    betas = ",".join(fields.pop("anthropic_beta", ()))
    passed: Json = {"model": model, "messages": [], "max_tokens": config.get("maxTokens", 64_000)}
    for ours, theirs in (("temperature", "temperature"), ("topP", "top_p")):
        if ours in config:
            passed[theirs] = config[ours]
    passed["tools"] = [
        {"name": spec["name"], "input_schema": spec["inputSchema"]["json"]}
        for spec in tool_specs(body)
    ]
    for kind, choice in (body.get("toolConfig") or {}).get("toolChoice", {}).items():
        require("tool_choice" not in fields, "toolChoice", "conflicts with the additional field")
        passed["tool_choice"] = {"type": kind, **choice}
    headers = {"anthropic-version": OLD_VERSION, "anthropic-beta": betas}
    check_messages_params(passed | fields, headers, counting=False)
