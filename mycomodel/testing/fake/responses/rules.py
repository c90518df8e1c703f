"""OpenAI Responses: what a request may hold."""

import re
from itertools import groupby

from mycomodel.testing.fake.checks import (
    NUMBER,
    TEXT_OR_LIST,
    Fields,
    Json,
    Refused,
    check_arguments,
    check_image_url,
    check_tool_name,
    has,
    has_only,
    require,
)
from mycomodel.testing.fake.families import always_reasons, is_openai_reasoner, version
from mycomodel.testing.fake.responses.schemas import check_loose_schema, check_strict
from mycomodel.testing.fake.seals import Notary
from mycomodel.testing.fake.servers import EFFORTS, Server

_PROMPT: Fields = {
    "instructions": str,
    "tools": list,
    "tool_choice": (str, dict),
    "parallel_tool_calls": bool,
    "reasoning": dict,
    "text": dict,
    "truncation": str,
}
_GENERATION: Fields = {
    **_PROMPT,
    **dict.fromkeys(("stream", "store", "background"), bool),
    **dict.fromkeys(("max_output_tokens", "max_tool_calls", "top_logprobs"), int),
    **dict.fromkeys(("temperature", "top_p"), NUMBER),
    **dict.fromkeys(("include", "context_management"), list),
    **dict.fromkeys(("metadata", "stream_options", "prompt_cache_options"), dict),
    **dict.fromkeys(("prompt_cache_key", "prompt_cache_retention", "service_tier"), str),
    **dict.fromkeys(("user", "safety_identifier"), str),
}
_ID_PREFIXES = {"message": "msg", "function_call": "fc", "reasoning": "rs"}
_ITEM: Fields = {"id": str, "status": str}


def check(body: Json, server: Server, notary: Notary, *, counting: bool) -> None:
    """Refuse what OpenAI, or the named server, refuses."""
    optional = _PROMPT if counting else _GENERATION
    if server.local:
        optional = {**optional, "chat_template_kwargs": dict}
    has_only(body, "body", {"model": str, "input": TEXT_OR_LIST}, optional)
    limit = body.get("max_output_tokens")
    require(limit is None or limit >= 16, "max_output_tokens", "must be at least 16")
    _check_tools(body, server)
    _check_reasoning_settings(body)
    form = (body.get("text") or {}).get("format") or {}
    if form.get("type") == "json_schema":
        check_output_format(form, "text.format", body["model"])
    if server.name == "azure" and "reasoning.encrypted_content" in (body.get("include") or ()):
        never_reasons = re.match("gpt-[34]|deepseek", body["model"].lower())
        require(not never_reasons, "include", "Encrypted content is not supported with this model")

    require(body["input"], "input", "must not be empty")
    if isinstance(body["input"], str):
        return
    items = body["input"]
    for index, item in enumerate(items):
        _check_item(item, f"input[{index}]", server, notary)
    _check_pairs(items)
    for by_model, turn in groupby(items, _is_by_model):
        if by_model:
            _check_turn(list(turn), server)


def check_output_format(form: Json, where: str, model: str) -> None:
    """Refuse a bad `json_schema` format, which is the same on both OpenAI protocols."""
    has(form, where, {"name": str, "schema": dict}, {"strict": bool})
    check_tool_name(form["name"], where)
    if form.get("strict"):
        require(form["schema"].get("type") == "object", where, "the root must be an object")
        check_strict(form["schema"], where, model)


def _check_tools(body: Json, server: Server) -> None:
    tools = body.get("tools") or []
    for index, tool in enumerate(tools):
        where = f"tools[{index}]"
        has(tool, where, {"type": str})
        if tool["type"] == "function":
            has(tool, where, {"name": str}, {"parameters": dict, "strict": bool})
            check_tool_name(tool["name"], where, longest=128)
            if tool.get("strict"):
                check_strict(tool.get("parameters") or {}, where, body["model"])
            if server.openai:
                check_loose_schema(tool.get("parameters"), where)
    choice = body.get("tool_choice")
    if isinstance(choice, str):
        require(choice in ("auto", "none", "required"), "tool_choice", "unknown value")
        require(choice != "required" or tools, "tool_choice", "needs tools")
    elif choice and choice.get("type") == "function":
        named = any(tool.get("name") == choice.get("name", "") for tool in tools)
        require(named, "tool_choice", "names no tool of the request")


def _check_reasoning_settings(body: Json) -> None:
    reasoning = body.get("reasoning") or {}
    effort, summary = reasoning.get("effort"), reasoning.get("summary")
    require(effort is None or effort in EFFORTS, "reasoning.effort", "unknown level")
    require(summary in (None, "auto", "concise", "detailed"), "reasoning.summary", "unknown value")
    check_openai_effort(body, effort)


def check_openai_effort(body: Json, effort: str | None) -> None:
    """Refuse a level that the model lacks, and sampling settings while it reasons."""
    model = body["model"]
    lacking = effort == "minimal" and version(model, "gpt-") >= (5, 6)
    lacking |= effort == "none" and is_openai_reasoner(model) and always_reasons(model)
    require(not lacking, "effort", f"{effort!r} is not supported with {model}")
    if is_openai_reasoner(model) and effort not in (None, "none"):
        for name in ("temperature", "top_p"):
            require(name not in body, name, "is not supported while the model reasons")


