"""What Gemini refuses."""

import re

from mycomodel.testing.fake.checks import Json, require, subschemas
from mycomodel.testing.fake.gemini.fields import COUNTED, REQUEST, normalised
from mycomodel.testing.fake.gemini.models import Gemini, gemini
from mycomodel.testing.fake.gemini.signatures import continuation_token
from mycomodel.testing.fake.gemini.turns import check_contents
from mycomodel.testing.fake.request import Request
from mycomodel.testing.fake.seals import Chain, Notary
from mycomodel.testing.fake.servers import Server
from mycomodel.testing.fake.wire import Target


def check(request: Request, target: Target, server: Server, notary: Notary) -> Chain:
    """Raises `Refused`."""
    model, on_vertex = gemini(request.model), server.name == "vertex"
    require(re.fullmatch(r"[\w.@-]+", model.name), "model", "unexpected model name format")
    body = _counted(request.body, on_vertex) if target.query else normalised(request.body)
    check_contents(body.get("contents", []), model, on_vertex, notary)
    if "systemInstruction" in body:
        parts = body["systemInstruction"].get("parts")
        require(parts and all("text" in p for p in parts), "systemInstruction", "must be text")
    if "continuationToken" in body and notary.checking:
        is_own = body["continuationToken"] == continuation_token(body, notary, model)
        require(is_own, "continuationToken", "it came from another request")
    config = body.get("generationConfig", {})
    _check_config(config, streams=bool(target.streams))
    _check_thinking(config.get("thinkingConfig"), model, on_vertex)
    _check_tools(body, model, on_vertex)
    return Chain(notary, None, ())


def _counted(body: Json, on_vertex: bool) -> Json:
    if on_vertex:
        return normalised(body, COUNTED)
    read = normalised(body, {"contents": REQUEST["contents"], "generateContentRequest": REQUEST})
    if (inner := read.get("generateContentRequest")) is None:
        return read
    is_named = inner.get("model", "").startswith(("models/", "tunedModels/"))
    require(is_named, "generateContentRequest.model", "unexpected model name format")
    return dict(inner)


def _check_config(config: Json, *, streams: bool) -> None:
    where = "generationConfig"
    require(len(config.get("stopSequences", ())) <= 5, where, "at most 5 stopSequences")
    require(config.get("maxOutputTokens", 1) > 0, where, "maxOutputTokens must be positive")
    require(-(2**31) <= config.get("seed", 0) < 2**31, where, "seed must be an int32")
    if config.get("responseLogprobs"):
        require(not streams, where, "LogProbs is not supported in streaming mode")
    else:
        require("logprobs" not in config, where, "logprobs needs responseLogprobs")
    if "responseJsonSchema" in config:
        require("responseMimeType" in config, where, "a schema needs responseMimeType")
        require("responseSchema" not in config, where, "give only one schema")
    for schema in subschemas(config.get("responseJsonSchema")):
        is_alone = "$ref" not in schema or all(name.startswith("$") for name in schema)
        require(is_alone, where, "no other field may be set beside $ref")


def _check_thinking(config: Json | None, model: Gemini, on_vertex: bool) -> None:
    if config is None:
        return
    where, name = "thinkingConfig", model.name
    budget, level = config.get("thinkingBudget"), config.get("thinkingLevel")
    require(not model.before(2, 5), where, "thinking is not supported by this model")
    require(budget is None or level is None, where, "set only one of a budget and a level")
    if level is not None:
        is_known = not model.before(3) and level.upper() in model.levels
        require(is_known, where, f"Thinking level {level} is not supported for this model.")
    if budget is None:
        return
    require(not model.since(4), where, "this model takes no thinking budget")
    if budget == 0:
        can_stop = "pro" not in name and (on_vertex or "lite" in name or not model.before(3))
        require(can_stop, where, "Budget 0 is invalid. This model only works in thinking mode.")
    elif budget != -1 and model.before(3):
        least = 128 if "pro" in name else 512 if "lite" in name else 1
        most = 32_768 if "pro" in name else 24_576
        require(least <= budget <= most, where, f"the budget must be from {least} to {most}")


def _check_tools(body: Json, model: Gemini, on_vertex: bool) -> None:
    tools, config = body.get("tools", []), body.get("toolConfig", {})
    functions = [each for tool in tools for each in tool.get("functionDeclarations", ())]
    names = [_checked_name(function) for function in functions]
    require(all(tools), "tools", "a tool must have one initialized field")
    require(len(set(names)) == len(names), "tools", "Duplicate function declaration found")

    where, calling = "toolConfig", config.get("functionCallingConfig", {})
    mode, allowed = calling.get("mode", "AUTO").upper(), calling.get("allowedFunctionNames", ())
    require(mode in ("AUTO", "NONE", "ANY", "VALIDATED"), where, f"unknown mode {mode}")
    require(functions or not calling, where, "it is set without function_declarations")
    require(not allowed or mode in ("ANY", "VALIDATED"), where, "names need the mode ANY")
    require(set(allowed) <= set(names), where, "an allowed function is not declared")
    require(on_vertex or "streamFunctionCallArguments" not in calling, where, "Vertex only")
    shows_steps = config.get("includeServerSideToolInvocations")
    require(not on_vertex or shows_steps is None, where, "Developer API only")

    if functions and any(tool.keys() - {"functionDeclarations"} for tool in tools):
        require(not model.before(3), "tools", "built-in tools and functions cannot be combined")
        require(on_vertex or shows_steps, where, "enable includeServerSideToolInvocations")
    if functions and body.get("generationConfig", {}).get("responseMimeType") == "application/json":
        is_allowed = not model.before(3) and mode != "ANY"
        require(is_allowed, "tools", "this function calling is unsupported with JSON output")


def _checked_name(function: Json) -> str:
    name: str = function.get("name", "")
    where = f"function {name!r}"
    require(re.fullmatch(r"[A-Za-z_][\w.:-]{0,127}", name, re.ASCII), where, "Invalid name.")
    if schema := function.get("parametersJsonSchema"):
        require("parameters" not in function, where, "give only one schema")
        require(schema.get("type") == "object", where, "the schema must be of type object")
    return name
