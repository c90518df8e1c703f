"""A reply as each protocol's server-sent events, with the fields that real servers send."""

import json
from collections.abc import Iterator
from typing import Any

from .jobs import ANTHROPIC, COMPLETIONS, RESPONSES
from .traffic import MARK, MODEL, Block

Event = dict[str, Any]

_ID = "0f3a9c41d27b48e6a5c1907be2d4f863"
_SIGNATURE = MARK.ljust(400, "s")


def events(protocol: str, blocks: list[Block]) -> list[bytes]:
    """The framed events of one reply."""
    if protocol == COMPLETIONS:
        return [*(b"data: %b\n\n" % _json(e) for e in _completions(blocks)), b"data: [DONE]\n\n"]
    named = {ANTHROPIC: _anthropic, RESPONSES: _numbered_responses}[protocol](blocks)
    return [b"event: %b\ndata: %b\n\n" % (e["type"].encode(), _json(e)) for e in named]


def _json(event: Event) -> bytes:
    return json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode()


def _has_calls(blocks: list[Block]) -> bool:
    return any(block.kind == "call" for block in blocks)


def _anthropic(blocks: list[Block]) -> Iterator[Event]:
    usage = {"input_tokens": 25, "cache_read_input_tokens": 0, "output_tokens": 1}
    message = {"id": f"msg_{_ID}", "type": "message", "role": "assistant", "model": MODEL}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, (kind, deltas) in enumerate(blocks):
        call = {"type": "tool_use", "id": f"toolu_{index}", "name": "tool_0", "input": {}}
        start, tag, field = {
            "text": ({"type": "text", "text": ""}, "text_delta", "text"),
            "thinking": ({"type": "thinking", "thinking": ""}, "thinking_delta", "thinking"),
            "call": (call, "input_json_delta", "partial_json"),
        }[kind]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        changes = [{"type": tag, field: delta} for delta in deltas]
        if kind == "thinking":
            changes.append({"type": "signature_delta", "signature": _SIGNATURE})
        for change in changes:
            yield {"type": "content_block_delta", "index": index, "delta": change}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if _has_calls(blocks) else "end_turn", "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": {**usage, "output_tokens": 50}}
    yield {"type": "message_stop"}


def _numbered_responses(blocks: list[Block]) -> Iterator[Event]:
    for number, (tag, fields) in enumerate(_responses(blocks)):
        yield {"type": f"response.{tag}", "sequence_number": number, **fields}


def _responses(blocks: list[Block]) -> Iterator[tuple[str, Event]]:
    response: Event = {"id": f"resp_{_ID}", "object": "response", "created_at": 1, "model": MODEL}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    for tag in ("created", "in_progress"):
        yield tag, {"response": {**response, "status": "in_progress", "output": []}}
    output = []
    for index, block in enumerate(blocks):
        for tag, fields in _responses_item(f"{_ID}{index}", block):
            yield tag, {"output_index": index, **fields}
        output.append(fields["item"])
    usage: Event = {"input_tokens": 25, "output_tokens": 50, "total_tokens": 75}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    response |= {"status": "completed", "output": output, "usage": usage}
    yield "completed", {"response": response}


def _responses_item(item_id: str, block: Block) -> Iterator[tuple[str, Event]]:
    whole = "".join(block.deltas)
    item: Event = {"id": item_id, "status": "in_progress"}
    at: Event = {"item_id": item_id}
    if block.kind == "thinking":
        item |= {"type": "reasoning", "summary": []}
        yield "output_item.added", {"item": item}
        done: Event = {"encrypted_content": _SIGNATURE}
    elif block.kind == "call":
        item |= {"type": "function_call", "call_id": f"call_{item_id}", "name": "tool_0"}
        yield "output_item.added", {"item": {**item, "arguments": ""}}
        for delta in block.deltas:
            yield "function_call_arguments.delta", {**at, "delta": delta, "obfuscation": "Xq3"}
        done = {"arguments": whole}
        yield "function_call_arguments.done", {**at, **done, "name": "tool_0"}
    else:
        item |= {"type": "message", "role": "assistant"}
        at["content_index"] = 0
        part = {"type": "output_text", "annotations": [], "logprobs": [], "text": whole}
        yield "output_item.added", {"item": {**item, "content": []}}
        yield "content_part.added", {**at, "part": {**part, "text": ""}}
        for delta in block.deltas:
            yield "output_text.delta", {**at, "delta": delta, "logprobs": [], "obfuscation": "Xq3"}
        yield "output_text.done", {**at, "text": whole, "logprobs": []}
        yield "content_part.done", {**at, "part": part}
        done = {"content": [part]}
    yield "output_item.done", {"item": {**item, **done, "status": "completed"}}


def _completions(blocks: list[Block]) -> Iterator[Event]:
    head = {"id": f"chatcmpl-{_ID}", "object": "chat.completion.chunk", "created": 1}
    head |= {"model": MODEL, "service_tier": "default", "system_fingerprint": "fp_5b1c07e2"}

    def chunk(delta: Event, finish_reason: str | None = None) -> Event:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        return {**head, "choices": [choice], "usage": None, "obfuscation": "Xq3"}

    yield chunk({"role": "assistant", "content": "", "refusal": None})
    calls = 0
    for kind, deltas in blocks:
        if kind == "call":
            start = {"index": calls, "id": f"call_{calls}", "type": "function"}
            function = {"name": "tool_0", "arguments": ""}
            yield chunk({"tool_calls": [{**start, "function": function}]})
            for delta in deltas:
                yield chunk({"tool_calls": [{"index": calls, "function": {"arguments": delta}}]})
            calls += 1
        elif kind == "thinking":
            yield from (chunk({"reasoning_content": delta}) for delta in (*deltas, MARK))
        else:
            yield from (chunk({"content": delta}) for delta in deltas)
    yield chunk({}, "tool_calls" if calls else "stop")
    usage = {"prompt_tokens": 25, "completion_tokens": 50, "total_tokens": 75}
    yield {**head, "choices": [], "usage": usage}
