"""Chat Completions: the rules for everything in a request but the messages."""

import re
from collections.abc import Set

from mycomodel.testing.fake.checks import (
    NUMBER,
    Fields,
    Json,
    Refused,
    check_tool_name,
    has,
    require,
)
from mycomodel.testing.fake.families import always_reasons, is_mistral, is_openai_reasoner, version
from mycomodel.testing.fake.responses.rules import check_openai_effort, check_output_format
from mycomodel.testing.fake.responses.schemas import check_loose_schema
from mycomodel.testing.fake.servers import EFFORTS, Server

_COMMON: Fields = {
    **dict.fromkeys(("stream", "parallel_tool_calls"), bool),
    **dict.fromkeys(("max_tokens", "n"), int),
    **dict.fromkeys(("temperature", "top_p", "frequency_penalty", "presence_penalty"), NUMBER),
    **dict.fromkeys(("response_format", "prediction", "metadata"), dict),
    "tools": list,
    "tool_choice": (str, dict),
    "stop": (str, list),
    "reasoning_effort": str,
}
_TYPED: Fields = {
    **_COMMON,
    **dict.fromkeys(("stream_options", "thinking", "reasoning"), dict),
    "max_completion_tokens": int,
}
_MISTRAL = {"model", "messages", *_COMMON, "random_seed", "safe_prompt", "prompt_mode"}
_OPENAI = {"model", "messages", *_COMMON, "max_completion_tokens", "stream_options", "store"}
_OPENAI |= {"seed", "user", "logprobs", "top_logprobs", "logit_bias", "service_tier", "verbosity"}
_OPENAI |= {"modalities", "audio", "web_search_options", "safety_identifier"}
_OPENAI |= {"prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"}


def thinking_is_off(body: Json) -> bool:
    """Whether the request switches thinking off in the way of DeepSeek and Kimi."""
    return (body.get("thinking") or {}).get("type") == "disabled"


def is_mistral_on_azure(server: Server, body: Json) -> bool:
    """Whether Azure passes the request on to Mistral's own engine."""
    return server.name == "azure" and is_mistral(body["model"])


def forbid_extras(value: Json, known: Set[str], where: str) -> None:
    """Refuse unknown fields as Mistral does."""
    if extra := sorted(value.keys() - known):
        message = f"{where}.{extra[0]}: Extra inputs are not permitted"
        raise Refused(message, status=422, code="extra_forbidden")


def check_params(body: Json, server: Server) -> None:
    """Refuse bad fields, tools and combinations of settings."""
    has(body, "body", {"model": str, "messages": list}, _TYPED)
    if "stream_options" in body:
        require(body.get("stream"), "stream_options", "is only allowed when 'stream' is enabled")
    if server.name == "mistral" or is_mistral_on_azure(server, body):
        forbid_extras(body, _MISTRAL, "body")
    elif server.openai:
        _check_openai(body)
    _check_tools(body, server)
    _check_effort(body, server)
    form = body.get("response_format") or {"type": "text"}
    known = form.get("type") in ("text", "json_object", "json_schema")
    require(known, "response_format", "unknown type")
    available = form["type"] != "json_schema" or server.json_schemas
    require(available, "response_format", "This response_format type is unavailable now")
    if form["type"] == "json_schema" and server.openai:
        has(form, "response_format", {"json_schema": dict})
        check_output_format(form["json_schema"], "response_format.json_schema", body["model"])


def _check_openai(body: Json) -> None:
    for name, value in body.items():
        require(name in _OPENAI, name, "Unknown parameter")
        require(value is not None and value != [], name, "must be left out if it is unset")
    model, effort = body["model"], body.get("reasoning_effort")
    if is_openai_reasoner(model):
        rule = "is not supported with this model. Use 'max_completion_tokens' instead"
        require("max_tokens" not in body, "max_tokens", rule)
    check_openai_effort(body, effort)
    gpt = version(model, "gpt-")
    if body.get("tools") and gpt >= (5, 4):
        reasons = effort != "none" if gpt >= (5, 6) else effort not in (None, "none")
        require(not reasons, "tools", f"are not supported with reasoning for {model} here")


def _check_tools(body: Json, server: Server) -> None:
    names = []
    for index, tool in enumerate(body.get("tools") or []):
        where = f"tools[{index}]"
        has(tool, where, {"type": str})
        if tool["type"] == "function":
            has(tool, where, {"function": dict})
            has(tool["function"], where, {"name": str}, {"description": str, "parameters": dict})
            check_tool_name(tool["function"]["name"], where)
            if server.openai:
                check_loose_schema(tool["function"].get("parameters"), where)
            names.append(tool["function"]["name"])
    choice = body.get("tool_choice")
    if isinstance(choice, dict) and choice.get("type") == "function":
        has(choice, "tool_choice", {"function": dict})
        named = choice["function"].get("name") in names
        require(named, "tool_choice", "names no tool of the request")
        refused = server.name == "kimi" and not thinking_is_off(body)
        require(not refused, "tool_choice", "'specified' is incompatible with thinking enabled")
    elif isinstance(choice, str):
        require(choice in ("auto", "none", "required", "any"), "tool_choice", "unknown value")
    if choice is not None and server.openai:
        require(body.get("tools"), "tool_choice", "is only allowed when 'tools' are specified")
    if choice == "required":
        is_k2 = server.name == "kimi" and version(body["model"], "kimi-k") < (3, 0)
        thinks = not thinking_is_off(body) and body["model"] != "deepseek-chat"
        refused = thinks and (is_k2 or server.name == "deepseek")
        require(not refused, "tool_choice", "'required' is not supported")


def _check_effort(body: Json, server: Server) -> None:
    model = body["model"]
    levels = _levels(server, model)
    cannot_stop = _is_new_glm(server, model) or (server.name == "kimi" and "k2.7-code" in model)
    require(not (cannot_stop and thinking_is_off(body)), "thinking", "cannot be disabled")
    if (effort := body.get("reasoning_effort")) is not None:
        require(effort in levels, "reasoning_effort", f"must be one of {sorted(levels)}")
        both = server.name == "kimi" and "thinking" in body
        require(not both, "reasoning_effort", "cannot be given together with 'thinking'")
    nested = (body.get("reasoning") or {}).get("effort")
    require(nested is None or nested in EFFORTS, "reasoning.effort", "unknown level")
    is_mandatory = server.name == "openrouter" and always_reasons(model)
    require(not (is_mandatory and nested == "none"), "reasoning", "Reasoning is mandatory")


def _is_new_glm(server: Server, model: str) -> bool:
    return server.name == "zai" and version(model, "glm-") >= (5, 3)


def _levels(server: Server, model: str) -> Set[str]:
    if server.name == "mistral":
        if model.startswith("ministral"):
            return set()
        if re.match("mistral-large-(4|latest)", model):
            return {"low", "medium", "high"}
        if not re.match("mistral-[5-9]|.*(glm|deepseek)", model):
            return {"none", "high"}
    if (server.name == "groq" and "gpt-oss" in model) or version(model, "grok-") == (4, 5):
        return {"low", "medium", "high"}
    if server.name == "xai" and model.startswith(("grok-4.20", "grok-build-0")):
        return set()
    if _is_new_glm(server, model) or (server.name == "kimi" and "kimi-k3" in model):
        return {"low", "high", "max"}
    if server.name == "gemini" and version(model, "gemini-") >= (3, 7):
        return {"low", "medium", "high", "xhigh"}
    return server.efforts