def _kind(item: Json) -> str:
    kind: str = item.get("type", "message")
    return kind


def _is_by_model(item: Json) -> bool:
    return item.get("role", "assistant") == "assistant" and not _kind(item).endswith("_output")


def _check_item(item: Json, where: str, server: Server, notary: Notary) -> None:
    has(item, where, {}, {"type": str, "id": str})
    kind = _kind(item)
    if kind == "message":
        _check_message(item, where)
    elif kind == "reasoning":
        _check_reasoning(item, where, server, notary)
    elif kind == "function_call":
        required: Fields = {"type": str, "call_id": str, "name": str, "arguments": str}
        has_only(item, where, required, {**_ITEM, "namespace": str})
        require(1 <= len(item["call_id"]) <= 64, where, "call_id must have 1 to 64 characters")
        check_tool_name(item["name"], where, longest=128)
        check_arguments(item["arguments"], where)
    elif kind == "function_call_output":
        has_only(item, where, {"type": str, "call_id": str, "output": TEXT_OR_LIST}, _ITEM)
        require(len(item["output"]) <= 10_485_760, f"{where}.output", "string too long")
        _check_input_parts(item["output"], f"{where}.output")
    if item.get("id") and kind in _ID_PREFIXES and server.openai:
        prefix = _ID_PREFIXES[kind]
        require(item["id"].startswith(prefix), where, f"Expected an ID that begins with '{prefix}'")


def _check_message(item: Json, where: str) -> None:
    optional: Fields = {**_ITEM, "type": str, "phase": str}
    has_only(item, where, {"role": str, "content": TEXT_OR_LIST}, optional)
    if item["role"] != "assistant":
        require(item["role"] in ("user", "system", "developer"), where, "unknown role")
        require(item["content"] != [], where, "content must not be an empty list")
        require("phase" not in item, where, "only assistant messages have a phase")
        _check_input_parts(item["content"], f"{where}.content")
        return
    require(item.get("phase") in (None, "commentary", "final_answer"), where, "unknown phase")
    for part in item["content"] if isinstance(item["content"], list) else ():
        has(part, where, {"type": str})
        supported = part["type"] in ("output_text", "refusal")
        require(supported, where, "Supported values are: 'output_text' and 'refusal'")
        has(part, where, {"refusal" if part["type"] == "refusal" else "text": str})


def _check_input_parts(content: str | list[Json], where: str) -> None:
    for index, part in enumerate(content if isinstance(content, list) else ()):
        at = f"{where}[{index}]"
        has(part, at, {"type": str})
        if part["type"] == "input_text":
            has(part, at, {"text": str})
        elif part["type"] == "input_image":
            if "file_id" not in part:
                has(part, at, {"image_url": str})
                require(len(part["image_url"]) <= 20_971_520, at, "string too long")
                check_image_url(part["image_url"], at)
        else:
            require(part["type"] == "input_file", at, f"unknown part type {part['type']!r}")
            if not part.keys() & {"file_id", "file_url"}:
                has(part, at, {"filename": str, "file_data": str})


def _check_reasoning(item: Json, where: str, server: Server, notary: Notary) -> None:
    optional: Fields = {**_ITEM, "encrypted_content": str, "content": list}
    has_only(item, where, {"type": str, "summary": list}, optional)
    for part in item["summary"]:
        has(part, f"{where}.summary", {"type": str, "text": str})
    blob = item.get("encrypted_content")
    if server.blobs != "never":
        require(not item.get("content"), f"{where}.content", "array too long")
        if not blob:
            raise Refused(f"{where}: Items are not persisted when `store` is false", status=404)
    if blob and notary.checking:
        claims = notary.open(blob, "reasoning")
        if claims is None or item.get("id") not in (None, *claims):
            message = f"{where}: The encrypted content could not be verified"
            raise Refused(message, code="invalid_encrypted_content")


def _check_pairs(items: list[Json]) -> None:
    waiting: list[str] = []
    for item in items:
        if _kind(item) == "function_call":
            require(item["call_id"] not in waiting, "input", "Duplicate call_id")
            waiting.append(item["call_id"])
        elif _kind(item) == "function_call_output":
            call_id = item["call_id"]
            require(call_id in waiting, "input", f"No tool call found for output {call_id}")
            waiting.remove(call_id)
    require(not waiting, "input", f"No tool output found for function call {', '.join(waiting)}")


def _check_turn(turn: list[Json], server: Server) -> None:
    kinds = [_kind(item) for item in turn]
    alone = "Item of type 'reasoning' was provided without its required following item"
    require(kinds[-1] != "reasoning", "input", alone)
    if server.name == "deepseek":
        calls = [index for index, kind in enumerate(kinds) if kind == "function_call"]
        together = not calls or calls[-1] - calls[0] == len(calls) - 1
        require(together, "input", "No tool output found: an item lies between two calls")
    if server.blobs == "never":
        return
    reasoning_ids = {item.get("id") for item in turn if _kind(item) == "reasoning"} - {None}
    for item in turn:
        if item.get("id") is None:
            require(not reasoning_ids, "input", alone)
        elif "_after_" in item["id"]:  # an id of ours names the reasoning that it was issued with
            needed = item["id"].partition("_after_")[2]
            rule = f"Item '{item['id']}' was provided without its required 'reasoning' item"
            require(needed in reasoning_ids, "input", rule)
