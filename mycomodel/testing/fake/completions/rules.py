"""Chat Completions: the rules for the conversation itself."""

import re
from itertools import pairwise

from mycomodel.testing.fake.checks import (
    TEXT_OR_LIST,
    Fields,
    Json,
    check_arguments,
    check_image_url,
    check_tool_name,
    has,
    require,
)
from mycomodel.testing.fake.completions.params import check_params, forbid_extras
from mycomodel.testing.fake.completions.reasoning import follow_reasoning
from mycomodel.testing.fake.families import claude, is_kimi_k2, is_mistral, is_text_only
from mycomodel.testing.fake.seals import Chain, Notary
from mycomodel.testing.fake.servers import Server

_MESSAGE: Fields = {
    "content": TEXT_OR_LIST,
    "tool_calls": list,
    "reasoning": str,
    "reasoning_content": str,
    "reasoning_details": list,
}
_MISTRAL_MESSAGE = {"role", "content", "tool_calls", "tool_call_id", "name", "prefix"}


def check(body: Json, server: Server, notary: Notary) -> Chain:
    """Refuse what the named server refuses, and return the chain that the reply will continue."""
    check_params(body, server)
    model, messages = body["model"], body["messages"]
    require(messages, "messages", "must not be empty")
    for index, message in enumerate(messages):
        _check_message(message, f"messages[{index}]", server, model)
    parts = [
        part
        for each in messages
        if isinstance(each.get("content"), list)
        for part in each["content"]
    ]
    marks = sum("cache_control" in part for part in parts)
    require(marks <= 4 or not claude(model), "messages", "at most 4 blocks may have cache_control")
    _check_pairs(messages)
    _check_call_ids(messages, server, model)
    _check_role_order([message["role"] for message in messages], server, model)
    return follow_reasoning(body, server, notary)


def has_mistral_rules(server: Server, model: str) -> bool:
    """Whether Mistral's own validation runs: on its host, and where its models are self-hosted."""
    return server.name == "mistral" or (server.local and is_mistral(model))


def _check_message(message: Json, where: str, server: Server, model: str) -> None:
    has(message, where, {"role": str}, _MESSAGE)
    role, content = message["role"], message.get("content")
    known = role in ("system", "user", "assistant", "tool")
    require(known or (role == "developer" and server.openai), where, f"unknown role {role!r}")
    if server.name == "mistral":
        forbid_extras(message, _MISTRAL_MESSAGE, where)
    if role == "assistant":
        calls = message.get("tool_calls")
        require(calls != [], f"{where}.tool_calls", "must not be an empty array")
        require(content or calls, where, "an assistant message needs content or tool_calls")
        for index, call in enumerate(calls or ()):
            _check_call(call, f"{where}.tool_calls[{index}]")
    else:
        require(content is not None and content != [], where, "needs content")
        if role == "tool":
            has(message, where, {"tool_call_id": str})
    if isinstance(content, list):
        text_only = server.text_only or is_text_only(server.name, model)
        require(not text_only, f"{where}.content", "must be a string")
        for index, part in enumerate(content):
            _check_part(part, f"{where}.content[{index}]", role, server, model)
    if claude(model) and (role == "user" or (role == "assistant" and content)):
        texts = [content] if isinstance(content, str) else [p.get("text") for p in content or ()]
        filled = all(text is None or text.strip() for text in texts)
        require(filled, where, "text content blocks must contain non-whitespace text")


def _check_call(call: Json, where: str) -> None:
    has(call, where, {"id": str, "type": str, "function": dict}, {"extra_content": dict})
    has(call["function"], f"{where}.function", {"name": str, "arguments": str})
    check_tool_name(call["function"]["name"], where)
    check_arguments(call["function"]["arguments"], where)


