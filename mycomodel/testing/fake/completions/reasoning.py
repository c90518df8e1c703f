"""Chat Completions: what each server demands of reasoning that is sent back."""

import json
import re

from mycomodel.testing.fake.checks import Json, has, require
from mycomodel.testing.fake.completions.params import thinking_is_off
from mycomodel.testing.fake.families import claude, version
from mycomodel.testing.fake.seals import Chain, Notary
from mycomodel.testing.fake.servers import Server

DEEPSEEK_ID_PREFIX = "call_00_"
_GEMINI_STAND_IN = "skip_thought_signature_validator"


def follow_reasoning(body: Json, server: Server, notary: Notary) -> Chain:
    """Check the reasoning of every assistant message, and return the chain after the last."""
    model = body["model"]
    chain = Chain(notary, None, body.get("tools") or ())
    for index, message in enumerate(body["messages"]):
        if message["role"] == "assistant":
            where = f"messages[{index}]"
            _check_fields(message, where, body, server)
            _check_call_signatures(message, where, server, model, notary)
            if server.reasoning == "details":
                _check_details(message, where, model, notary, chain)
        if claude(model):
            chain.add(_essence(message))
    return chain


def signs_calls(server: Server, model: str) -> bool:
    """Whether the model puts a signature on the first call of each turn, and wants it back."""
    return server.name == "gemini" and version(model, "gemini-") >= (3, 0)


def _check_fields(message: Json, where: str, body: Json, server: Server) -> None:
    text, calls = message.get("reasoning_content"), message.get("tool_calls") or ()
    if server.refuses_reasoning_content:
        require(text is None, where, "property 'reasoning_content' is unsupported")
    if server.name == "groq" and not re.search("gpt-oss|qwen|deepseek", body["model"]):
        require("reasoning" not in message, where, "property 'reasoning' is unsupported")
    if thinking_is_off(body):
        return
    if server.name == "deepseek" and body.get("tools"):
        excused = calls and all(call["id"].startswith(DEEPSEEK_ID_PREFIX) for call in calls)
        rule = "The `reasoning_content` in the thinking mode must be passed back"
        require(text is not None or excused, where, rule)
    if server.name == "kimi" and calls:
        needs_text = version(body["model"], "kimi-k") in ((2, 5), (2, 6))
        present = bool(text) if needs_text else text is not None
        require(present, where, "reasoning_content is missing in assistant tool call message")


def _check_call_signatures(
    message: Json, where: str, server: Server, model: str, notary: Notary
) -> None:
    for index, call in enumerate(message.get("tool_calls") or ()):
        signature = ((call.get("extra_content") or {}).get("google") or {}).get("thought_signature")
        if signature is None:
            needed = index == 0 and signs_calls(server, model)
            require(not needed, where, "Function call is missing a thought_signature")
        elif signature != _GEMINI_STAND_IN and notary.checking:
            genuine = notary.open(signature, "call") is not None
            require(genuine, where, "Corrupted thought signature")


def _check_details(message: Json, where: str, model: str, notary: Notary, chain: Chain) -> None:
    family = claude(model)
    call_ids = [call["id"] for call in message.get("tool_calls") or ()]
    for index, entry in enumerate(message.get("reasoning_details") or ()):
        at = f"{where}.reasoning_details[{index}]"
        has(entry, at, {"type": str}, {"text": str, "signature": str, "data": str})
        if family:
            signature = entry.get("signature") or entry.get("data") or ""
            chain.verify(entry.get("text") or "", signature, at, bound=family.binds_thinking)
        elif entry["type"] == "reasoning.encrypted" and notary.checking:
            genuine = notary.open(entry.get("data") or "", model) is not None
            require(genuine, at, "The encrypted content could not be verified")
            if "gemini" in model and call_ids:
                require(entry.get("id") in call_ids, at, "a call is missing a thought_signature")


def _essence(message: Json) -> object:
    """What is left of a message when a gateway has turned it into Claude's blocks."""
    content = message.get("content") or []
    parts = [{"text": content}] if isinstance(content, str) else content
    blocks = [part["text"].strip() if "text" in part else part.get(part["type"]) for part in parts]
    calls = [
        (call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
        for call in message.get("tool_calls") or ()
    ]
    return message["role"], [*filter(None, blocks)], calls, message.get("tool_call_id")