def _check_part(part: Json, where: str, role: str, server: Server, model: str) -> None:
    has(part, where, {"type": str})
    kind = part["type"]
    if kind == "text":
        has(part, where, {"text": str}, {"cache_control": dict})
        require(part["text"] or "cache_control" not in part, where, "empty text cannot be cached")
    elif kind == "image_url":
        has(part, where, {"image_url": dict})
        has(part["image_url"], f"{where}.image_url", {"url": str})
        placed = role == "user" or (role == "tool" and server.images_in_results)
        require(placed, where, "Image URLs are only allowed for messages with role 'user'")
        blind = server.name == "groq" and "gpt-oss" in model
        require(not blind, where, "this model does not take images")
        url = part["image_url"]["url"]
        if server.name == "ollama":
            is_inline = url.startswith("data:") and not url.startswith("data:image/gif")
            require(is_inline, where, "invalid image input")
        if not (server.pdfs == "image_url" and url.startswith("data:application/pdf;base64,")):
            check_image_url(url, where)
    elif kind == "document_url":
        require(server.pdfs == kind and role == "user", where, "unknown part type 'document_url'")
        has(part, where, {"document_url": str})
    elif kind == "file":
        require(server.pdfs == kind and role == "user", where, "file parts are not supported here")
        has(part, where, {"file": dict})
        if "file_id" not in part["file"]:
            has(part["file"], f"{where}.file", {"filename": str, "file_data": str})
    elif kind == "thinking":
        own = server.reasoning == "parts" and role == "assistant"
        require(own, where, "unknown part type 'thinking'")
        has(part, where, {"thinking": list})
    else:
        others = ("refusal", "input_audio")
        require(kind in others, where, f"unknown part type {kind!r}")


def _check_pairs(messages: list[Json]) -> None:
    unanswered = (
        "An assistant message with 'tool_calls' must be followed by a tool message for each"
    )
    waiting: list[str] = []
    for index, message in enumerate(messages):
        where = f"messages[{index}]"
        if message["role"] == "tool":
            answers = message["tool_call_id"] in waiting
            require(answers, where, "a tool message must answer a preceding 'tool_calls'")
            waiting.remove(message["tool_call_id"])
        else:
            require(not waiting, where, unanswered)
            waiting = [call["id"] for call in message.get("tool_calls") or ()]
            require(len(set(waiting)) == len(waiting), where, "Duplicate tool call id")
    require(not waiting, "messages", unanswered)


def _check_call_ids(messages: list[Json], server: Server, model: str) -> None:
    calls = [call for message in messages for call in message.get("tool_calls") or ()]
    for number, call in enumerate(calls):
        if has_mistral_rules(server, model):
            pattern = "[a-zA-Z0-9]{9}"
        elif is_kimi_k2(model) and server.name != "kimi":
            # Real hosts take other ids and the model then misbehaves. A refusal is easier to see.
            pattern = rf"functions\.{call['function']['name']}:{number}"
        elif claude(model):
            pattern = "[a-zA-Z0-9_-]+"
        else:
            pattern = ".{1,40}" if server.openai else ".+"
        well_formed = re.fullmatch(pattern, call["id"])
        require(well_formed, "tool_calls", f"the id {call['id']!r} should match '{pattern}'")
    if claude(model):
        unique = len({call["id"] for call in calls}) == len(calls)
        require(unique, "tool_calls", "`tool_use` ids must be unique")


def _check_role_order(roles: list[str], server: Server, model: str) -> None:
    mistral = has_mistral_rules(server, model)
    if mistral:
        fine = ("tool", "user") not in pairwise(roles)
        require(fine, "messages", "Unexpected role 'user' after role 'tool'")
    if server.local and (mistral or "gemma" in model.lower()):
        # The leading "assistant" makes a conversation that opens with one fail too.
        turns = ["assistant", *(role for role in roles if role != "system")]
        alternate = all(a != b or a == "tool" for a, b in pairwise(turns))
        require(alternate, "messages", "Conversation roles must alternate user/assistant")
    family = claude(model)
    if mistral or (family and family.version >= (4, 6)):
        rule = "This model does not support assistant message prefill"
        require(roles[-1] != "assistant", "messages", rule)
